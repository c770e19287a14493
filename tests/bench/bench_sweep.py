"""Every kernel on every set and query route, through curl and the Python client.

It has no targets. It is there to show the cell that is out of line with its neighbours.
"""

import functools

from tests.bench.bench_matrix import sample
from tests.bench.bench_python import graphkin
from tests.bench.common import best, best_curl, fresh_server, table

SETS = {"MUTAG": 188, "ENZYMES": 150, "NCI1": 150, "IMDB-BINARY": 150, "MOSES": 150}
SETS |= {"random": 100, "DD": 12}
WITH_EDGE_LABELS = ["MUTAG", "MOSES"]
FORMATS = ["npy", "json", "csv", "libsvm"]
BUDGET = 0.02


def kernels_for(server, name):
    for kernel in server.get("/v1/kernels")["kernels"]:
        if kernel["name"].startswith("ged"):  # whole matrices are beyond these; see edit_distance
            continue
        for h in [{"h": 3}, {"h": 15}] if "h" in kernel["parameters"] else [{}]:
            yield {"name": kernel["name"], **h}
            if name in WITH_EDGE_LABELS and "edge_labels" in kernel["parameters"]:
                yield {"name": kernel["name"], **h, "edge_labels": False}


def milliseconds(server, name, graphs, kernel):
    path, corpus = f"/v1/corpora/{name}", graphkin.Client(server.url, progress=False).corpus(name)
    a, b = graphs[0]["id"], graphs[1]["id"]
    corpus.row(a, kernel=kernel)  # relabels and calibrates
    requests = [("matrix", {"format": form}) for form in FORMATS]
    requests += [("row", {"query": a}), ("search", {"query": a}), ("pairs", {"k": 3})]
    requests += [("clusters", {"min_value": 0.8}), ("diverse", {"k": 10}), ("embedding", {})]
    requests += [("compare", {"a": a, "b": b, "explain": explain}) for explain in (False, True)]
    for route, body in requests:
        asked = f"{path}/{route}", body | {"kernel": kernel}
        reply = server.send("POST", *asked)
        lacks = reply.is_error and reply.json()["code"] == "no_explanation"
        yield "" if lacks else 1e3 * best_curl(server, *asked, BUDGET, 2)
    for call in (corpus.matrix, functools.partial(corpus.search, a)):
        yield 1e3 * best(functools.partial(call, kernel=kernel), BUDGET, 2)


def rows(server, name):
    graphs = sample(name)
    graphs = graphs[:: len(graphs) // SETS[name]][: SETS[name]]
    server.load(name, graphs)
    for kernel in kernels_for(server, name):
        label = ", ".join(f"{key}={value}" for key, value in kernel.items()).removeprefix("name=")
        yield [label, *milliseconds(server, name, graphs, kernel)]


def main():
    header = ["kernel", *FORMATS, "row", "search", "pairs", "clusters", "diverse", "map"]
    header += ["compare", "explain", "client's matrix", "client's search"]
    with fresh_server() as server:
        floor = 1e3 * best_curl(server, "/healthz")
        for name, count in SETS.items():
            title = f"{name}, {count} graphs, in ms (/healthz takes {floor:.2f})"
            table(title, header, rows(server, name))
