"""The Wasserstein Weisfeiler-Lehman kernel over views of graphs, with POT for every transport."""

import numpy as np
import ot
from scipy.spatial.distance import cdist

from tests.reference.graphs import PLAIN
from tests.reference.mapping import fit_scaler, measurements_of, weight_from
from tests.reference.walks import labels_of, standardized


def numbered(items, numbers):
    return [numbers.setdefault(item, len(numbers)) for item in items]


def categorical_points(graph, spec, numbers):
    """A row for each vertex, with its label at each level. The empty graph has one of its own."""
    levels = [numbered(labels_of(graph, spec), numbers)]
    for _ in range(spec["h"]):
        old = levels[-1]
        refined = [
            (old[v], *sorted((old[u], edge.type) for u, edge in around.items()))
            for v, around in enumerate(graph["around"])
        ]
        levels.append(numbered(refined, numbers))
    return np.transpose(levels) if graph["nodes"] else np.full((1, len(levels)), -1)


def continuous_points(graph, spec, axes, scaler):
    """A row for each vertex, with its vectors end to end. The empty graph has a row of zeros."""
    level = np.zeros((max(len(graph["nodes"]), 1), len(axes)))
    for v, row in enumerate(measurements_of(graph)):
        level[v, axes["label", labels_of(graph, spec)[v]]] = 1
        for column, value in enumerate(standardized(row, scaler)):
            level[v, axes["column", column]] = value
    levels = [level]
    for _ in range(spec["h"]):
        previous, level = level, level / 2
        for v, around in enumerate(graph["around"]):
            for u, edge in around.items():
                share = weight_from(edge) / scaler["weight_unit"] / len(around) / 2
                level[v] += share * previous[u]
                if edge.type != PLAIN:
                    level[v, axes["type", edge.type]] += share
        levels.append(level)
    return np.hstack(levels)


def axes_of(graphs, spec):
    axes = {}
    for graph in graphs:
        numbered((("label", label) for label in labels_of(graph, spec)), axes)
        numbered((("column", i) for row in graph["measurements"] for i in range(len(row))), axes)
        numbered((("type", e.type) for around in graph["around"] for e in around.values()), axes)
    return axes


def has_numbers(graph):
    edges = (edge for around in graph["around"] for edge in around.values())
    return any(graph["measurements"]) or any(weight_from(edge) != 1 for edge in edges)


def transport_cost(x, y, metric):
    return ot.emd2(ot.unif(len(x)), ot.unif(len(y)), cdist(x, y, metric))


def kernel_function(spec, corpus, others):
    """As in kernels.py, for a kernel object with all its parameters. None for another kernel."""
    if spec["name"] != "wwl":
        return None
    scaler, axes, numbers = fit_scaler(corpus), axes_of([*corpus, *others], spec), {}
    always_continuous = scaler["mean"] or scaler["weight_unit"] != 1

    def prepare(graph):
        return {
            "has numbers": has_numbers(graph),
            "hamming": categorical_points(graph, spec, numbers),
            "euclidean": continuous_points(graph, spec, axes, scaler),
        }

    def value(a, b):
        continuous = always_continuous or a["has numbers"] or b["has numbers"]
        metric = "euclidean" if continuous else "hamming"
        return np.exp(-transport_cost(a[metric], b[metric], metric) / spec["sigma"])

    return prepare, value
