"""Stored models and their predictions."""

import csv
import io
import json
import random
import sqlite3

import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from tests.api.learning import column, learnable, matrix, probabilities
from tests.graphs import molecules


@pytest.fixture(scope="module")
def corpora(server):
    return {classes: server.load(f"of-{classes}", learnable(90, classes)) for classes in (2, 4)}


def test_a_models_scores_are_scikit_learns(server, corpora):
    queries = molecules(20, seed=9, prefix="new")
    for classes, corpus in corpora.items():
        kernel = {"name": "wl", "h": 2, "normalize": False}
        model = server.call("PUT", f"{corpus}/models/m", {"kernel": kernel, "grid": {"C": 3}})
        values = matrix(server, corpus, kernel)
        assert model["best"]["scale"] == pytest.approx(values.diagonal().mean())
        machine = SVC(kernel="precomputed", C=3 / model["best"]["scale"], break_ties=True)
        machine.fit(values, [graph["class"] for graph in learnable(90, classes)])
        rows = matrix(server, corpus, kernel, rows=queries)
        margins = machine.decision_function(rows)
        reply = server.post(f"{corpus}/models/m/predict", {"queries": queries})
        scores = np.array([list(each.values()) for each in column(reply, "scores")])
        assert scores == pytest.approx(
            np.c_[-margins, margins] if classes == 2 else margins, abs=0.01
        )
        assert list(column(reply, "class")) == list(machine.predict(rows))


def test_a_model_outlives_its_graphs_and_the_server(start_server):
    server, graphs = start_server(), learnable(70, 3)
    corpus, asked = server.load("kept", graphs), {"queries": molecules(9, seed=3) + [{"nodes": []}]}
    path = f"{corpus}/models/m"
    model = server.call("PUT", path, {"kernel": "st-mdkv", "grid": {"h": [1, 2]}})
    before = server.post(f"{path}/predict", asked)

    relabeled = server.metric("graphkin_cache_relabeled_total")
    server.post(f"{path}/predict", asked)
    assert server.metric("graphkin_cache_relabeled_total") - relabeled < model["support_graphs"]

    server.load("kept", molecules(100, seed=4))
    server.post(f"{corpus}/calibrate", {"kernel": {"name": "st-mdkv", "h": model["kernel"]["h"]}})
    server.kill()
    server = start_server(db=server.db)
    assert server.post(f"{path}/predict", asked) == before
    assert server.get(path) == model
    assert [each["name"] for each in server.get(f"{corpus}/models")["models"]] == ["m"]

    server.call("PUT", path, {"kernel": "wl"})
    assert server.post(f"{path}/predict", asked)["kernel"]["name"] == "wl"
    server.call("DELETE", path)
    for method, route in (("GET", path), ("DELETE", path), ("POST", f"{path}/predict")):
        assert server.problem(404, method, route)["code"] == "model_not_found"

    server.call("PUT", path, {"kernel": "wl"})
    server.call("DELETE", corpus)
    assert server.get(f"{server.load('kept', graphs)}/models") == {"models": []}


def test_a_damaged_model_says_so(start_server):
    server = start_server()
    path = server.load("hurt", learnable(20)) + "/models/m"
    server.call("PUT", path, {"kernel": "wl"})
    server.stop()
    database = sqlite3.connect(server.db, isolation_level=None)
    database.execute("UPDATE models SET body = substr(body, 1, length(body) - 9)")
    database.close()
    problem = start_server(db=server.db).problem(
        500, "POST", f"{path}/predict", {"queries": ["m1"]}
    )
    assert problem["code"] == "model_damaged"


