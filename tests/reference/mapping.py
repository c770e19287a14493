"""The mapping distance kernels, over views of graphs."""

import statistics
from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tests.reference.graphs import PLAIN


def alphabet_of(graphs):
    """An axis for each vertex label, and for each type of edge but the plain one."""
    types = [edge.type for g in graphs for around in g["around"] for edge in around.values()]
    labels = dict.fromkeys(label for graph in graphs for label in graph["nodes"])
    labels |= dict.fromkeys(each for each in types if each != PLAIN)
    return {label: position for position, label in enumerate(labels)}


def assignment_cost(costs):
    rows, columns = linear_sum_assignment(costs)
    return costs[rows, columns].sum()


def stars(graph):
    """Each vertex's label, and its leaves: a neighbour's label with the type of the edge to it."""
    labels = graph["nodes"]
    return [
        (labels[v], Counter((edge.type, labels[u]) for u, edge in around.items()))
        for v, around in enumerate(graph["around"])
    ]


def star_distance(a, b):
    (root_a, leaves_a), (root_b, leaves_b) = a, b
    degree_a, degree_b = sum(leaves_a.values()), sum(leaves_b.values())
    shared = sum((leaves_a & leaves_b).values())
    return (root_a != root_b) + abs(degree_a - degree_b) + max(degree_a, degree_b) - shared


def md1(a, b):
    """The mapping distance between the stars of two graphs."""
    size = max(len(a["nodes"]), len(b["nodes"]))
    dummy = (object(), Counter())
    left, right = ((stars(g) + [dummy] * size)[:size] for g in (a, b))
    costs = np.array([[star_distance(s, t) for t in right] for s in left]).reshape(size, size)
    return int(assignment_cost(costs))


def aggregate_labels(graph, alphabet, h, dtype=float):
    """One array a level, 0..h, with a row a vertex. dtype=object counts without rounding."""
    level = np.zeros((len(graph["nodes"]), len(alphabet)), dtype=dtype)
    for v, label in enumerate(graph["nodes"]):
        level[v, alphabet[label]] = 1
    levels = [level]
    for _ in range(h):
        previous, level = level, level.copy()
        for v, around in enumerate(graph["around"]):
            for u, edge in around.items():
                level[v] += previous[u]
                if edge.type != PLAIN:
                    level[v, alphabet[edge.type]] += 1
        levels.append(level)
    return levels


def fit_standardizer(corpus_levels):
    """(mean, deviation) a level over all vertices of a corpus. Level 0 is left as it is."""
    fitted = [(0.0, 1.0)]
    for t in range(1, len(corpus_levels[0])):
        vectors = np.vstack([levels[t] for levels in corpus_levels])
        deviation = vectors.std(axis=0)
        fitted.append((vectors.mean(axis=0), np.where(deviation > 0, deviation, 1.0)))
    return fitted


def standardize(levels, fitted):
    return [
        (level - mean) / deviation for level, (mean, deviation) in zip(levels, fitted, strict=True)
    ]


def measurements_of(graph):
    """By vertex. One that stands for an edge has none."""
    pairs = zip(graph["nodes"], graph["measurements"], strict=True)
    return [[] if isinstance(label, tuple) else row for label, row in pairs]


def weight_from(edge):
    """That of the arc that arrives, or failing one, of the arc that leaves."""
    return edge.in_weight if edge.type[1] else edge.out_weight


def fit_scaler(corpus):
    """The calibration of mdka."""
    edges = [edge for g in corpus for around in g["around"] for edge in around.values()]
    sizes = [abs(weight_from(edge)) for edge in edges if weight_from(edge)]
    rows = [row for graph in corpus for row in measurements_of(graph)]
    width = max(map(len, rows), default=0)
    columns = [[row[i] for row in rows if i < len(row)] for i in range(width)]
    return {
        "weight_unit": statistics.geometric_mean(sizes) if sizes else 1,
        "mean": [statistics.mean(column) for column in columns],
        "deviation": [statistics.pstdev(column) or 1 for column in columns],
    }


def aggregate_attributes(graph, alphabet, width, scaler, h):
    """As aggregate_labels, with weights, and with `width` more axes for the measurements."""
    level = np.pad(aggregate_labels(graph, alphabet, 0)[0], ((0, 0), (0, width)))
    moments = dict(enumerate(zip(scaler["mean"], scaler["deviation"], strict=True)))
    for v, row in enumerate(measurements_of(graph)):
        for i, value in enumerate(row):
            mean, deviation = moments.get(i, (0, 1))
            level[v, len(alphabet) + i] = (value - mean) / deviation
    levels = [level]
    for _ in range(h):
        previous, level = level, level.copy()
        for v, around in enumerate(graph["around"]):
            for u, edge in around.items():
                weight = weight_from(edge) / scaler["weight_unit"]
                level[v] += weight * previous[u]
                if edge.type != PLAIN:
                    level[v, alphabet[edge.type]] += weight
        levels.append(level)
    return levels


def md2(x, y):
    """The mapping distance between two sets of vectors, the smaller padded with zero vectors."""
    size = max(len(x), len(y))
    x, y = (np.vstack([m, np.zeros((size - len(m), m.shape[1]))]) for m in (x, y))
    return float(assignment_cost(cdist(x, y)))


def similarity(distances, spec):
    """The sum over levels; sigma is one number or one a level."""
    scaled = np.atleast_1d(distances) / np.asarray(spec["sigma"], float)
    return float(np.exp(-scaled if spec.get("form") == "laplacian" else -0.5 * scaled**2).sum())


def kernel_function(spec, corpus, others):
    """As in kernels.py. None for a kernel of another family."""
    name, h = spec["name"], spec.get("h", 1 if spec["name"] == "mdka" else 3)
    alphabet = alphabet_of([*corpus, *others])

    def vectors(graph):
        return aggregate_labels(graph, alphabet, h)

    def mdkv(a, b):
        return similarity([md2(x, y) for x, y in zip(a, b, strict=True)], spec)

    if name == "mdka":
        scaler = fit_scaler(corpus)
        rows = [row for graph in [*corpus, *others] for row in graph["measurements"]]
        width = max(map(len, rows), default=0)
        return (lambda graph: aggregate_attributes(graph, alphabet, width, scaler, h)), mdkv
    if name == "st-mdkv":
        fitted = fit_standardizer([vectors(graph) for graph in corpus])
        return (lambda graph: standardize(vectors(graph), fitted)), mdkv
    return {
        "mdks": (lambda graph: graph, lambda a, b: similarity(md1(a, b), spec)),
        "mdkv": (vectors, mdkv),
    }.get(name)
