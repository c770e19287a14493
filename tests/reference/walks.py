"""The random-walk and GraphHopper kernels, over views of graphs."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np

from tests.reference.mapping import fit_scaler, measurements_of


def labels_of(graph, spec):
    """By vertex. One that stands for an edge keeps its label under `node_labels: false`."""
    kept = spec.get("node_labels", True)
    return [label if kept or isinstance(label, tuple) else "" for label in graph["nodes"]]


def arcs_of(graph):
    """(from, to, label) for each arc."""
    edges = ((v, u, edge) for v, around in enumerate(graph["around"]) for u, edge in around.items())
    return [(v, u, edge.type[0]) for v, u, edge in edges if edge.type[0]]


def random_walk(a, b, spec):
    """Counts the walks of the direct product, in whole numbers."""
    pairs = itertools.product(enumerate(labels_of(a, spec)), enumerate(labels_of(b, spec)))
    walks = {(u, v): 1 for (u, first), (v, second) in pairs if first == second}
    arcs = [
        ((u, v), (x, y))
        for (u, x, first), (v, y, second) in itertools.product(arcs_of(a), arcs_of(b))
        if first == second and (u, v) in walks and (x, y) in walks
    ]
    total = 0
    for k in range(spec["steps"] + 1):
        divisor = math.factorial(k) if spec["series"] == "exponential" else 1
        total += spec["lambda"] ** k / divisor * sum(walks.values())
        walks, shorter = Counter(), walks
        for start, end in arcs:
            walks[end] += shorter[start]
    return total


def occurrences(graph, longest):
    """By vertex: how often it is at each (place, length) on a shortest path."""
    network = nx.DiGraph([arc[:2] for arc in arcs_of(graph)])
    network.add_nodes_from(range(len(graph["nodes"])))
    counts = [Counter() for _ in network]
    for root in network:
        for _, paths in nx.single_source_all_shortest_paths(network, root):
            for path in paths:
                for place, v in enumerate(path if len(path) <= longest + 1 else []):
                    counts[v][place, len(path)] += 1
    return counts


def standardized(row, scaler):
    moments = itertools.chain(
        zip(scaler["mean"], scaler["deviation"], strict=True), itertools.repeat((0, 1))
    )
    return [(x - mean) / deviation for x, (mean, deviation) in zip(row, moments, strict=False)]


def graph_hopper(spec, corpus):
    scaler = fit_scaler(corpus)

    def prepare(graph):
        labels = [
            (label, *sorted(e.type for e in around.values() if any(e.type[0] + e.type[1])))
            for label, around in zip(labels_of(graph, spec), graph["around"], strict=True)
        ]
        counts = occurrences(graph, spec["length"])
        return list(zip(labels, measurements_of(graph), counts, strict=True))

    def vertex_kernel(x, y):
        if spec["vertex_kernel"] == "linear":
            return sum(p * q for p, q in zip(x, y, strict=False)) if x or y else 1
        both = itertools.zip_longest(standardized(x, scaler), standardized(y, scaler), fillvalue=0)
        return np.exp(-sum((p - q) ** 2 for p, q in both) / (2 * spec["sigma"] ** 2))

    def value(a, b):
        return sum(
            vertex_kernel(x, y) * sum(count * theirs[key] for key, count in ours.items())
            for (first, x, ours), (second, y, theirs) in itertools.product(a, b)
            if first == second
        )

    return prepare, value


def kernel_function(spec, corpus, others):
    """As in kernels.py, for a kernel object with all its parameters. None for another kernel."""
    if spec["name"] == "random-walk":
        return (lambda graph: graph), (lambda a, b: random_walk(a, b, spec))
    return graph_hopper(spec, corpus) if spec["name"] == "graph-hopper" else None
