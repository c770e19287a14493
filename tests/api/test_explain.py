"""An explanation must add up to the value that it explains."""

import itertools
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from tests.graphs import KERNELS, molecules, renumbered
from tests.reference import edit_distance, mapping
from tests.reference import kernels as reference
from tests.reference.graphs import neighbours, view

EMPTY = {"nodes": [], "edges": []}
GRAPHS = [*molecules(4, seed=3), EMPTY]
PAIRS = [*itertools.pairwise(GRAPHS), (EMPTY, GRAPHS[0]), (EMPTY, EMPTY)]


def explain(server, a, b, kernel):
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel, "explain": True})


def cost_functions(kernel, a, b):
    """For each level, what matching two vertices costs. None is a dummy."""
    if kernel["name"] == "mdks":
        dummy = {None: (object(), Counter())}
        left, right = (dict(enumerate(mapping.stars(view(g, kernel)))) | dummy for g in (a, b))
        return [lambda u, v: mapping.star_distance(left[u], right[v])]
    prepare, _ = reference.kernel_function(kernel, [a, b])

    def between(x, y):
        return lambda u, v: np.linalg.norm((0 if u is None else x[u]) - (0 if v is None else y[v]))

    return list(map(between, prepare(a), prepare(b)))


@pytest.mark.parametrize("edge_labels", [False, True, "native"])
@pytest.mark.parametrize("name", KERNELS[:3])
def test_mappings_are_one_to_one_and_cost_the_distance(server, name, edge_labels):
    for pair in PAIRS[:-1]:
        kernel = {"name": name, "edge_labels": edge_labels}
        reply = explain(server, *pair, kernel)
        a, b = (view(graph, kernel) for graph in pair)
        for level, cost_of in zip(reply["levels"], cost_functions(kernel, *pair), strict=True):
            us, vs, costs = zip(*level["mapping"], strict=True)
            assert sorted(u for u in us if u is not None) == list(range(len(a["nodes"])))
            assert sorted(v for v in vs if v is not None) == list(range(len(b["nodes"])))
            assert costs == pytest.approx(list(map(cost_of, us, vs)), 1e-5, 1e-9)
            assert sum(costs) == pytest.approx(level["distance"])
        total = sum(level["distance"] for level in reply["levels"])
        assert total == pytest.approx(reply["distance"], 1e-5)
        assert ("edit_distance" in reply) == (name == "mdks")


def tiny_graph(rng, edge_labels, directed):
    size = rng.randint(0, 5)
    ends = [(u, v) for u in range(size) for v in range(0 if directed else u, size)]
    share = 0.4 if directed else 0.6
    edges = [
        [u, v, rng.choice(edge_labels)] for u, v in ends if rng.random() < (share, 0.1)[u == v]
    ]
    return {"nodes": rng.choices("CCN", k=size), "edges": edges, "directed": directed}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edge_labels", [[""], ["", "a", "b"]])
def test_the_edit_distance_lies_between_its_bounds(server, edge_labels, directed):
    rng = random.Random(4)
    for _ in range(80):
        a, b = (tiny_graph(rng, edge_labels, directed) for _ in range(2))
        reply = explain(server, a, b, "mdks")
        bounds = reply["edit_distance"]
        degree = max(map(len, neighbours(view(a, {})) + neighbours(view(b, {}))), default=0)
        assert bounds["lower"] == reply["distance"] / max(4, degree + 1)
        assert bounds["lower"] <= edit_distance.distance(a, b) == bounds["upper"]
        assert bounds["upper"] == len(bounds["path"]) and edit_distance.turns_into(a, b, bounds)


def test_one_edit_keeps_the_lower_bound_within_one(server):
    """Near graphs are where too small a divisor would show."""
    rng = random.Random(6)
    for _ in range(150):
        a = tiny_graph(rng, ["", "a"], directed=rng.random() < 0.5)
        if not a["nodes"]:
            continue
        u, v = rng.choices(range(len(a["nodes"])), k=2)
        relabeled = a | {"nodes": [*a["nodes"][:u], "X", *a["nodes"][u + 1 :]]}
        others = [edge for edge in a["edges"] if {*edge[:2]} != {u, v}]
        for b in (relabeled, a | {"edges": [*others, [u, v, "b"]]}):
            assert 0 < explain(server, a, b, "mdks")["edit_distance"]["lower"] <= 1


def test_a_renumbered_molecule_needs_no_edits(server):
    rng = random.Random(5)
    for graph in molecules(30, seed=5):
        reply = explain(server, graph, renumbered(graph, rng), "mdks")
        assert reply["edit_distance"].items() >= {"lower": 0, "upper": 0, "path": []}.items()


def test_a_mapping_names_vertices_by_their_ids(server):
    propanol = {"nodes": ["C", "C", "C", "O"], "edges": [[0, 1], [1, 2], [2, 3]]}
    ethanol = nx.Graph([("methyl", "middle"), ("middle", "oxygen")])
    nx.set_node_attributes(ethanol, {"methyl": "C", "middle": "C", "oxygen": "O"}, "label")
    named = nx.node_link_data(ethanol, edges="links")

    [stars] = explain(server, named, propanol, "mdks")["levels"]
    assert stars["mapping"] == [["methyl", 0, 0], ["middle", 2, 0], ["oxygen", 3, 0], [None, 1, 5]]
