"""The histogram kernels, over views of graphs."""

import functools
import hashlib
import math
import struct
from collections import Counter

import numpy as np
from scipy.sparse.csgraph import shortest_path

from tests.reference import graphlets, propagation, pyramid_match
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


def wl_labels(graph, h):
    """The vertices' labels at each level."""
    levels = [[digest(label) for label in graph["nodes"]]]
    for _ in range(h):
        labels = levels[-1]
        levels.append(
            [
                digest((labels[v], sorted(neighbour_labels(around, labels))))
                for v, around in enumerate(graph["around"])
            ]
        )
    return levels


def wl_histograms(graph, h):
    return [Counter(labels) for labels in wl_labels(graph, h)]


def edge_histograms(graph):
    leaving = [edge.type[0] for around in graph["around"] for edge in around.values()]
    return [Counter(labels for labels in leaving if labels)]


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


def ball(around, centre, distance):
    """{vertex: distance from the centre}, out to the last whole distance that fits 32 vertices."""
    inside, rim = {centre: 0}, {centre}
    for d in range(1, distance + 1):
        rim = {v for u in rim for v in around[u] if v not in inside}
        if len(inside) + len(rim) > 32:
            break
        inside |= dict.fromkeys(rim, d)
    return inside


def pair_counts(graph, radius, distance):
    """nspd's counts of (radius, distance, label, label), with the radius None for bare labels."""
    around, bare = graph["around"], [digest(label) for label in graph["nodes"]]
    balls = [ball(around, v, distance) for v in range(len(around))]
    pairs = [
        (u, v, d)
        for u, near in enumerate(balls)
        for v, d in near.items()
        if u <= v and u in balls[v]
    ]
    counts = Counter((None, d, *sorted((bare[u], bare[v]))) for u, v, d in pairs if d <= 2)
    labels = [
        digest((bare[v], sorted(edge.type for edge in edges.values())))
        for v, edges in enumerate(around)
    ]
    for r in range(radius + 1):
        for u, v, d in pairs:
            key = (r, d, *sorted((labels[u], labels[v])))
            counts[key] = 1 if d else counts[key] + 1
        labels = [
            digest((labels[v], sorted(neighbour_labels(edges, labels))))
            for v, edges in enumerate(around)
        ]
    return counts


def bin_of(number, fraction_bits):
    """The number's bits as a double, rounded to so many after the exponent's."""
    bits, width = int.from_bytes(struct.pack(">d", number or 0.0)), 2 ** (52 - fraction_bits)
    return (bits + width // 2) // width


def bin_counts(graph):
    """nspd's counts of measurements and weights."""
    counts, labels = Counter(), graph["nodes"]
    for bits in (-2, 0, 2, 4, 8, 52):
        for v, label in enumerate(labels):
            bins = [(i, bin_of(x, bits)) for i, x in enumerate(graph["measurements"][v]) if x]
            counts.update(("measurement", bits, label, each) for each in bins)
            if bins:
                counts["measurements", bits, label, tuple(bins)] += 1
            for u, edge in graph["around"][v].items():
                if edge.type[0] and (found := bin_of(edge.out_weight, bits)) != bin_of(1, bits):
                    counts["weight", bits, label, labels[u], edge.type, found] += 1
    return counts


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


def minmax(a, b):
    either = sum(sum((x | y).values()) for x, y in zip(a, b, strict=True))
    return intersection(a, b) / either if either else 1.0


def rarity_weights(sample):
    """weigh(histograms), fitted on the histograms of graphs that all fit in the fit's sample."""
    holders = Counter(
        (level, key, k)
        for histograms in sample
        for level, counts in enumerate(histograms)
        for key, count in counts.items()
        for k in range(count)
    )
    ranked = sorted(holders.values(), reverse=True)
    least = max(4, math.ceil(len(sample) / 64), *ranked[4096:4097])

    @functools.cache
    def weighted(level, key, count):
        return sum(max(1, len(sample) // max(holders[level, key, k], least)) for k in range(count))

    return lambda histograms: [
        Counter({key: weighted(level, key, count) for key, count in counts.items()})
        for level, counts in enumerate(histograms)
    ]


def kernel_function(spec, corpus, others):
    """As in kernels.py. None for a kernel of another family."""
    h, alphabet = spec.get("h", 3), alphabet_of([*corpus, *others])
    radius, distance = spec.get("radius", 1), spec.get("distance", 6)
    count, own = {
        "lak": (lambda graph: lak_histograms(graph, alphabet, h), dot),
        "hck": (lambda graph: lak_histograms(graph, alphabet, h), dot),
        "wl": (lambda graph: wl_histograms(graph, h), dot),
        "wl-oa": (lambda graph: wl_histograms(graph, h), intersection),
        "nh": (lambda graph: nh_histograms(graph, h, False), mean_tanimoto),
        "csnh": (lambda graph: nh_histograms(graph, h, True), mean_tanimoto),
        "nspd": (lambda graph: [pair_counts(graph, radius, distance) + bin_counts(graph)], minmax),
        "shortest-path": (shortest_path_histograms, dot),
        "edge-histogram": (edge_histograms, dot),
        "graphlet": (lambda graph: graphlets.histograms(graph, spec), dot),
        "pyramid-match": (lambda graph: pyramid_match.histograms(graph, spec), intersection),
        "propagation": (lambda graph: propagation.histograms(graph, spec), dot),
    }.get(spec["name"], (None, None))
    if not count:
        return None
    measures = {"own": own, "dot": dot, "intersection": intersection, "minmax": minmax}
    measure = measures[spec.get("similarity", "own")]
    if not spec.get("rarity", spec["name"] == "nspd"):
        return count, measure
    weigh = rarity_weights([count(graph) for graph in corpus])
    return (lambda graph: weigh(count(graph))), measure
