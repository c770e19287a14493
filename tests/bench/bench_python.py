"""The Python client beside curl, its transformer beside GraKeL's, and Dask over two servers."""

import contextlib
import functools
import itertools
import json
import sys

import numpy as np

from tests.bench.common import best, best_curl, dataset, fresh_server, seconds, table
from tests.graphs import as_grakel
from tests.harness import ROOT

sys.path.insert(0, str(ROOT / "deploy/python"))

import graphkin  # noqa: E402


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


def against_grakel(server):
    """Both pipelines get GraKeL's own lists, train on nine tenths, and predict the rest."""
    import grakel
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    peers = {
        "wl": lambda: grakel.WeisfeilerLehman(n_iter=3, normalize=True),
        "shortest-path": lambda: grakel.ShortestPath(normalize=True),
    }
    for name, (kernel, peer) in itertools.product(["MUTAG", "NCI1"], peers.items()):
        graphs = dataset(name)
        parts = train_test_split(
            list(map(as_grakel, graphs)),
            [g["class"] for g in graphs],
            test_size=0.1,
            random_state=0,
        )
        scores = []

        def run(step, parts=parts, scores=scores):
            train, test, train_classes, test_classes = parts
            pipeline = make_pipeline(step, SVC(kernel="precomputed")).fit(train, train_classes)
            scores.append(pipeline.score(test, test_classes))

        theirs = best(functools.partial(run, peer()))
        ours = best(functools.partial(run, graphkin.sklearn.GraphKernel(kernel, server.url)))
        yield [f"{name}, {kernel}", theirs, ours, theirs / ours, scores[0], scores[-1]]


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
    on_disk = sum(file.stat().st_size for file in server.db.parent.glob(f"{server.db.name}*"))
    for where, size in (("memory", server.memory() - empty), ("disk", on_disk)):
        each = size / len(ids)
        yield [f"bytes of {where} a graph", each, f"{many * each / 1e9:.0f} GB of {where}"]
    rate = len(queries) * len(ids) / best(lambda: list(map(corpus.search, queries)))
    yield ["graphs searched a second", rate, f"{many / rate:.2g} core-seconds a query"]
    for kernel, side in [("mdkv", 400), ("mdks", 800), ("wl", 4096)]:
        tile = functools.partial(corpus.matrix, ids[:side], ids[-side:], kernel=kernel)
        tile()  # the first use of a kernel fits it
        rate = side**2 / best(tile, budget=2)
        yield [f"pairs a second, `{kernel}`", rate, f"{pairs / rate / 3600:,.1f} core-hours"]


def main():
    with contextlib.ExitStack() as stack:
        one, other = (stack.enter_context(fresh_server("--threads", 1)) for _ in range(2))
        header = ["matrix", "curl ms", "client ms", "× curl"]
        table("A matrix into NumPy, one thread", header, against_curl(one))
        header = ["set", "GraKeL s", "graphkin s", "× GraKeL", "GraKeL accuracy", "our accuracy"]
        table("A scikit-learn pipeline, one thread", header, against_grakel(one))
        header = ["matrix", "one server s", "two through Dask s", "× one"]
        table("Two one-thread servers", header, two_servers([one, other]))
    with fresh_server("--threads", 1) as server:
        table("Rates on MOSES, one thread", ["what", "measured", "at scale"], rates(server))
