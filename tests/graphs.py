"""Seeded graphs to test with."""

import random

# Tests of many routes run once for each of these.
KERNELS = [
    "mdks",
    "mdkv",
    "st-mdkv",
    "lak",
    "wl",
    "wl-oa",
    "nh",
    "csnh",
    "nspd",
    "shortest-path",
    "mdka",
]

# These run only through tests/api/test_kernels.py, which visits each route once.
OTHER_KERNELS = ["edge-histogram", "graphlet", "pyramid-match", "propagation", "core"]
OTHER_KERNELS += ["random-walk", "graph-hopper", "wwl"]


def molecules(count, seed=0, size=None, prefix="m"):
    """Molecule-like graphs, each a tree with a few rings, with classes and meta."""
    rng, graphs = random.Random(seed), []
    for i in range(count):
        n = size or rng.randint(2, 24)
        pairs = {(rng.randrange(max(v - 3, 0), v), v) for v in range(1, n)}
        pairs |= {tuple(sorted(rng.sample(range(n), 2))) for _ in range(n // 8)}
        graphs.append(
            {
                "id": f"{prefix}{i}",
                "nodes": rng.choices(["C", "N", "O", "S"], [12, 3, 3, 1], k=n),
                "edges": [[u, v, rng.choice(["single", "double"])] for u, v in sorted(pairs)],
                "class": rng.choice(["active", "inactive"]),
                "meta": {"mass": round(rng.uniform(10, 400), 2), "vendor": rng.choice("abc")},
            }
        )
    return graphs


def renumbered(graph, rng):
    """The same graph, with its vertices and edges in another order."""
    order = rng.sample(range(len(graph["nodes"])), len(graph["nodes"]))
    position = {old: new for new, old in enumerate(order)}
    edges = [[position[v], position[u], *label] for u, v, *label in graph["edges"]]
    rng.shuffle(edges)
    return {"nodes": [graph["nodes"][old] for old in order], "edges": edges}


def as_grakel(graph):
    """The graph as GraKeL's own data sets give it."""
    arcs = {arc for u, v, *_ in graph["edges"] for arc in ((u, v), (v, u))}
    return [arcs, dict(enumerate(graph["nodes"]))]


def networks(count, seed=0):
    """Graphs with every part: arcs, loops, pairs under several labels, weights and measurements."""
    rng, graphs = random.Random(seed), []
    for i in range(count):
        n = rng.randint(2, 9)
        edges = [
            [rng.randrange(n), rng.randrange(n), rng.choice(["", "", "a", "b"])]
            for _ in range(rng.randint(1, 3 * n))
        ]
        graphs.append(
            {
                "id": f"n{i}",
                "nodes": rng.choices("xy", k=n),
                "edges": edges if i % 3 else [edge[:2] for edge in edges],
                "directed": i % 4 > 0,
                "edge_weights": [rng.choice([0.5, 2, 7]) for _ in edges],
                "node_attributes": [[rng.gauss(0, 1), rng.gauss(50, 9)] for _ in range(n)],
            }
        )
    return graphs
