"""Every kernel's values, through HTTP, against the plain Python reference."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

from tests.graphs import KERNELS, OTHER_KERNELS, molecules, networks, renumbered
from tests.reference import kernels as reference
from tests.reference.graphs import view
from tests.reference.mapping import md1, md2

ALL_KERNELS = KERNELS + OTHER_KERNELS
CASES = Path(reference.__file__).with_name("awkward-pairs.jsonl").read_text().splitlines()
GRAPHS = molecules(14, seed=1) + [
    {"id": "empty", "nodes": [], "edges": []},
    {"id": "atom", "nodes": ["Xe"], "edges": []},
    {"id": "loop", "nodes": ["C", "C", ""], "edges": [[0, 0], [0, 1], [1, 0]]},
]
VARIANTS = [{}, {"edge_labels": True}, {"normalize": False}, {"h": 1}, {"h": 20}]
VARIANTS += [{"form": "laplacian"}, {"sigma": 7.5}, {"h": 2, "sigma": [2, 5, 30]}, {"seed": 5}]

# One whose histograms are joined, and one whose base scores each stage.
FRAMEWORKS = [{"name": "wl", "h": 2, "base": "shortest-path"}, {"name": "core", "base": "mdks"}]


def parameters_of(server, name):
    [entry] = [k for k in server.get("/v1/kernels")["kernels"] if k["name"] == name]
    return entry["parameters"]


@pytest.mark.parametrize("case", list(map(json.loads, CASES)), ids=lambda case: case["case"])
def test_awkward_pair(server, case):
    assert server.post("/v1/compare", case["request"])["value"] == pytest.approx(
        case["value"], 1e-5
    )


def test_the_registry_lists_every_kernel(server):
    listed = [k["name"] for k in server.get("/v1/kernels")["kernels"]]
    assert sorted(listed) == sorted([*ALL_KERNELS, "ged", "ged-upper"])


@pytest.mark.parametrize("name", ALL_KERNELS)
def test_matrix_equals_the_reference(server, name):
    taken = parameters_of(server, name)
    for variant in VARIANTS:
        body = {"graphs": GRAPHS, "kernel": {"name": name, **variant}}
        if not variant.keys() <= taken.keys():
            assert server.problem(422, "POST", "/v1/matrix", body)["code"] == "unknown_key"
            continue
        if name == "wwl" and isinstance(variant.get("sigma"), list):  # it has one distance
            assert server.problem(422, "POST", "/v1/matrix", body)["pointer"] == "/kernel/sigma"
            continue
        reply = server.post("/v1/matrix", body)
        expected = reference.matrix(reply["kernel"], GRAPHS, GRAPHS)
        np.testing.assert_allclose(reply["values"], expected, 1e-4, 1e-7, err_msg=str(variant))


@pytest.mark.parametrize("name", ALL_KERNELS)
def test_arcs_and_sets_of_edge_labels_equal_the_reference(server, name):
    graphs, taken = networks(10), parameters_of(server, name)
    choices = {"edge_labels": ["native", True, False], "direction": [True, False]}
    choices = {part: values for part, values in choices.items() if part in taken}
    for values in itertools.product(*choices.values()):
        kernel = {"name": name, **dict(zip(choices, values, strict=True))}
        reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
        expected = reference.matrix(reply["kernel"], graphs, graphs)
        np.testing.assert_allclose(reply["values"], expected, 1e-4, 1e-7, err_msg=str(kernel))


@pytest.mark.parametrize("name", KERNELS)
def test_direction_and_edge_labels_count_by_default(server, name):
    def value(a, b):
        return server.post("/v1/compare", {"a": a, "b": b, "kernel": name})["value"]

    steps = {"nodes": ["read", "transform", "write"], "edges": [[0, 1], [1, 2]]}
    backwards = steps | {"edges": [[1, 0], [2, 1]], "directed": True}
    assert value(steps | {"directed": True}, backwards) < 0.99
    assert value(steps, backwards | {"edges": steps["edges"] + backwards["edges"]}) == 1
    propane, propene = (
        {"nodes": ["C"] * 3, "edges": [[0, 1, "single"], [1, 2, bond]]}
        for bond in ("single", "double")
    )
    assert value(propane, propene) < 0.99


@pytest.mark.parametrize("h", [0, 3, 15])
@pytest.mark.parametrize("name", ["mdkv", "st-mdkv"])
def test_vector_distances_are_within_a_hundred_thousandth(server, name, h):
    stranger = {"nodes": ["C", "unseen", "O"], "edges": [[0, 1], [1, 2]]}
    rows = [*GRAPHS, stranger]
    body = {"rows": rows, "columns": GRAPHS, "kernel": {"name": name, "h": h}, "output": "distance"}
    prepare, _ = reference.kernel_function(body["kernel"], GRAPHS, rows)
    levels = [prepare(graph) for graph in rows]
    expected = [[sum(map(md2, a, b)) for b in levels[:-1]] for a in levels]
    np.testing.assert_allclose(server.post("/v1/matrix", body)["values"], expected, 1e-5)


def test_star_distances_are_exact(server):
    reply = server.post("/v1/matrix", {"graphs": GRAPHS, "kernel": "mdks", "output": "distance"})
    assert reply["values"] == [[md1(view(a, {}), view(b, {})) for b in GRAPHS] for a in GRAPHS]


def test_histogram_distance_follows_from_the_values(server):
    body = {"graphs": GRAPHS, "kernel": {"name": "wl", "normalize": False}}
    values = np.array(server.post("/v1/matrix", body)["values"])
    own = values.diagonal()
    distances = server.post("/v1/matrix", body | {"output": "distance"})["values"]
    np.testing.assert_allclose(distances, np.sqrt(own[:, None] + own - 2 * values))


@pytest.mark.parametrize("name", ALL_KERNELS)
def test_renumbering_changes_no_bit(server, name):
    rng = random.Random(3)
    shuffled = [renumbered(graph, rng) for graph in GRAPHS]
    plain = server.post("/v1/matrix", {"graphs": GRAPHS, "kernel": name})
    body = {"rows": shuffled, "columns": GRAPHS, "kernel": plain["kernel"]}
    assert server.post("/v1/matrix", body)["values"] == plain["values"]
    distances = server.post("/v1/matrix", body | {"output": "distance"})["values"]
    assert not np.diagonal(distances).any()


def test_a_pair_has_one_value_on_every_route_thread_count_and_instruction_set(start_server):
    graphs = molecules(150, seed=2) + [graph | {"id": "large"} for graph in molecules(1, size=300)]
    servers = [start_server("--threads", 1, env={"GRAPHKIN_SIMD": "portable"})]
    servers.append(start_server("--threads", 5))
    [path] = {server.load("same", graphs) for server in servers}
    for name in [*ALL_KERNELS, *FRAMEWORKS]:
        first, second = (server.post(f"{path}/matrix", {"kernel": name}) for server in servers)
        assert first == second
        values, server, kernel = np.array(first["values"]), servers[1], first["kernel"]
        assert (values == values.T).all()
        for i in (0, 77, 150):
            for query in (graphs[i]["id"], graphs[i]):
                row = server.post(f"{path}/row", {"query": query, "kernel": name})
                assert row["values"] == first["values"][i]
            pair = {"a": graphs[5], "b": graphs[i], "kernel": kernel}
            assert server.post("/v1/compare", pair)["value"] == values[5, i]
            assert server.post(f"{path}/compare", pair | {"a": "m5"})["value"] == values[5, i]


@pytest.mark.parametrize("kernel", [*OTHER_KERNELS, *FRAMEWORKS], ids=str)
def test_search_pairs_the_map_and_models_follow_the_matrix(server, kernel):
    def ask(route, **body):
        return server.post(f"{path}/{route}", body | {"kernel": kernel})

    graphs = molecules(24, seed=5)
    path, ids = server.load("routes", graphs), [graph["id"] for graph in graphs]
    values = np.array(ask("matrix")["values"])
    hits = ask("search", query=ids[0], k=5)["hits"]
    assert [hit["value"] for hit in hits] == sorted(values[0, 1:], reverse=True)[:5]
    least = np.median(values)
    pairs = {(pair["a"], pair["b"]) for pair in ask("pairs", min_value=least)["pairs"]}
    assert pairs == {(ids[i], ids[j]) for i, j in np.argwhere(np.triu(values >= least, 1))}
    assert np.ptp(ask("embedding")["points"]) > 0

    training = {"kernel": kernel, "grid": {"C": [10]}, "folds": 2}
    server.call("PUT", f"{path}/models/m", training)
    predictions = server.post(f"{path}/models/m/predict", {"queries": graphs})["predictions"]
    machine = SVC(kernel="precomputed", C=10).fit(values, [graph["class"] for graph in graphs])
    assert [each["class"] for each in predictions] == list(machine.predict(values))


def test_hck_is_lak(server):
    lak, hck = (server.post("/v1/matrix", {"graphs": GRAPHS, "kernel": k}) for k in ("lak", "hck"))
    assert lak == hck


def test_few_bits_collide_and_the_seed_chooses_where(server):
    def values(**parameters):
        body = {"graphs": GRAPHS, "kernel": {"name": "nh", **parameters}}
        return np.array(server.post("/v1/matrix", body)["values"])

    assert values(bits=8).sum() > values().sum()
    assert (values(bits=8, seed=1) != values(bits=8, seed=2)).any()


@pytest.mark.parametrize(
    ("kernel", "pointer"),
    [
        ("nope", "/kernel"),
        ({"h": 2}, "/kernel/name"),
        ({"name": "mdkv", "h": 21}, "/kernel/h"),
        ({"name": "nh", "h": 0}, "/kernel/h"),
        ({"name": "nh", "bits": 7}, "/kernel/bits"),
        ({"name": "mdkv", "sigma": 0}, "/kernel/sigma"),
        ({"name": "mdkv", "sigma": [1, 2]}, "/kernel/sigma"),
        ({"name": "mdkv", "h": 1, "sigma": [1, "x"]}, "/kernel/sigma/1"),
        ({"name": "mdkv", "form": "cosine"}, "/kernel/form"),
        ({"name": "wl", "normalize": 1}, "/kernel/normalize"),
        ({"name": "st-mdkv", "calibration": "0" * 16}, "/kernel/calibration"),
    ],
)
def test_a_bad_kernel_is_pointed_at(server, kernel, pointer):
    body = {"a": GRAPHS[0], "b": GRAPHS[1], "kernel": kernel}
    assert server.problem(422, "POST", "/v1/compare", body)["pointer"] == pointer
