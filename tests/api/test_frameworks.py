"""core, and wl with a base."""

import io

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from tests.graphs import KERNELS, OTHER_KERNELS, molecules, networks
from tests.harness import Server
from tests.reference import kernels as reference

GRAPHS = [
    *networks(4, seed=1),
    *molecules(2, seed=1, size=9),
    {"id": "empty", "nodes": []},
    {"id": "atoms", "nodes": ["C", "x"]},
]
KITE = {"nodes": list("CCNOS"), "edges": [[4, 0], [1, 2], [2, 3], [3, 1], [0, 1]]}


def matrix(server, kernel, graphs=GRAPHS):
    return server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})


@pytest.mark.parametrize("framework", [{"name": "core"}, {"name": "wl", "h": 1}], ids=str)
@pytest.mark.parametrize(
    "base",
    [
        *KERNELS,
        *OTHER_KERNELS,
        {"name": "wl", "normalize": True},
        {"name": "wl", "edge_labels": True, "direction": False},
        {"name": "nspd", "similarity": "dot", "rarity": False},
        {"name": "wl", "h": 1, "base": "mdks"},
        {"name": "random-walk", "node_labels": False, "edge_labels": False},
        {"name": "random-walk", "edge_labels": True, "normalize": True},
        {"name": "graph-hopper", "vertex_kernel": "linear"},
        {"name": "graph-hopper", "node_labels": False, "edge_labels": True},
        {"name": "wwl", "node_attributes": False, "edge_weights": False},
        {"name": "wwl", "h": 1, "node_labels": False, "edge_labels": True},
    ],
    ids=str,
)
def test_values_equal_the_reference(server, framework, base):
    if base == "propagation":  # the reference has other codes for refined labels, so other bins
        base = {"name": base, "width": 1e-9, "node_attributes": False}
    reply = matrix(server, framework | {"base": base})
    expected = reference.matrix(reply["kernel"], GRAPHS, GRAPHS)
    np.testing.assert_allclose(reply["values"], expected, 1e-4, 1e-7)
    assert matrix(server, reply["kernel"])["values"] == reply["values"]


def test_wl_over_the_vertex_histogram_is_wl(server):
    plain = matrix(server, "wl")
    assert "base" not in plain["kernel"]
    assert (
        matrix(server, {"name": "wl", "base": {"name": "wl", "h": 0}})["values"] == plain["values"]
    )


@pytest.mark.parametrize(
    "base", ["shortest-path", "nh", "ged-upper", "random-walk", "graph-hopper", "wwl"]
)
def test_distances_follow_from_the_sums(server, base):
    body = {"graphs": GRAPHS, "kernel": {"name": "core", "base": base, "normalize": False}}
    values = np.array(server.post("/v1/matrix", body)["values"])
    distances = server.post("/v1/matrix", body | {"output": "distance"})["values"]
    own = values.diagonal()
    np.testing.assert_allclose(distances, np.sqrt(own[:, None] + own - 2 * values))


def test_explanations_name_the_stage_and_the_graphs_own_vertices(server):
    kernel = {"name": "core", "normalize": False, "base": {"name": "wl", "h": 0}}
    reply = server.post("/v1/compare", {"a": KITE, "b": KITE, "kernel": kernel, "explain": True})
    [level] = reply["levels"]
    assert level["value"] == reply["value"] == 7 + 7 + 3
    innermost = {(each["label"], *each["a"]) for each in level["shared"] if each["core"] == 2}
    assert innermost == {("C", 1), ("N", 2), ("O", 3)}


@pytest.mark.parametrize("name", ["edge-histogram", "graphlet", "pyramid-match", "propagation"])
def test_explanations_and_sparse_vectors_add_up_to_the_value(server, name):
    path = server.load("vectors", GRAPHS)
    for kernel in ({"name": name}, {"name": "core", "base": name}):
        body = {"kernel": kernel | {"normalize": False}}
        values = server.post(f"{path}/matrix", body)["values"]
        exported = server.send("POST", f"{path}/features", body).content
        vectors, _ = load_svmlight_file(io.BytesIO(exported), zero_based=False)
        np.testing.assert_array_equal((vectors @ vectors.T).toarray(), values)
        reply = server.post(f"{path}/compare", body | {"a": "m0", "b": "m1", "explain": True})
        overlaps = [each["overlap"] for level in reply["levels"] for each in level["shared"]]
        assert sum(overlaps) == values[4][5] > 0


