"""The Python client beside curl, its transformer beside GraKeL's, and Dask over two servers."""

import contextlib
import functools
import itertools
import json
import os
import statistics
import sys

import numpy as np

from tests.bench.common import (
    best,
    best_curl,
    dataset,
    fresh_server,
    least,
    seconds,
    settled_memory,
    table,
)
from tests.graphs import as_grakel
from tests.harness import PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "deploy/python"))

import graphkin  # noqa: E402
from graphkin import columns, memo  # noqa: E402


def against_curl(server):
    client = graphkin.Client(server.url, progress=False)
    for name, count, kernel in [
        ("MUTAG", 188, "mdkv"),
        ("MUTAG", 188, "wl"),
        ("ENZYMES", 300, "mdkv"),
        ("NCI1", 1000, "mdks"),
        ("NCI1", 4110, "wl"),
    ]:
        corpus = f"{name}-{count}"
        path = server.load(corpus, dataset(name)[:count])
        fetch = functools.partial(client.corpus(corpus).matrix, kernel=kernel)
        fetch()
        theirs = best_curl(server, f"{path}/matrix", {"kernel": kernel, "format": "npy"})
        ours = best(fetch)
        yield [f"{name}, {count} graphs, {kernel}", theirs * 1e3, ours * 1e3, ours / theirs]


def as_networkx(graph):
    import networkx as nx

    converted = nx.Graph()
    converted.add_nodes_from((v, {"label": label}) for v, label in enumerate(graph["nodes"]))
    converted.add_edges_from(edge[:2] for edge in graph["edges"])
    return converted


def from_scratch(action, budget=3.0):
    """The least seconds with a private server that has started, but has seen no graph."""

    def measure():
        memo.forget()
        columns.private_server(instead_of=columns.private_server())
        return seconds(action)

    return least(measure, budget, 7)


def starting():
    """Until the first reply."""
    clients = []

    def start():
        clients.append(graphkin.serve())
        clients[-1].health()

    yield ["starting a private server", best(start, most=7) * 1e3, "under 100"]
    for client in clients:
        client.close()


def one_graph():
    graphs = dataset("NCI1")
    for form, convert in (("GraKeL's list", as_grakel), ("NetworkX", as_networkx)):
        kernel = graphkin.sklearn.GraphKernel("wl", h=5).fit(list(map(convert, graphs)))
        calls = (functools.partial(kernel.transform, [convert(graph)]) for graph in graphs[::40])
        median = statistics.median(map(seconds, calls))
        yield [f"one graph against NCI1, `wl`, from {form}", median * 1e3, "under 10"]


def against_grakel():
    """From Python's objects to the result. GraKeL takes NetworkX through its own converter."""
    import grakel
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.svm import SVC

    def matrix(depth, kernel, name, graphs, classes):
        kernel.set_params(**{name: depth})
        return kernel.fit_transform(graphs)

    def search(kernel, name, graphs, classes):
        pipeline = Pipeline([("kernel", kernel), ("svc", SVC(kernel="precomputed"))])
        grid = {f"kernel__{name}": [1, 2, 3, 4, 5], "svc__C": [1, 10, 100]}
        return GridSearchCV(pipeline, grid).fit(graphs, classes).cv_results_["mean_test_score"]

    tasks = [
        ("NCI1", "`fit_transform`, h = 5", functools.partial(matrix, 5), 15),
        ("NCI1", "`fit_transform`, h = 3", functools.partial(matrix, 3), 15),
        ("MUTAG", "5 h × 3 C × 5 folds", search, 3),
    ]
    forms = [
        ("GraKeL's lists", as_grakel, list),
        ("NetworkX", as_networkx, lambda graphs: list(grakel.graph_from_networkx(graphs, "label"))),
    ]

    def compare(name, what, task, target, form, convert, for_grakel):
        graphs, classes = list(map(convert, dataset(name))), [g["class"] for g in dataset(name)]
        results = {}

        def peer():
            kernel = grakel.WeisfeilerLehman(normalize=True)
            results["theirs"] = task(kernel, "n_iter", for_grakel(graphs), classes)

        def own():
            results["ours"] = task(graphkin.sklearn.GraphKernel("wl"), "h", graphs, classes)

        theirs, ours = min(seconds(peer), seconds(peer)), from_scratch(own)
        assert np.allclose(results["ours"], results["theirs"], rtol=1e-12)
        return [f"{name}, {what}", form, theirs, ours, theirs / ours, target]

    return (compare(*task, *form) for task, form in itertools.product(tasks, forms))


