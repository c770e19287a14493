"""The pyramid match kernel, on all of a dense matrix's eigenvectors."""

from collections import Counter

import numpy as np

from tests.reference.graphs import PLAIN


def embedding(graph, dimensions):
    """A row of coordinates for each dimension."""
    matrix = np.zeros((len(graph["nodes"]),) * 2)
    for v, around in enumerate(graph["around"]):
        for u, edge in around.items():
            matrix[v, u] = edge.out_weight + edge.in_weight
    values, vectors = np.linalg.eigh(matrix / (abs(matrix).sum(axis=1).max(initial=0) or 1))
    leading = sorted(values, key=lambda value: -abs(value + 0.5e-8))[:dimensions]
    return [
        np.sqrt(np.mean(vectors[:, abs(values - value) <= 1e-8] ** 2, axis=1))
        for value in sorted(leading, reverse=True)
    ]


def histograms(graph, spec):
    labels = [
        (label, *sorted(edge.type for edge in around.values() if edge.type != PLAIN))
        for label, around in zip(graph["nodes"], graph["around"], strict=True)
    ]
    rows, levels = embedding(graph, spec.get("dimensions", 6)), []
    for bins in (2**level for level in range(spec.get("levels", 4))):
        levels.append(Counter())
        for axis, row in enumerate(rows):
            for label, x in zip(labels, row, strict=True):
                levels[-1][label, axis, min(int((x + 1e-6) * bins), bins - 1)] += max(bins // 2, 1)
    return levels