@pytest.mark.parametrize("framework", ["core", "wl"])
def test_a_framework_is_not_offered_for_what_it_lacks_over_this_base(server, framework):
    path, kernel = server.load("lacks", GRAPHS), {"name": framework, "base": "random-walk"}
    for route, body in ("compare", {"a": KITE, "b": KITE, "explain": True}), ("features", {}):
        detail = server.problem(422, "POST", f"{path}/{route}", body | {"kernel": kernel})["detail"]
        offered = detail.rpartition(": ")[2].removesuffix(".").split(", ")
        assert detail.startswith(f"{framework} over random-walk has no ")
        assert "shortest-path" in offered and not {framework, "core"} & set(offered)


def test_a_grid_searches_the_depth_and_the_base_keeps_its_fit(server):
    path = server.load("grid", molecules(20, seed=2))
    body = {"kernel": {"name": "wl", "base": "mdks"}, "grid": {"h": [0, 2], "C": [1]}, "folds": 2}
    best = server.post(f"{path}/evaluate", body)["best"]["kernel"]
    alone = server.post(f"{path}/row", {"query": "m0", "kernel": "mdks"})["kernel"]
    assert best["h"] in (0, 2) and best["base"] == alone | {"normalize": False}


def test_the_fit_of_each_base_is_stored(tmp_path):
    kernels = [{"name": "core", "base": {"name": name, "rarity": True}} for name in ("wl", "wl-oa")]
    kernels += [{"name": "core", "base": name} for name in ("mdks", "graph-hopper", "wwl")]
    with Server(tmp_path / "graphkin.db") as server:
        path = server.load("c", molecules(70, seed=2))
        first = [server.post(f"{path}/row", {"query": "m0", "kernel": k}) for k in kernels]
        server.load("c", molecules(1, prefix="later"))
    with Server(server.db) as server:
        again = [server.post(f"{path}/row", {"query": "m0", "kernel": k}) for k in kernels]
    assert [each["fitted"] for each in again] == [{"revision": 1, "graphs": 70}] * 5
    assert [each["values"][:70] for each in again] == [each["values"] for each in first]


def test_a_calibration_can_be_named_within_any_framework(server):
    def row(kernel):
        return server.send("POST", f"{path}/row", {"query": "m0", "kernel": kernel}).json()

    path, base = server.load("named", molecules(12, seed=2)), {"name": "st-mdkv", "h": 2}
    named = base | {"calibration": row(base)["kernel"]["calibration"]["id"]}
    for name in ("core", "wl"):
        given = row({"name": name, "base": named})
        assert given["values"] == row({"name": name, "base": base})["values"]
    for wrong in ({"calibration": "f" * 16}, {"h": 3}):
        assert row({"name": "core", "base": named | wrong})["code"] == "unknown_calibration"


def test_warnings_are_those_of_the_base(server):
    for base, count in ("graphlet", 4), ("wl", 2), ("nspd", 0):
        warnings = matrix(server, {"name": "wl", "base": {"name": "core", "base": base}})[
            "warnings"
        ]
        assert warnings == matrix(server, base)["warnings"]
        assert sum(f"{base} ignores" in each for each in warnings) == count
    server.call("PUT", "/v1/corpora/warned", {"kernel": "core"})
    assert server.post("/v1/corpora/warned/graphs", molecules(2))["warnings"] == []


@pytest.mark.parametrize("base", ["mdks", "pyramid-match", "random-walk", "graph-hopper"])
def test_a_base_refuses_what_it_would_refuse_alone(server, base):
    body = {"a": {"nodes": ["C"] * 8193}, "b": KITE, "kernel": {"name": "core", "base": base}}
    assert base in server.problem(413, "POST", "/v1/compare", body)["detail"]


@pytest.mark.parametrize(
    ("kernel", "code", "pointer"),
    [
        ({"name": "core", "base": "ged"}, "invalid_base", "/base"),
        ({"name": "wl", "base": {"name": "core", "base": "ged"}}, "invalid_base", "/base/base"),
        ({"name": "core", "base": "nothing"}, "unknown_kernel", "/base"),
        ({"name": "core", "base": {"name": "wl", "h": -1}}, "invalid_value", "/base/h"),
        ({"name": "wl", "base": "nh", "direction": False}, "conflicting_keys", "/direction"),
        ({"name": "wl-oa", "base": "nh"}, "unknown_key", "/base"),
    ],
)
def test_a_bad_framework_is_pointed_at(server, kernel, code, pointer):
    problem = server.problem(422, "POST", "/v1/compare", {"a": KITE, "b": KITE, "kernel": kernel})
    assert (problem["code"], problem["pointer"]) == (code, f"/kernel{pointer}")
