"""The mapping distance kernels on graphs with edge labels, direction, weights and measurements."""

import random

import numpy as np
import pytest

from tests.reference import kernels as reference

PAPER_KERNELS = ["mdks", "mdkv", "st-mdkv"]


def typed_graph(rng, most=9):
    """With loops, unlabeled edges, and pairs that are listed twice or both ways round."""
    size = rng.randint(1, most)
    edges = [
        [rng.randrange(size), rng.randrange(size), *rng.choice([[], ["a"], ["b"]])]
        for _ in range(rng.randint(0, 2 * size))
    ]
    return {"nodes": rng.choices("CCNO", k=size), "edges": edges, "directed": rng.random() < 0.6}


def values(server, graphs, kernel):
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
    return np.array(reply["values"]), reply["kernel"]


def distance(server, a, b, kernel):
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel})["distance"]


@pytest.mark.parametrize("direction", [False, True])
@pytest.mark.parametrize("edge_labels", [False, True, "native"])
@pytest.mark.parametrize("name", PAPER_KERNELS)
def test_typed_graphs_match_the_reference_and_keep_their_values(
    server, name, edge_labels, direction
):
    rng = random.Random(1)
    graphs = [typed_graph(rng) for _ in range(14)]
    asked = {"name": name, "edge_labels": edge_labels, "direction": direction}
    found, kernel = values(server, graphs, asked)
    assert found == pytest.approx(reference.matrix(kernel, graphs, graphs), 1e-3, 1e-9)
    again, same = values(server, graphs[:5], kernel)
    assert same == kernel and (again == found[:5, :5]).all()


@pytest.mark.parametrize("name", PAPER_KERNELS)
def test_opposite_arcs_are_an_edge_and_one_arc_is_not(server, name):
    edges = [[0, 1, "a"], [1, 2]]
    path = {"nodes": ["C", "N", "O"], "edges": edges}
    back = [[v, u, *label] for u, v, *label in edges]
    forth, reverse, both = (
        path | {"edges": arcs, "directed": True} for arcs in (edges, back, edges + back)
    )
    assert distance(server, path, both, name) == 0
    assert distance(server, forth, reverse, name) > 0
    assert distance(server, forth, path, name) > 0
    assert distance(server, forth, reverse, {"name": name, "direction": False}) == 0


def test_a_calibration_names_each_type_of_edge_once(server):
    graph = {"nodes": ["f", "g"], "edges": [[0, 1, "calls"]], "directed": True}
    _, kernel = values(server, [graph], {"name": "st-mdkv", "h": 1})
    types = kernel["calibration"]["edge_types"]
    moments = {"mean": [0.5], "deviation": [0.5]}
    assert sorted(types, key=lambda each: not each["out"]) == [
        {"out": "calls", "in": None, **moments},
        {"out": None, "in": "calls", **moments},
    ]
    for wrong in ([types[0]] * 2, [moments], [{"out": "", "in": "", **moments}], [{"out": 1}], {}):
        body = {"graphs": [graph], "kernel": kernel | {"calibration": {"edge_types": wrong}}}
        assert "edge_types" in str(server.problem(422, "POST", "/v1/matrix", body))