def two_servers(servers):
    """One server asked directly, against two through a cluster, with its planning counted."""
    from distributed import Client

    urls = [server.url for server in servers]
    with Client(processes=False, n_workers=1, threads_per_worker=4, dashboard_address=None):
        for kernel, count in [("mdkv", 2000), ("mdks", 4110)]:
            for server in servers:
                server.load(kernel, dataset("NCI1")[:count])
            corpus, results = graphkin.Client(urls[0], progress=False).corpus(kernel), {}

            def alone(corpus=corpus, kernel=kernel, results=results):
                results["one"] = corpus.matrix(kernel=kernel)

            def together(kernel=kernel, results=results):
                results["two"] = graphkin.dask.matrix(urls, kernel, kernel=kernel).compute()

            one, two = (min(seconds(run), seconds(run)) for run in (alone, together))
            assert np.array_equal(results["one"], results["two"])
            yield [f"NCI1, {count} graphs, {kernel}", one, two, one / two]


def rates(server):
    """The table in docs/scaling.md: each rate, and what follows for the job at scale."""
    graphs, many, pairs = dataset("MOSES"), 1e8, 5e11
    corpus, empty = graphkin.Client(server.url, progress=False).corpus("moses"), server.memory()
    lines = "\n".join(map(json.dumps, graphs))
    rate = len(graphs) / seconds(lambda: server.load("moses", lines))
    yield ["graphs loaded a second", rate, f"{many / rate / 3600:.2g} core-hours to load"]
    ids = corpus.ids()
    queries = ids[:: len(ids) // 20]
    corpus.search(ids[0])
    in_memory = settled_memory(server) - empty
    on_disk = sum(file.stat().st_size for file in server.db.parent.glob(f"{server.db.name}*"))
    for where, size in (("memory", in_memory), ("disk", on_disk)):
        each = size / len(ids)
        yield [f"bytes of {where} a graph", each, f"{many * each / 1e9:.0f} GB of {where}"]
    rate = len(queries) * len(ids) / best(lambda: list(map(corpus.search, queries)))
    yield ["graphs searched a second", rate, f"{many / rate:.2g} core-seconds a query"]
    for kernel, side in [("mdkv", 400), ("mdks", 800), ("wl", 4096)]:
        tile = functools.partial(corpus.matrix, ids[:side], ids[-side:], kernel=kernel)
        tile()  # the first use of a kernel fits it
        rate = side**2 / best(tile, budget=2)
        yield [f"pairs a second, `{kernel}`", rate, f"{pairs / rate / 3600:,.1f} core-hours"]


def transformer():
    os.environ["GRAPHKIN_PROGRAM"] = str(PROGRAM)
    os.environ.pop("GRAPHKIN_URL", None)
    rows = itertools.chain(starting(), one_graph())
    table("The private server", ["what", "ms", "target"], rows)
    header = ["work", "from", "GraKeL s", "graphkin s", "× GraKeL", "target"]
    table("The transformer under `wl`, all threads", header, against_grakel())


def main():
    transformer()
    with contextlib.ExitStack() as stack:
        one, other = (stack.enter_context(fresh_server("--threads", 1)) for _ in range(2))
        header = ["matrix", "curl ms", "client ms", "× curl"]
        table("A matrix into NumPy, one thread", header, against_curl(one))
        header = ["matrix", "one server s", "two through Dask s", "× one"]
        table("Two one-thread servers", header, two_servers([one, other]))
    with fresh_server("--threads", 1) as server:
        table("Rates on MOSES, one thread", ["what", "measured", "at scale"], rates(server))
