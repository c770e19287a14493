"""A kernel that the rest of the server has never heard of: see tests/extension/kernels.c."""

import itertools
from pathlib import Path

import jsonschema
import numpy as np
import openapi_spec_validator
import pytest
from sklearn.svm import SVC

from tests.graphs import molecules
from tests.harness import PROGRAM, Server

EXTENDED = Path(f"{PROGRAM}-extended")
GRAPHS = molecules(70, seed=2)
IDS = [graph["id"] for graph in GRAPHS]
CORPUS = "/v1/corpora/c"

each_kernel = pytest.mark.parametrize(
    ("kernel", "edge_worth"), [("size", 1), ({"name": "size", "edge_worth": 2.5}, 2.5)]
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("extended") / "graphkin.db", program=EXTENDED) as running:
        running.load("c", GRAPHS)
        yield running


def gaps(edge_worth, rows=GRAPHS, columns=GRAPHS):
    def sizes(graphs):
        return np.array([len(each["nodes"]) + edge_worth * len(each["edges"]) for each in graphs])

    return abs(sizes(rows)[:, None] - sizes(columns))


def values(edge_worth, **sides):
    return 1 / (1 + gaps(edge_worth, **sides))


def close(found, expected):
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, 1e-12, 1e-9)


@each_kernel
def test_matrices_rows_and_comparisons(server, kernel, edge_worth):
    def ask(route, **body):
        return server.post(route, body | {"kernel": kernel})

    expected = values(edge_worth)
    assert close(ask(f"{CORPUS}/matrix")["values"], expected)
    assert close(ask(f"{CORPUS}/matrix", output="distance")["values"], gaps(edge_worth))
    assert close(ask("/v1/matrix", rows=GRAPHS[:3], columns=GRAPHS)["values"], expected[:3])
    assert close(ask(f"{CORPUS}/row", query="m5")["values"], expected[5])
    assert close(ask(f"{CORPUS}/compare", a="m5", b=GRAPHS[6])["value"], expected[5, 6])


@each_kernel
def test_search(server, kernel, edge_worth):
    row = values(edge_worth)[5]
    ranked = [i for i in np.argsort(-row, kind="stable") if i != 5]
    active = [i for i in ranked if GRAPHS[i]["class"] == "active"]
    for terms, expected in (
        ({"k": 7}, ranked[:7]),
        ({"k": 7, "filter": {"class": "active"}}, active[:7]),
        ({"k": 70, "min_value": 0.03}, [i for i in ranked if row[i] >= 0.03]),
    ):
        hits = server.post(f"{CORPUS}/search", terms | {"query": "m5", "kernel": kernel})["hits"]
        assert [hit["id"] for hit in hits] == [IDS[i] for i in expected]
        assert close([hit["value"] for hit in hits], row[expected])


@each_kernel
def test_pairs(server, kernel, edge_worth):
    gram = values(edge_worth)
    pairs = server.post(f"{CORPUS}/pairs", {"kernel": kernel, "min_value": 0.21})["pairs"]
    assert {(pair["a"], pair["b"]): pair["value"] for pair in pairs} == pytest.approx(
        {
            (IDS[i], IDS[j]): gram[i, j]
            for i, j in itertools.combinations(range(len(IDS)), 2)
            if gram[i, j] >= 0.21
        }
    )


@each_kernel
def test_the_map_recovers_the_line_of_sizes(server, kernel, edge_worth):
    reply = server.post(
        f"{CORPUS}/embedding", {"kernel": kernel, "landmarks": 10, "method": "scaling"}
    )
    x = np.array(reply["points"])[:, 0]
    assert close(abs(x[:, None] - x), gaps(edge_worth))


# Paths and near-cliques with the same numbers of vertices, so only edges tell the classes apart.
SHAPES = [
    {"id": f"{kind}{i}", "class": kind, "nodes": ["C"] * n, "edges": edges}
    for i, n in enumerate([9, 10, 11] * 4)
    for kind, edges in (
        ("path", [[v, v + 1] for v in range(n - 1)]),
        ("dense", list(itertools.combinations(range(n), 2))[i:]),
    )
]
TRAINING = {"kernel": "size", "grid": {"edge_worth": [0, 3], "C": [10]}, "folds": 3}


def test_a_grid_searches_a_parameter_of_its_own(server):
    reply = server.post(server.load("shapes", SHAPES) + "/evaluate", TRAINING)
    assert reply["best"]["kernel"] == {"name": "size", "edge_worth": 3}
    gram = values(3, rows=SHAPES, columns=SHAPES)
    classes, predicted, folds = (
        np.array([each[key] for each in reply["predictions"]])
        for key in ("class", "predicted", "fold")
    )
    for test in (folds == fold for fold in set(folds)):
        machine = SVC(kernel="precomputed", C=10).fit(gram[np.ix_(~test, ~test)], classes[~test])
        assert list(machine.predict(gram[np.ix_(test, ~test)])) == list(predicted[test])


