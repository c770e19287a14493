"""Square matrices of the mapping distance kernels through HTTP, beside the plain C baseline."""

import time

import numpy as np

from tests.bench.common import (
    baseline_pair_seconds,
    best_curl,
    curl,
    dataset,
    fresh_server,
    geometric_mean,
    table,
)
from tests.reference import mapping as reference
from tests.reference.graphs import view

KERNELS = ["mdks", "mdkv", "st-mdkv"]
HEADLINE = ["MUTAG", "ENZYMES", "NCI1", "random"]

# Of these, both sides take every Nth graph, so that a run takes minutes and not hours.
MOST_GRAPHS = {"DD": 60, "MOSES": 1400, "AIDS": 1000, "IMDB-BINARY": 1000}


def sample(name):
    graphs = dataset(name)
    return graphs[:: -(-len(graphs) // MOST_GRAPHS.get(name, len(graphs)))]


def subdivided(graph):
    """The baseline knows no edge labels, so it gets the graph that they stand for."""
    split = view(graph, {"edge_labels": True})
    edges = [[u, v] for u, around in enumerate(split["around"]) for v in around if u < v]
    return {"nodes": list(map(str, split["nodes"])), "edges": edges}


def kernel_object(name, h=3, edge_labels=False):
    return {"name": name, "edge_labels": edge_labels} | ({} if name == "mdks" else {"h": h})


def pair_seconds(server, path, count, kernel):
    body = {"kernel": kernel, "format": "npy"}
    server.post(f"{path}/calibrate", {"kernel": kernel})
    return best_curl(server, f"{path}/matrix", body) / (count * (count - 1) / 2)


def against_baseline(server, name, h=3, edge_labels=False):
    """Microseconds a pair and the ratio to the baseline, for each kernel."""
    graphs = sample(name)
    path, cells = server.load(name, graphs), []
    plain = list(map(subdivided, graphs)) if edge_labels else graphs
    for kernel in KERNELS:
        if kernel == "mdks" and h != 3:
            cells += ["", ""]
            continue
        if kernel != "st-mdkv":  # the baseline has none, and would do the same work for it
            theirs = baseline_pair_seconds(plain, kernel, h)
        ours = pair_seconds(server, path, len(graphs), kernel_object(kernel, h, edge_labels))
        cells += [ours * 1e6, theirs / ours]
    return cells


HEADER = ["set"] + [f"{kernel} {unit}" for kernel in KERNELS for unit in ("µs", "× baseline")]


def headline(server):
    rows = []
    for name in HEADLINE:
        rows.append([name, *against_baseline(server, name)])
        yield rows[-1]
    means = [geometric_mean([row[i] for row in rows]) for i in range(1, len(HEADER))]
    yield ["geometric mean", *means]


def others(server):
    for name in ["MOSES", "AIDS", "PTC_MR", "IMDB-BINARY", "DD"]:
        yield [name, *against_baseline(server, name)]
    for name in ["MUTAG", "ENZYMES", "IMDB-BINARY", "random"]:
        yield [f"{name}, h = 15", *against_baseline(server, name, h=15)]
    for name in ["MUTAG", "PTC_MR"]:
        yield [f"{name}, edge labels", *against_baseline(server, name, edge_labels=True)]


def native_edge_labels(server):
    for name in ["MUTAG", "PTC_MR", "AIDS", "MOSES"]:
        graphs = sample(name)
        path, cells = server.load(name, graphs), [name]
        for kernel in KERNELS:
            native, as_vertices = (
                pair_seconds(server, path, len(graphs), kernel_object(kernel, edge_labels=use))
                for use in ("native", True)
            )
            cells += [native * 1e6, as_vertices / native]
        yield cells


def against_python(server):
    import lap
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    for name in HEADLINE:
        graphs = sample(name)[:1000]
        kernel = kernel_object("mdkv")
        views = [view(graph, kernel) for graph in graphs]
        alphabet, few = reference.alphabet_of(views), views[:: len(graphs) // 50]
        size = max(len(graph["nodes"]) for graph in few)
        padded = [graph | {"size": len(graph["nodes"])} for graph in few]
        for graph in padded:
            levels = reference.aggregate_labels(graph, alphabet, 3)
            graph["levels"] = [np.pad(x, ((0, size - len(x)), (0, 0))) for x in levels]
        ours = pair_seconds(server, server.load(f"{name}-part", graphs), len(graphs), kernel)
        ratios = []
        for solve in (linear_sum_assignment, lap.lapjv):
            start = time.perf_counter()
            for i, a in enumerate(padded):
                for b in padded[:i]:
                    n = max(a["size"], b["size"])
                    for x, y in zip(a["levels"], b["levels"], strict=True):
                        solve(cdist(x[:n], y[:n]))
            ratios.append((time.perf_counter() - start) / (len(few) * (len(few) - 1) / 2) / ours)
        yield [name, *ratios]


def scaling(one, two):
    for name, kernel in [("NCI1", "mdks"), ("NCI1", "mdkv"), ("ENZYMES", "mdkv")]:
        graphs = dataset(name)[:1500]
        [path] = {server.load(f"{name}-scaling", graphs) for server in (one, two)}
        alone, both = (pair_seconds(server, path, len(graphs), kernel) for server in (one, two))
        yield [f"{name} matrix, {kernel}", alone / both]
    a, b = sorted(dataset("DD"), key=lambda graph: len(graph["nodes"]))[-2:]
    for kernel in ("mdks", "mdkv"):
        body = {"a": a, "b": b, "kernel": {"name": kernel, "sigma": 100}}
        alone, both = (best_curl(server, "/v1/compare", body) for server in (one, two))
        yield [f"DD's two largest graphs, {kernel} ({alone:.2f} s on one)", alone / both]


def streaming():
    with fresh_server() as server:
        path = server.load("large", dataset("MOSES")[:20_000])
        for kernel, form in (("mdks", "npy"), ("wl", "npy"), ("wl", "csv")):
            server.post(f"{path}/row", {"query": "m0", "kernel": kernel})
            before = server.memory()
            server.reset_peak_memory()
            elapsed = curl(server, f"{path}/matrix", {"kernel": kernel, "format": form})
            yield [f"{kernel}, {form}", elapsed, (server.memory("VmHWM") - before) / 1e6]


def main():
    with fresh_server("--threads", 1) as one, fresh_server("--threads", 2) as two:
        simd = one.get("/healthz")["simd"]
        table(f"Square matrix, one thread, {simd}", HEADER, headline(one))
        table("Other sets and settings", HEADER, others(one))
        header = [title.replace("baseline", "edges as vertices") for title in HEADER]
        table("Native edge labels", header, native_edge_labels(one))
        table("MDKV against Python's solvers", ["set", "× SciPy", "× lap"], against_python(one))
        table("Two threads", ["work", "× one thread"], scaling(one, two))
    table("20,000 × 20,000, streamed", ["matrix", "seconds", "MB above the corpus"], streaming())