def test_a_sum_is_found_where_it_pays_and_predicts_as_scikit_learn_does(server):
    """One kernel sees only the labels and the other only the sizes, and the target needs both."""
    rng, graphs = random.Random(1), []
    for i in range(80):
        size, label = rng.randrange(2, 12), rng.choice("ABC")
        graph = {"id": str(i), "nodes": [label] * size, "edges": [[0, 1]], "class": size}
        graphs.append(graph | {"class": size + 6 * "ABC".index(label)})
    kernels = [{"name": "wl", "h": 0}, {"name": "mdkv", "h": 0, "sigma": 4, "form": "laplacian"}]
    corpus, body = server.load("sum", graphs), {"task": "regression", "grid": {"C": 1}}
    best = server.call("PUT", f"{corpus}/models/m", body | {"kernel": kernels})["best"]
    values = sum(matrix(server, corpus, t["kernel"]) / t["scale"] for t in (best, best["plus"]))
    actual = np.array([graph["class"] for graph in graphs])
    machine = SVR(kernel="precomputed").fit(values, (actual - actual.mean()) / actual.std())
    reply = server.post(f"{corpus}/models/m/predict", {})
    assert reply["plus"] == best["plus"]
    expected = machine.predict(values) * actual.std() + actual.mean()
    assert column(reply, "value") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("kernel", [{"name": "wl", "normalize": False}, "mdkv"])
def test_neighbours_are_the_nearest_and_strangers_are_flagged(server, corpora, kernel):
    path, graphs = f"{corpora[2]}/models/near", learnable(90)
    model = server.call("PUT", path, {"kernel": kernel, "grid": {"C": 1}})
    queries = molecules(20, seed=9, prefix="new")
    reply = server.post(f"{path}/predict", {"queries": queries, "neighbours": 4})
    both = queries + graphs
    values = matrix(server, corpora[2], model["kernel"], rows=both, columns=both)
    similarities = (values / np.sqrt(np.outer(values.diagonal(), values.diagonal())))[:20, 20:]
    for found, row in zip(reply["predictions"], similarities, strict=True):
        nearest = found["neighbours"]
        assert [each["similarity"] for each in nearest] == pytest.approx(np.sort(row)[:-5:-1])
        for each in nearest:
            position = int(each["id"][1:])
            assert each["similarity"] == pytest.approx(row[position])
            assert each["class"] == graphs[position]["class"]
        assert found["outside_domain"] == (nearest[0]["similarity"] < model["least_similarity"])
    assert column(reply, "outside_domain").mean() < 0.25
    assert list(probabilities(reply).argmax(1)) == ["ab".index(c) for c in column(reply, "class")]
    strangers = [{"smiles": "[U]"}, {"smiles": "Br[Se]" + "[Si]" * 40}]
    assert all(column(server.post(f"{path}/predict", {"queries": strangers}), "outside_domain"))


def test_a_corpus_or_a_filter_is_predicted_also_as_a_table(server):
    graphs = learnable(400, size=5)
    graphs[0]["id"] = "=1+1"
    for graph in graphs[60:]:
        del graph["class"]
    path = server.load("screened", graphs) + "/models/m"
    server.call("PUT", path, {"kernel": "wl", "grid": {"C": 1}, "folds": 2, "class_weight": "none"})
    whole = server.post(f"{path}/predict", {})
    assert whole == server.post(f"{path}/predict", {"queries": [g["id"] for g in graphs]})
    wanted = {"filter": {"id": {"in": ["=1+1", "m70"]}}}
    some = server.post(f"{path}/predict", wanted)["predictions"]
    assert some == [whole["predictions"][i] for i in (0, 70)]

    text = server.send(
        "POST", f"{path}/predict", wanted | {"format": "csv", "fields": ["class"]}
    ).text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["id"], row["class"]) for row in rows] == [
        ("'=1+1", graphs[0]["class"]),
        ("m70", ""),
    ]
    for row, each in zip(rows, some, strict=True):
        assert row["predicted"] == each["class"]
        assert float(row["probability.b"]) == each["probabilities"]["b"]
        assert row["outside_domain"] == json.dumps(each["outside_domain"])
        assert row["neighbour"].lstrip("'") == each["neighbours"][0]["id"]
    assert server.problem(422, "POST", f"{path}/predict", wanted | {"queries": []})["pointer"]

    written_out = {"queries": [{"smiles": "OCC"}], "format": "csv"}
    [row] = csv.DictReader(io.StringIO(server.send("POST", f"{path}/predict", written_out).text))
    assert row["smiles"] == "CCO"
