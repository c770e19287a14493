"""The histogram kernels through HTTP, beside GraKeL and beside SciPy's sparse product."""

import io
import warnings

from tests.bench.common import (
    best,
    best_curl,
    curl,
    dataset,
    fresh_server,
    seconds,
    table,
    without_edge_labels,
)
from tests.graphs import as_grakel

SETS = ["NCI1", "ENZYMES", "MUTAG"]
KERNELS = ["wl", "lak", "shortest-path", "nh", "csnh", "wl-oa"]

# GraKeL takes minutes on these, in time that grows with the number of pairs, so it is timed on a
# sample of this many graphs and scaled.
QUADRATIC = {"nh": 1000, "csnh": 1000, "wl-oa": 1000}


def grakel_seconds(name, graphs):
    import grakel

    kernel = {
        "wl": grakel.WeisfeilerLehman(n_iter=3, normalize=True),
        "lak": grakel.HadamardCode(n_iter=4, normalize=True),
        "shortest-path": grakel.ShortestPath(normalize=True),
        "nh": grakel.NeighborhoodHash(R=3),
        "csnh": grakel.NeighborhoodHash(R=3, nh_type="count_sensitive"),
        "wl-oa": grakel.WeisfeilerLehmanOptimalAssignment(n_iter=3, normalize=True),
    }[name]
    timed = graphs[:: -(-len(graphs) // QUADRATIC.get(name, len(graphs)))]
    inputs = list(map(as_grakel, timed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return seconds(lambda: kernel.fit_transform(inputs)) * (len(graphs) / len(timed)) ** 2


def first_matrix_seconds(graphs, kernel):
    """With relabeling, on a server that has only just loaded the graphs."""
    with fresh_server("--threads", 2) as server:
        path = server.load("first", graphs)
        return curl(
            server, f"{path}/matrix", {"kernel": without_edge_labels(kernel), "format": "npy"}
        )


def against_grakel():
    for kernel in KERNELS:
        cells = []
        for graphs in map(dataset, SETS):
            ours = min(first_matrix_seconds(graphs, kernel) for _ in range(3))
            cells += [ours * 1e3, grakel_seconds(kernel, graphs) / ours]
        yield [kernel, *cells]


def against_scipy():
    from sklearn.datasets import load_svmlight_file

    with fresh_server("--threads", 2) as server:
        path = server.load("NCI1", dataset("NCI1"))
        for kernel in KERNELS[:3]:
            text = server.send(
                "POST", f"{path}/features", {"kernel": without_edge_labels(kernel)}
            ).content
            features, _ = load_svmlight_file(io.BytesIO(text))
            theirs = best(lambda x=features: (x @ x.T).toarray(), budget=3)
            ours = best_curl(
                server, f"{path}/matrix", {"kernel": without_edge_labels(kernel), "format": "npy"}
            )
            yield [kernel, ours * 1e3, theirs * 1e3, theirs / ours]


def main():
    header = ["kernel"] + [f"{name} {unit}" for name in SETS for unit in ("ms", "× GraKeL")]
    table("The first matrix after loading", header, against_grakel())
    header = ["kernel", "ours, ms", "SciPy, ms", "× SciPy"]
    table("NCI1 against a sparse product of ready-made features", header, against_scipy())
