"""random-walk, graph-hopper and wwl: their own parameters, extreme graphs, and limits."""

import itertools
import json
import math
import random

import numpy as np
import pytest

from tests.graphs import molecules, networks
from tests.reference import kernels as reference
from tests.wire import connect, logged, post, wait_until

NAMES = ["random-walk", "graph-hopper", "wwl"]
UNLABELED = {"node_labels": False, "edge_labels": False}
EMPTY = {"nodes": []}
MIXED = [
    *networks(5, seed=4),
    *molecules(3, seed=4),
    EMPTY,
    {"nodes": ["x", "y", "y"], "node_attributes": [[-1, 40, 3], [0, 60, 1], [0, 60, 1]]},
    {"nodes": ["x"], "edges": [[0, 0]], "node_attributes": [[2]]},
    {"nodes": ["x"] * 4, "edges": [[0, 1], [1, 2], [2, 3]], "directed": True},
    {"nodes": ["x"] * 3, "edges": [[0, 1], [1, 2], [0, 2]]},
    {"nodes": ["x"] * 2, "edges": [[0, 1, "a"]], "edge_weights": [-3]},
]


def clique(size, labels="a"):
    edges = list(itertools.combinations(range(size), 2))
    return {"nodes": [labels[v % len(labels)] for v in range(size)], "edges": edges}


def path(size):
    return {"nodes": ["a"] * size, "edges": [[v - 1, v] for v in range(1, size)]}


