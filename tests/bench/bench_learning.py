"""Nested evaluations of ENZYMES through HTTP, beside the same search in Python.

Python gets the same grid and outer folds, and four inner folds. It is timed on one outer fold, and
SciPy on a sample of the pairs, and both are scaled up.
"""

import itertools
import warnings

import numpy as np

from tests.bench.common import best_curl, curl, dataset, fresh_server, seconds, table
from tests.graphs import as_grakel
from tests.reference import mapping as reference
from tests.reference.graphs import view

FOLDS = 10
SEARCHES = {
    "wl": {"h": [1, 2, 3, 4, 5, 7], "C": [1, 10, 100, 1000]},
    "mdkv": {"h": [1, 2, 3], "sigma": [3, 10, 30], "C": [1, 10, 100]},
}


def scikit_learn_seconds(matrices, classes, test, penalties):
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    def one_fold():
        searches = [
            GridSearchCV(SVC(kernel="precomputed"), {"C": penalties}, cv=4, refit=False).fit(
                matrix[np.ix_(~test, ~test)], classes[~test]
            )
            for matrix in matrices
        ]
        winner = np.argmax([search.best_score_ for search in searches])
        machine = SVC(kernel="precomputed", **searches[winner].best_params_)
        machine.fit(matrices[winner][np.ix_(~test, ~test)], classes[~test])
        machine.predict(matrices[winner][np.ix_(test, ~test)])

    return seconds(one_fold) * FOLDS


def grakel_seconds(graphs, grid):
    import grakel

    inputs = list(map(as_grakel, graphs))
    kernels = [grakel.WeisfeilerLehman(n_iter=h, normalize=True) for h in grid["h"]]
    with warnings.catch_warnings(action="ignore"):
        return seconds(lambda: [kernel.fit_transform(inputs) for kernel in kernels])


def scipy_seconds(graphs, grid):
    """Each level's distances, once for the whole grid."""
    views = [view(graph, {"edge_labels": False}) for graph in graphs]
    alphabet, few = reference.alphabet_of(views), views[::10]
    levels = [reference.aggregate_labels(graph, alphabet, max(grid["h"])) for graph in few]
    pairs = list(itertools.combinations(levels, 2))
    spent = seconds(lambda: [list(map(reference.md2, a, b)) for a, b in pairs])
    return spent / len(pairs) * len(graphs) * (len(graphs) - 1) / 2


def nested_searches(one, two):
    graphs = dataset("ENZYMES")
    corpus, _ = (server.load("enzymes", graphs) for server in (one, two))
    first_fold = one.post(f"{corpus}/evaluate", {"kernel": "wl", "grid": {"C": 1}})["predictions"]
    classes = np.array([each["class"] for each in first_fold])
    test = np.array([each["fold"] == 0 for each in first_fold])
    for name, grid in SEARCHES.items():
        axes = {key: values for key, values in grid.items() if key != "C"}
        kernels = [
            {"name": name, **dict(zip(axes, values, strict=True))}
            for values in itertools.product(*axes.values())
        ]
        matrices = [
            np.array(two.post(f"{corpus}/matrix", {"kernel": kernel})["values"])
            for kernel in kernels
        ]
        kernel_time = (grakel_seconds if name == "wl" else scipy_seconds)(graphs, grid)
        search_time = scikit_learn_seconds(matrices, classes, test, grid["C"])
        ours = [curl(s, f"{corpus}/evaluate", {"kernel": name, "grid": grid}) for s in (one, two)]
        yield [
            name,
            kernel_time,
            search_time,
            *ours,
            *((kernel_time + search_time) / t for t in ours),
        ]


def default_requests(server):
    corpus = server.load("mutag", dataset("MUTAG"))
    yield ["evaluate", 1e3 * curl(server, f"{corpus}/evaluate", {"kernel": "mdkv"})]
    server.call("PUT", f"{corpus}/models/m", {"kernel": "mdkv", "grid": {"h": 3}})
    for count in (1, 100):
        body = {"queries": dataset("MUTAG")[:count]}
        yield [f"predict {count}", 1e3 * best_curl(server, f"{corpus}/models/m/predict", body, 0.2)]


def main():
    with fresh_server("--threads", 1) as one, fresh_server("--threads", 2) as two:
        table(
            "Nested evaluation of ENZYMES, in seconds",
            ["kernel", "GraKeL or SciPy", "scikit-learn", "one thread", "two", "× one", "× two"],
            nested_searches(one, two),
        )
        table("MDKV on MUTAG", ["request", "ms"], default_requests(two))