def test_a_model_and_a_default_kernel_outlast_a_restart(tmp_path):
    default = {"name": "wl", "h": 1, "normalize": False, "base": {"name": "size", "edge_worth": 2}}
    queries = molecules(12, seed=4)
    with Server(tmp_path / "graphkin.db", program=EXTENDED) as server:
        server.call("PUT", CORPUS, {"kernel": default})
        server.load("c", SHAPES)
        server.call("PUT", f"{CORPUS}/models/m", TRAINING)
    with Server(server.db, program=EXTENDED) as server:
        stored = server.post(f"{CORPUS}/matrix", {})
        assert server.metric("graphkin_cache_relabeled_total") == 0
        reply = server.post(f"{CORPUS}/models/m/predict", {"queries": queries})
    assert stored["kernel"] == default
    assert close(stored["values"], 2 * values(2, rows=SHAPES, columns=SHAPES))
    machine = SVC(kernel="precomputed", C=10)
    machine.fit(values(3, rows=SHAPES, columns=SHAPES), [each["class"] for each in SHAPES])
    expected = machine.predict(values(3, rows=queries, columns=SHAPES))
    assert [each["class"] for each in reply["predictions"]] == list(expected)
    assert len(set(expected)) == 2


def test_what_a_kernel_lacks_is_refused(server):
    kernel = "size"
    for route, body, code in (
        ("compare", {"a": "m0", "b": "m1", "explain": True}, "no_explanation"),
        ("features", {}, "no_feature_vectors"),
    ):
        problem = server.problem(422, "POST", f"{CORPUS}/{route}", body | {"kernel": kernel})
        assert (problem["code"], problem["pointer"]) == (code, "/kernel")
        assert kernel in problem["detail"] and "wl" in problem["detail"]


@pytest.mark.parametrize(
    ("kernel", "pointer"),
    [
        ({"name": "size", "edge_worth": 101}, "/kernel/edge_worth"),
        ({"name": "wl", "edge_worth": 1}, "/kernel/edge_worth"),
    ],
)
def test_a_bad_parameter_is_pointed_at(server, kernel, pointer):
    assert server.problem(422, "POST", f"{CORPUS}/matrix", {"kernel": kernel})["pointer"] == pointer


def test_the_registry_and_the_spec_describe_it(server):
    kernels = {each["name"]: each for each in server.get("/v1/kernels")["kernels"]}
    declared = {"type": "number", "minimum": 0, "maximum": 100}
    assert kernels["size"]["parameters"]["edge_worth"].items() >= declared.items()

    spec = server.get("/openapi.json")
    openapi_spec_validator.validate(spec)
    schemas = spec["components"]["schemas"]
    assert "size" in schemas["KernelName"]["enum"]
    assert schemas["KernelObject"]["properties"]["edge_worth"].items() >= declared.items()
    assert schemas["Grid"]["properties"]["edge_worth"]["items"] == declared


def extreme_values(parameter, resolved):
    """The ends of a parameter's range, or one value of each form that it takes."""
    match parameter["type"]:
        case "boolean":
            return [False, True]
        case "choice":
            return parameter["choices"]
        case "integer":
            return [parameter["minimum"], parameter.get("maximum", 2**53)]
        case "number":
            least = parameter["minimum"]
            most = parameter.get("maximum", 1e300)
            return [least, min(least + 0.25, most), most]
        case "sigma":
            return ["auto", 1e-300, 1e300, resolved]
        case "calibration":
            return [resolved, resolved["id"]] if resolved else []
        case "kernel":
            return ["mdks", {"name": "wl", "h": 1}]


def test_the_schema_accepts_every_value_that_any_kernel_accepts(server):
    """The schema has one entry for a name that several kernels may declare differently."""
    spec = server.get("/openapi.json")
    schema = jsonschema.Draft202012Validator(spec | {"$ref": "#/components/schemas/KernelObject"})
    assert not schema.is_valid({"name": "size", "edge_worth": 101})

    path = server.load("schema", GRAPHS[:3])
    for described in server.get("/v1/kernels")["kernels"]:
        resolved = server.post(f"{path}/matrix", {"kernel": described["name"]})["kernel"]
        schema.validate(resolved)
        for name, parameter in described["parameters"].items():
            for value in extreme_values(parameter, resolved.get(name)):
                kernel = {"name": described["name"], name: value}
                server.call("PUT", path, {"kernel": kernel})
                schema.validate(kernel)
