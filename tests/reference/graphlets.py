"""The graphlet kernel, by listing every connected set of vertices."""

import functools
import itertools
from collections import Counter


@functools.cache
def shape(edges, size):
    """The least of all numberings of these edges."""
    return min(
        tuple(sorted(tuple(sorted((order[u], order[v]))) for u, v in edges))
        for order in itertools.permutations(range(size))
    )


def histograms(graph, spec):
    size, around = spec.get("size", 5), graph["around"]
    sets = {frozenset([v]) for v in range(len(around))}
    for _ in range(size - 1):
        sets = {grown | {u} for grown in sets for v in grown for u in around[v] if u not in grown}
    pairs = list(itertools.combinations(range(size), 2))
    edges = (tuple((i, j) for i, j in pairs if s[i] in around[s[j]]) for s in map(sorted, sets))
    return [Counter(shape(each, size) for each in edges)]