def layers(count, width):
    """Its shortest paths number width to the power of count."""
    pairs = itertools.product(range(width * (count - 1)), range(width))
    edges = [[v, (v // width + 1) * width + u] for v, u in pairs]
    return {"nodes": ["a"] * (count * width), "edges": edges, "directed": True}


def measured(graph, seed=0, scale=1):
    rng = random.Random(seed)
    rows = [[rng.uniform(-scale, scale) for _ in range(3)] for _ in graph["nodes"]]
    return graph | {"node_attributes": rows}


def matrix(server, graphs, kernel, **more):
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel, **more})
    return np.array(reply["values"], float)


@pytest.mark.parametrize(
    "kernel",
    [
        {"name": "random-walk", "steps": 0},
        {"name": "random-walk", "steps": 7, "lambda": 1, "normalize": False},
        {"name": "random-walk", "series": "exponential", "lambda": 0.7},
        {"name": "random-walk", "node_labels": False},
        {"name": "random-walk", "steps": 5, "normalize": False} | UNLABELED,
        {"name": "graph-hopper"},
        {"name": "graph-hopper", "length": 1, "sigma": 0.3, "normalize": False},
        {"name": "graph-hopper", "node_labels": False, "edge_labels": True},
        {"name": "graph-hopper", "vertex_kernel": "linear"},
        {"name": "graph-hopper", "vertex_kernel": "linear", "edge_labels": True},
        {"name": "wwl"},
        {"name": "wwl", "h": 0},
        {"name": "wwl", "node_labels": False, "edge_labels": True},
        {"name": "wwl", "node_attributes": False},
        {"name": "wwl", "node_attributes": False, "edge_weights": False} | UNLABELED,
    ],
    ids=json.dumps,
)
def test_graphs_of_all_kinds_together_equal_the_reference(server, kernel):
    reply = server.post("/v1/matrix", {"graphs": MIXED, "kernel": kernel})
    expected = reference.matrix(reply["kernel"], MIXED, MIXED)
    np.testing.assert_allclose(reply["values"], expected, 1e-5 if "h" in reply["kernel"] else 1e-10)


def test_wwl_is_continuous_for_a_measured_query_of_a_plain_corpus(server):
    columns = molecules(4)
    rows = [columns[0], measured(columns[0])]
    reply = server.post("/v1/matrix", {"rows": rows, "columns": columns, "kernel": "wwl"})
    expected = reference.matrix(reply["kernel"], rows, columns)
    np.testing.assert_allclose(reply["values"], expected, 1e-5)
    assert reply["values"][0][0] == 1 > reply["values"][1][0]


def test_wide_transports_equal_pots(server):
    graphs = [measured(molecules(1, size=size)[0], size) for size in (1, 17, 64, 65, 130, 300)]
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": {"name": "wwl", "h": 1}})
    expected = reference.matrix(reply["kernel"], graphs, graphs)
    np.testing.assert_allclose(reply["values"], expected, 1e-6)


def test_rounded_sums_have_one_value_either_way_round_and_on_any_instruction_set(start_server):
    graphs = [measured(g, i) for i, g in enumerate(molecules(12) + molecules(2, size=90))]
    graphs += [*MIXED, clique(23, "ab"), clique(31, "abb"), layers(40, 3)]
    servers = [start_server(), start_server(env={"GRAPHKIN_SIMD": "portable"})]
    for kernel in [
        {"name": "random-walk", "steps": 30, "lambda": 1, "edge_labels": False},
        {"name": "graph-hopper"} | UNLABELED,
        {"name": "graph-hopper", "vertex_kernel": "linear"},
        {"name": "wwl"},
    ]:
        reply = servers[0].post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
        body = {"rows": graphs[::-1], "columns": graphs, "kernel": reply["kernel"]}
        assert servers[1].post("/v1/matrix", body)["values"][::-1] == reply["values"]
        assert (np.diagonal(reply["values"]) == 1).all()


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize(
    "kernel",
    [
        {"name": "random-walk", "steps": 80, "lambda": 1},
        {"name": "random-walk", "steps": 80, "lambda": 1e-300},
        {"name": "graph-hopper", "sigma": 1e-300},
        {"name": "graph-hopper", "sigma": 1e300},
        {"name": "graph-hopper", "vertex_kernel": "linear"},
        {"name": "wwl", "h": 20},
        {"name": "wwl", "sigma": 1e-300},
    ],
    ids=json.dumps,
)
def test_extreme_numbers_stay_finite(server, kernel, normalize):
    heavy = path(5) | {"edge_weights": [1e30, -1e30, 1e-300, 0]}
    plain = [EMPTY, clique(40), clique(40, "ab"), layers(30, 3), measured(path(4), scale=1e-300)]
    graphs = [*plain, measured(heavy, scale=1e30), measured(layers(30, 3), scale=1e30)]
    kernel = kernel | {"normalize": normalize}
    fitted = server.post("/v1/matrix", {"graphs": plain, "kernel": kernel})["kernel"]
    for each, output in itertools.product([kernel, fitted], ["value", "distance"]):
        values = matrix(server, graphs, each, output=output)
        assert np.isfinite(values).all()
        assert output == "value" or not values.diagonal().any()


def test_walks_of_cliques_have_their_closed_form(server):
    kernel = {"name": "random-walk", "steps": 60, "lambda": 1, "normalize": False}
    expected = 30 * 50 * sum((29 * 49) ** k for k in range(61))
    assert math.isclose(matrix(server, [clique(30), clique(50)], kernel)[0, 1], expected)


def test_counts_that_could_overflow_are_refused(server):
    body = {"a": clique(60), "b": EMPTY, "kernel": {"name": "random-walk", "steps": 100}}
    problem = server.problem(413, "POST", "/v1/compare", body)
    assert problem["code"] == "too_many_walks"
    assert "at most 82" in problem["detail"]
    kernel = {"name": "graph-hopper", "vertex_kernel": "linear", "length": 1000}
    body = {"a": measured(layers(140, 7), scale=1e30), "b": EMPTY, "kernel": kernel}
    assert server.problem(413, "POST", "/v1/compare", body)["code"] == "too_many_paths"


def test_only_the_linear_forms_take_huge_graphs(server):
    huge, small = path(20_000), path(3)
    for kernel in ("wwl", {"name": "random-walk"} | UNLABELED):
        assert (
            0 < server.post("/v1/compare", {"a": huge, "b": small, "kernel": kernel})["value"] < 1
        )
    for a, b, kernel in [
        (huge, small, "random-walk"),
        (huge, small, "graph-hopper"),
        (measured(huge), small, "wwl"),
        (huge, measured(small), "wwl"),
    ]:
        body = {"a": a, "b": b, "kernel": kernel}
        assert server.problem(413, "POST", "/v1/compare", body)["code"] == "assignment_limit"


@pytest.mark.parametrize("name", NAMES)
def test_large_work_claims_its_memory_and_can_be_cancelled(start_server, server, name):
    a, b = (measured(molecules(1, seed, size=size)[0]) for seed, size in enumerate([4000, 4001]))
    own = {"random-walk": {"steps": 60}, "graph-hopper": {"length": 60}, "wwl": {"sigma": 1}}
    body = {"rows": [a] * 4, "columns": [b] * 4, "kernel": {"name": name} | own[name]}
    problem = start_server("--max-memory", "32M").problem(413, "POST", "/v1/matrix", body)
    assert "--max-memory" in problem["detail"]
    cancelled = len(logged(server, code="cancelled"))
    with connect(server, post("/v1/matrix", body)):
        wait_until(lambda: server.metric("graphkin_memory_reserved_bytes") > 48 << 20)
    wait_until(lambda: len(logged(server, code="cancelled")) > cancelled)
    wait_until(lambda: server.metric("graphkin_memory_reserved_bytes") == 0)


@pytest.mark.parametrize(
    ("name", "ignored"),
    [
        ("random-walk", ["edge_weights", "node_attributes"]),
        ("graph-hopper", ["edge_weights"]),
        ("wwl", []),
    ],
)
def test_parts_that_a_kernel_ignores_draw_a_warning(server, name, ignored):
    graph = measured(path(3)) | {"edges": [[0, 1, "a"]], "edge_weights": [2], "directed": True}
    warnings = server.post("/v1/matrix", {"graphs": [graph], "kernel": name}).get("warnings", [])
    assert len(warnings) == len(ignored)
    assert all(part in warning for part, warning in zip(ignored, warnings, strict=True))


def test_a_negative_value_is_in_the_row_but_is_no_hit(server):
    graphs = [{"id": str(x), "nodes": ["a"], "node_attributes": [[x]]} for x in (2, 3, -1)]
    corpus = server.load("signed", graphs)
    body = {"query": "2", "kernel": {"name": "graph-hopper", "vertex_kernel": "linear"}}
    assert server.post(f"{corpus}/row", body)["values"] == [1, 1, -1]
    assert [hit["id"] for hit in server.post(f"{corpus}/search", body)["hits"]] == ["3"]


@pytest.mark.parametrize("name", NAMES)
def test_the_default_grid_tells_paths_from_cliques(server, name):
    shapes = itertools.product([path, clique], range(4, 10))
    graphs = [
        shape(n) | {"id": f"{shape.__name__}{n}", "class": shape.__name__} for shape, n in shapes
    ]
    corpus = server.load("shapes", graphs)
    assert server.post(f"{corpus}/evaluate", {"kernel": name, "folds": 3})["accuracy"] > 0.9
