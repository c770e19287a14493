"""The features that two graphs share, as /v1/compare explains them."""

import itertools

import networkx as nx
import pytest

from tests.graphs import KERNELS, molecules
from tests.reference import kernels as reference

EMPTY = {"nodes": [], "edges": []}
GRAPHS = [*molecules(4, seed=3), EMPTY]
PAIRS = [*itertools.pairwise(GRAPHS), (EMPTY, GRAPHS[0]), (EMPTY, EMPTY)]


def explain(server, a, b, kernel):
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel, "explain": True})


@pytest.mark.parametrize("name", KERNELS[3:-1])
def test_shared_features_add_up_to_the_value(server, name):
    for a, b in PAIRS:
        reply = explain(server, a, b, {"name": name, "normalize": False})
        assert sum(level["value"] for level in reply["levels"]) == pytest.approx(reply["value"])
        prepare, _ = reference.kernel_function({"name": name}, [a, b])
        for level, x, y in zip(reply["levels"], prepare(a), prepare(b), strict=True):
            counts = [(shared["count_a"], shared["count_b"]) for shared in level["shared"]]
            assert sorted(counts) == sorted((x[key], y[key]) for key in x & y)
            if name not in ("nspd", "shortest-path"):
                assert counts == [(len(s["a"]), len(s["b"])) for s in level["shared"]]


@pytest.mark.parametrize("name", KERNELS[3:-1])
def test_each_graphs_contributions_add_up_to_the_level(server, name):
    for a, b in PAIRS[:-1]:
        for level in explain(server, a, b, name)["levels"]:
            for side, graph in zip("ab", (a, b), strict=True):
                parts = level["contributions"][side]
                assert len(parts) == len(graph["nodes"])
                assert sum(parts) == pytest.approx(level["value"])
                carriers = {vertex for shared in level["shared"] for vertex in shared[side]}
                assert {vertex for vertex, part in enumerate(parts) if part} == carriers


def test_a_vertex_contributes_by_the_occurrences_that_it_is_in(server):
    star = {"nodes": ["C"] * 4, "edges": [[0, 1], [0, 2], [0, 3]]}
    bond = {"nodes": ["C"] * 2, "edges": [[0, 1]]}
    # Six paths of one edge, three of which end at the centre, each meet the bond's two.
    [paths] = explain(server, star, bond, {"name": "shortest-path", "normalize": False})["levels"]
    assert paths["contributions"] == {"a": [6, 2, 2, 2], "b": [6, 6]}

    # The bond shares two of the four bare labels, two of the three leaves, and one of three edges.
    kernel = {"name": "nspd", "radius": 0, "similarity": "intersection", "normalize": False}
    [pairs] = explain(server, star, bond, kernel)["levels"]
    leaf = 2 / 4 + 2 / 3 + 1 / 6
    assert pairs["contributions"]["a"] == pytest.approx([2 / 4 + 3 / 6, leaf, leaf, leaf])


def test_shared_features_name_the_vertices_that_carry_them(server):
    propanol = {"nodes": ["C", "C", "C", "O"], "edges": [[0, 1], [1, 2], [2, 3]]}
    ethanol = nx.Graph([("methyl", "middle"), ("middle", "oxygen")])
    nx.set_node_attributes(ethanol, {"methyl": "C", "middle": "C", "oxygen": "O"}, "label")
    named = nx.node_link_data(ethanol, edges="links")

    levels = explain(server, propanol, named, {"name": "wl", "h": 1})["levels"]
    assert [[(s["label"], s["a"], s["b"]) for s in level["shared"]] for level in levels] == [
        [("C", [0, 1, 2], ["methyl", "middle"]), ("O", [3], ["oxygen"])],
        [("C", [0], ["methyl"]), ("C", [2], ["middle"]), ("O", [3], ["oxygen"])],
    ]
    [paths] = explain(server, propanol, named, "shortest-path")["levels"]
    ends = {(s["from"], s["label"], s["length"]): (s["a"], s["b"]) for s in paths["shared"]}
    assert ends["O", "C", 2] == ([1], ["methyl"])
    assert ends["C", "C", 1] == ([0, 1, 2], ["methyl", "middle"])
