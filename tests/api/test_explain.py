"""An explanation must add up to the value that it explains."""

import itertools
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from tests.graphs import KERNELS, molecules, renumbered
from tests.reference import kernels as reference
from tests.reference import mapping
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


@pytest.mark.parametrize("edge_labels", [False, True])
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


def tiny_graph(rng):
    size = rng.randint(0, 5)
    ends = itertools.combinations_with_replacement(range(size), 2)
    edges = [[u, v] for u, v in ends if rng.random() < (0.1 if u == v else 0.6)]
    return {"nodes": rng.choices("CCN", k=size), "edges": edges}


def exact_edit_distance(a, b):
    """By trying every mapping. With unit costs, relabeling beats deleting and inserting."""
    size = max(len(a["nodes"]), len(b["nodes"]))
    left, right = ((g["nodes"] + [None] * size)[:size] for g in (a, b))
    wanted = set(map(frozenset, b["edges"]))
    return min(
        sum(left[u] != right[v] for u, v in enumerate(image))
        + len({frozenset((image[u], image[v])) for u, v in a["edges"]} ^ wanted)
        for image in itertools.permutations(range(size))
    )


def edited(graph, mapping, path):
    """The graph after the edits, with its vertices under their names in the other graph."""
    labels, edges = dict(enumerate(graph["nodes"])), set(map(frozenset, graph["edges"]))
    name_of = {v: ("new", v) if u is None else u for u, v, _ in mapping if v is not None}
    for step in path:
        if step["op"] == "delete_edge":
            edges.remove(frozenset(step["a"]))
        elif step["op"] == "insert_edge":
            edge = frozenset(name_of[v] for v in step["b"])
            assert edge <= labels.keys() and edge not in edges
            edges.add(edge)
        if "from" in step:
            assert labels.pop(step["a"]) == step["from"]
            assert "to" in step or not any(step["a"] in edge for edge in edges)
        if "to" in step:
            labels[name_of[step["b"]]] = step["to"]
    other = {name: v for v, name in name_of.items()}
    return {other[u]: x for u, x in labels.items()}, {frozenset(map(other.get, e)) for e in edges}


def test_the_edit_distance_lies_between_its_bounds(server):
    rng = random.Random(4)
    for _ in range(120):
        a, b = tiny_graph(rng), tiny_graph(rng)
        reply = explain(server, a, b, "mdks")
        bounds = reply["edit_distance"]
        degree = max(map(len, neighbours(view(a, {})) + neighbours(view(b, {}))), default=0)
        assert bounds["lower"] == reply["distance"] / max(4, degree + 1)
        assert (
            bounds["lower"] <= exact_edit_distance(a, b) <= bounds["upper"] == len(bounds["path"])
        )
        result = edited(a, reply["levels"][0]["mapping"], bounds["path"])
        assert result == (dict(enumerate(b["nodes"])), set(map(frozenset, b["edges"])))


def test_a_renumbered_molecule_needs_no_edits(server):
    rng = random.Random(5)
    for graph in molecules(30, seed=5):
        reply = explain(server, graph, renumbered(graph, rng), "mdks")
        assert reply["edit_distance"] == {"lower": 0, "upper": 0, "path": []}


def test_a_mapping_names_vertices_by_their_ids(server):
    propanol = {"nodes": ["C", "C", "C", "O"], "edges": [[0, 1], [1, 2], [2, 3]]}
    ethanol = nx.Graph([("methyl", "middle"), ("middle", "oxygen")])
    nx.set_node_attributes(ethanol, {"methyl": "C", "middle": "C", "oxygen": "O"}, "label")
    named = nx.node_link_data(ethanol, edges="links")

    [stars] = explain(server, named, propanol, "mdks")["levels"]
    assert stars["mapping"] == [["methyl", 0, 0], ["middle", 2, 0], ["oxygen", 3, 0], [None, 1, 5]]
