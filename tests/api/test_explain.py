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
from tests.reference.graphs import PLAIN, neighbours, view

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


def types_of(graph):
    """{(u, v): the edge's type seen from u}, with both ways round."""
    around = view(graph, {})["around"]
    return {(u, v): edge.type for u, near in enumerate(around) for v, edge in near.items()}


def exact_edit_distance(a, b):
    """By trying every mapping. With unit costs, relabeling beats deleting and inserting."""
    size = max(len(a["nodes"]), len(b["nodes"]))
    left, right = ((g["nodes"] + [None] * size)[:size] for g in (a, b))
    had, wanted = types_of(a), types_of(b)
    pairs = list(itertools.combinations_with_replacement(range(size), 2))
    return min(
        sum(left[u] != right[v] for u, v in enumerate(image))
        + sum(had.get((u, v)) != wanted.get((image[u], image[v])) for u, v in pairs)
        for image in itertools.permutations(range(size))
    )


def type_in(step, key):
    if key not in step:
        return PLAIN
    arcs = step[key] if isinstance(step[key], list) else [step[key]] * 2
    return tuple(() if label is None else (label,) for label in arcs)


def edited(graph, mapping, path):
    """The graph after the edits, with its vertices under their names in the other graph."""
    labels, edges = dict(enumerate(graph["nodes"])), types_of(graph)
    name_of = {v: ("new", v) if u is None else u for u, v, _ in mapping if v is not None}
    for step in path:
        of_edge = step["op"].endswith("_edge")
        if of_edge and "a" in step:
            u, v = step["a"]
            assert edges.pop((u, v)) == type_in(step, "from")
            edges.pop((v, u), None)
        if of_edge and "b" in step:
            u, v = (name_of[end] for end in step["b"])
            assert {u, v} <= labels.keys() and (u, v) not in edges
            assert step.get("a", [u, v]) == [u, v]
            edges[u, v], edges[v, u] = type_in(step, "to"), type_in(step, "to")[::-1]
        if not of_edge and "from" in step:
            assert labels.pop(step["a"]) == step["from"]
            assert "to" in step or not any(step["a"] in edge for edge in edges)
        if not of_edge and "to" in step:
            labels[name_of[step["b"]]] = step["to"]
    other = {name: v for v, name in name_of.items()}
    return (
        {other[u]: label for u, label in labels.items()},
        {(other[u], other[v]): kind for (u, v), kind in edges.items()},
    )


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
        assert (
            bounds["lower"] <= exact_edit_distance(a, b) <= bounds["upper"] == len(bounds["path"])
        )
        result = edited(a, reply["levels"][0]["mapping"], bounds["path"])
        assert result == (dict(enumerate(b["nodes"])), types_of(b))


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
        assert reply["edit_distance"] == {"lower": 0, "upper": 0, "path": []}


def test_a_mapping_names_vertices_by_their_ids(server):
    propanol = {"nodes": ["C", "C", "C", "O"], "edges": [[0, 1], [1, 2], [2, 3]]}
    ethanol = nx.Graph([("methyl", "middle"), ("middle", "oxygen")])
    nx.set_node_attributes(ethanol, {"methyl": "C", "middle": "C", "oxygen": "O"}, "label")
    named = nx.node_link_data(ethanol, edges="links")

    [stars] = explain(server, named, propanol, "mdks")["levels"]
    assert stars["mapping"] == [["methyl", 0, 0], ["middle", 2, 0], ["oxygen", 3, 0], [None, 1, 5]]
