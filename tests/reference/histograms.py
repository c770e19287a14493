"""The histogram kernels, over views of graphs."""

import hashlib
from collections import Counter

import numpy as np
from scipy.sparse.csgraph import shortest_path

from tests.reference.graphs import PLAIN
from tests.reference.mapping import aggregate_labels, alphabet_of

MASK = (1 << 64) - 1


def lak_histograms(graph, alphabet, h):
    return [Counter(map(tuple, level)) for level in aggregate_labels(graph, alphabet, h, object)]


def neighbour_labels(around, labels):
    """Each neighbour's label, combined with the type of its edge unless that is plain."""
    return [
        labels[u] if edge.type == PLAIN else digest((edge.type, labels[u]))
        for u, edge in around.items()
    ]


def wl_histograms(graph, h):
    labels = [digest(label) for label in graph["nodes"]]
    histograms = [Counter(labels)]
    for _ in range(h):
        labels = [
            digest((labels[v], sorted(neighbour_labels(around, labels))))
            for v, around in enumerate(graph["around"])
        ]
        histograms.append(Counter(labels))
    return histograms


def shortest_path_histograms(graph):
    """Counts of (label, label, length) over ordered pairs of distinct, connected vertices."""
    labels, adjacency = [], np.zeros((len(graph["nodes"]),) * 2)
    for v, around in enumerate(graph["around"]):
        adjacency[v, [u for u, edge in around.items() if edge.type[0]]] = 1
        labeled = [edge.type for edge in around.values() if any(edge.type[0] + edge.type[1])]
        labels.append((graph["nodes"][v], *sorted(labeled)))
    lengths = shortest_path(adjacency, unweighted=True) if labels else adjacency
    pairs = zip(*np.nonzero(np.isfinite(lengths) & (lengths > 0)), strict=True)
    return [Counter((labels[u], labels[v], int(lengths[u, v])) for u, v in pairs)]


def digest(value):
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest(), "big")


def rotate(bits, by):
    by %= 64
    return (bits << by | bits >> (64 - by)) & MASK


def nh_histograms(graph, h, count_sensitive):
    """Levels 1..h. Any well-mixed 64-bit code for the labels gives the same kernel values."""
    labels, histograms = [digest(label) for label in graph["nodes"]], []
    for _ in range(h):
        previous, labels = labels, []
        for v, around in enumerate(graph["around"]):
            bits = rotate(previous[v], 1)
            for label, count in Counter(neighbour_labels(around, previous)).items():
                bits ^= rotate(label ^ count, count) if count_sensitive else label * (count % 2)
            labels.append(bits)
        histograms.append(Counter(labels))
    return histograms


def dot(a, b):
    return sum(count * y[key] for x, y in zip(a, b, strict=True) for key, count in x.items())


def intersection(a, b):
    return sum(sum((x & y).values()) for x, y in zip(a, b, strict=True))


def mean_tanimoto(a, b):
    total = 0.0
    for x, y in zip(a, b, strict=True):
        either = sum((x | y).values())
        total += sum((x & y).values()) / either if either else 1.0
    return total / len(a)


def kernel_function(spec, corpus, others):
    """As in kernels.py. None for a kernel of another family."""
    h, alphabet = spec.get("h", 3), alphabet_of([*corpus, *others])
    return {
        "lak": (lambda graph: lak_histograms(graph, alphabet, h), dot),
        "hck": (lambda graph: lak_histograms(graph, alphabet, h), dot),
        "wl": (lambda graph: wl_histograms(graph, h), dot),
        "wl-oa": (lambda graph: wl_histograms(graph, h), intersection),
        "nh": (lambda graph: nh_histograms(graph, h, False), mean_tanimoto),
        "csnh": (lambda graph: nh_histograms(graph, h, True), mean_tanimoto),
        "shortest-path": (shortest_path_histograms, dot),
    }.get(spec["name"])
