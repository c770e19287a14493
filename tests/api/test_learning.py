"""Evaluation and models, against scikit-learn on the same matrix and the same folds."""

import itertools
import json
import random
import sqlite3
import time

import numpy as np
import pytest
from sklearn import metrics
from sklearn.svm import SVC, SVR

from tests.graphs import KERNELS, molecules


def learnable(count, classes=2, seed=0, **options):
    """Molecules whose class and meta.score follow, noisily, from their atoms."""
    rng, graphs = random.Random(seed), molecules(count, seed, **options)
    for graph in graphs:
        score = len(graph["nodes"]) + 3 * graph["nodes"].count("N") + rng.gauss(0, 2)
        graph["meta"]["score"] = round(1000 + 50 * score, 3)
    for rank, graph in enumerate(sorted(graphs, key=lambda graph: graph["meta"]["score"])):
        graph["class"] = "abcde"[rank * classes // count]
    return graphs


@pytest.fixture(scope="module")
def corpora(server):
    return {classes: server.load(f"of-{classes}", learnable(90, classes)) for classes in (2, 4)}


def matrix(server, corpus, kernel, **body):
    return np.array(server.post(f"{corpus}/matrix", {"kernel": kernel, **body})["values"])


def column(reply, key):
    return np.array([entry[key] for entry in reply["predictions"]])


def classify(values, classes, train, test, penalty):
    machine = SVC(kernel="precomputed", C=penalty, break_ties=True)
    machine.fit(values[np.ix_(train, train)], classes[train])
    return machine.predict(values[np.ix_(test, train)])


def cross_predict(values, classes, folds, penalty):
    predicted = classes.copy()
    for fold in set(folds):
        predicted[folds == fold] = classify(values, classes, folds != fold, folds == fold, penalty)
    return predicted


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", KERNELS)
def test_predictions_are_scikit_learns(server, corpora, name, classes):
    reply = server.post(f"{corpora[classes]}/evaluate", {"kernel": name, "grid": {"C": 10}})
    actual, predicted, folds = (column(reply, key) for key in ("class", "predicted", "fold"))
    values = matrix(server, corpora[classes], reply["best"]["kernel"])
    assert list(predicted) == list(cross_predict(values, actual, folds, 10))

    assert reply["accuracy"] == metrics.accuracy_score(actual, predicted)
    assert reply["confusion"] == metrics.confusion_matrix(actual, predicted).tolist()
    balanced = metrics.balanced_accuracy_score(actual, predicted)
    assert reply["balanced_accuracy"] == pytest.approx(balanced)
    by_fold = [np.mean((actual == predicted)[folds == fold]) for fold in range(10)]
    assert [fold["accuracy"] for fold in reply["fold_results"]] == by_fold
    assert reply["std"] == pytest.approx(np.std(by_fold))
    for each in reply["classes"]:
        assert np.ptp(np.bincount(folds[actual == each], minlength=10)) <= 1


@pytest.mark.parametrize("protocol", ["nested", "best-of-grid"])
@pytest.mark.parametrize(
    "name, axes",
    [
        ("wl", {"edge_labels": [False, True], "h": [1, 2], "C": [1, 100, 1000]}),
        ("st-mdkv", {"h": [1, 3], "form": ["gaussian", "laplacian"], "sigma": [4, 9], "C": [5]}),
    ],
)
def test_the_search_chooses_as_documented(server, corpora, name, axes, protocol):
    corpus = corpora[4]
    reply = server.post(f"{corpus}/evaluate", {"kernel": name, "grid": axes, "protocol": protocol})
    actual, folds = column(reply, "class"), column(reply, "fold")
    candidates = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    matrices = [
        matrix(server, corpus, {"name": name} | {k: v for k, v in each.items() if k != "C"})
        for each in candidates
    ]

    def choose(seen, parts):
        hits = [
            sum(
                cross_predict(m[np.ix_(seen, seen)], actual[seen], parts[seen], c["C"])
                == actual[seen]
            )
            for m, c in zip(matrices, candidates, strict=True)
        ]
        return np.argmax(hits)

    nested = protocol == "nested"
    choices = (
        [choose(folds % 5 != b, folds % 5) for b in range(5)]
        if nested
        else [choose(folds >= 0, folds)]
    )
    for result in reply["fold_results"]:
        test, choice = folds == result["fold"], choices[result["fold"] % len(choices)]
        assert result["parameters"].items() >= candidates[choice].items()
        expected = classify(matrices[choice], actual, ~test, test, candidates[choice]["C"])
        assert list(column(reply, "predicted")[test]) == list(expected)
    assert nested or reply["ranking"][0]["accuracy"] == reply["accuracy"]
    assert reply["optimistic"] != nested
    assert any("optimistic" in warning for warning in reply["warnings"]) != nested


def test_nested_is_not_fooled_by_random_classes(server):
    corpus = server.load("noise", molecules(60, seed=5))
    body = {"kernel": {"name": "mdkv", "edge_labels": False}, "repeats": 2, "folds": 5}
    nested = server.post(f"{corpus}/evaluate", body)
    flattered = server.post(f"{corpus}/evaluate", body | {"protocol": "best-of-grid"})
    assert nested["accuracy"] < flattered["accuracy"]
    assert np.sum(nested["confusion"]) == 120


def test_one_seed_gives_one_reply_at_any_thread_count(start_server):
    body = {"kernel": "mdks", "task": "regression", "target": "meta.score", "folds": 3, "seed": 7}
    replies = []
    for threads in (1, 5):
        server = start_server("--threads", threads)
        corpus = server.load("same", learnable(50))
        replies.append(server.post(f"{corpus}/evaluate", body))
    assert replies[0] == replies[1]
    other = server.post(f"{corpus}/evaluate", body | {"seed": 8})
    assert list(column(other, "fold")) != list(column(replies[0], "fold"))


def test_what_the_kernel_fixes_is_not_searched(server, corpora):
    def searched(**body):
        reply = server.post(f"{corpora[2]}/evaluate", {"folds": 2, **body})
        return {key for key, values in reply["grid"].items() if len(values) > 1}, reply["kernel"]

    assert searched()[0] == {"edge_labels", "radius", "distance", "C"}
    assert searched(kernel="mdkv")[0] == {"edge_labels", "h", "form", "sigma_scale", "C"}
    assert searched(kernel={"name": "wl", "h": 2})[0] == {"edge_labels", "C"}
    keys, kernel = searched(kernel={"name": "mdkv", "h": 0, "sigma": 7}, grid={"h": [2, 3]})
    assert (keys, kernel["sigma"]) == ({"h", "C"}, 7)
    _, resolved = searched(kernel="st-mdkv", grid={"h": [1, 2], "sigma_scale": [2, 3]})
    assert searched(kernel=resolved) == ({"C"}, resolved)
    _, weighted = searched(kernel={"name": "wl", "h": 1, "rarity": True})
    assert searched(kernel=weighted, grid={"h": [1, 2]})[0] == {"h", "C"}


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


def test_regression_is_scikit_learns(server, corpora):
    body = {"kernel": "wl-oa", "task": "regression", "target": "meta.score", "grid": {"C": 2}}
    reply = server.post(f"{corpora[2]}/evaluate", body)
    actual, predicted, folds = (column(reply, key) for key in ("value", "predicted", "fold"))
    values = matrix(server, corpora[2], "wl-oa")

    def regress(train, test):
        center, spread = actual[train].mean(), actual[train].std()
        machine = SVR(kernel="precomputed", C=2, epsilon=0.1)
        machine.fit(values[np.ix_(train, train)], (actual[train] - center) / spread)
        return machine.predict(values[np.ix_(test, train)]) * spread + center

    for fold in range(10):
        assert predicted[folds == fold] == pytest.approx(
            regress(folds != fold, folds == fold), abs=1
        )
    assert reply["rmse"] == pytest.approx(metrics.mean_squared_error(actual, predicted) ** 0.5)
    assert reply["mae"] == pytest.approx(metrics.mean_absolute_error(actual, predicted))
    assert reply["r2"] == pytest.approx(metrics.r2_score(actual, predicted))

    server.call("PUT", f"{corpora[2]}/models/score", body)
    kept = server.post(f"{corpora[2]}/models/score/predict", {"queries": list(column(reply, "id"))})
    assert column(kept, "value") == pytest.approx(regress(folds >= 0, folds >= 0), abs=1)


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


def test_awkward_corpora_still_learn(server):
    graphs = learnable(30)
    graphs[0]["class"] = "rare"
    graphs[1] |= {"nodes": [], "edges": []}
    del graphs[2]["class"]
    corpus = server.load("awkward", graphs)
    reply = server.post(f"{corpus}/evaluate", {"kernel": "mdks", "folds": 29})
    assert (reply["graphs"], reply["skipped"], len(reply["warnings"])) == (29, 1, 2)
    assert "m2" not in column(reply, "id")
    reply = server.post(
        f"{corpus}/evaluate", {"kernel": "wl", "filter": {"class": {"in": ["a", "b"]}}}
    )
    assert reply["classes"] == ["a", "b"]

    # All targets but one are equal, so some fits see a constant, and have no support vector.
    corpus = server.load("twins", [{"nodes": ["C"], "class": c} for c in (1, 1, 1, 2)])
    for task, inner in itertools.product(("classification", "regression"), (2, 20)):
        body = {"folds": 2, "inner_folds": inner, "task": task}
        server.call("PUT", f"{corpus}/models/m", body)
        reply = server.send(
            "POST", f"{corpus}/models/m/predict", {"queries": [{"id": "q", "nodes": ["N"]}]}
        )
        assert reply.is_success and "null" not in reply.text


@pytest.mark.parametrize(
    "classes, body, code",
    [
        ("abab", {}, "too_few_graphs"),
        ("aab", {"folds": 2}, "too_few_graphs"),
        ("ab" * 6, {"filter": {"class": "z"}}, "too_few_graphs"),
        ("a" * 12, {}, "one_class"),
        ([None] * 12, {}, "no_classes"),
        ("ab" * 6, {"target": "meta.absent"}, "no_classes"),
        (range(12), {}, "too_many_classes"),
        ("ab" * 6, {"task": "regression"}, "target_not_numeric"),
        ([1e300, 1] * 6, {"task": "regression"}, "target_not_numeric"),
        ([3] * 12, {"task": "regression"}, "constant_target"),
    ],
)
def test_nothing_to_learn_is_refused(server, request, classes, body, code):
    graphs = [{"nodes": ["C"], "class": each} for each in classes]
    corpus = server.load(request.node.callspec.id, graphs)
    assert server.problem(422, "POST", f"{corpus}/evaluate", body)["code"] == code
    assert server.problem(422, "PUT", f"{corpus}/models/m?async=true", body)["code"] == code
    assert server.get(f"{corpus}/models") == {"models": []}


@pytest.mark.parametrize(
    "body, pointer",
    [
        ({"kernel": "wl", "grid": {"sigma": [1]}}, "/grid/sigma"),
        ({"kernel": "mdks", "grid": {"h": [1]}}, "/grid/h"),
        ({"kernel": "nh", "grid": {"h": [1, 0]}}, "/grid/h/1"),
        ({"kernel": {"name": "mdkv", "h": 1, "sigma": [1, 2]}, "grid": {"h": [2]}}, "/grid/h"),
        ({"grid": {"C": []}}, "/grid/C"),
        ({"grid": {"C": [1, 0]}}, "/grid/C/1"),
        ({"kernel": "mdkv", "grid": {"form": ["round"]}}, "/grid/form/0"),
        ({"grid": [1]}, "/grid"),
        ({"folds": 1}, "/folds"),
        ({"protocol": "generous"}, "/protocol"),
        ({"target": "mass"}, "/target"),
    ],
)
def test_bad_requests_are_pointed_at(server, corpora, body, pointer):
    assert server.problem(422, "POST", f"{corpora[2]}/evaluate", body)["pointer"] == pointer


def test_a_fit_that_does_not_converge_is_reported_or_refused(start_server):
    server = start_server()
    corpus = server.load("stubborn", molecules(100))
    body = {"kernel": {"name": "wl", "h": 0}, "folds": 4, "protocol": "best-of-grid"}

    def unconverged(penalties):
        reply = server.post(f"{corpus}/evaluate", body | {"grid": {"C": penalties}})
        lists = [each.split(": ", 1)[1] for each in reply["warnings"] if "converge" in each]
        return [candidate["C"] for text in lists for candidate in json.loads(text)]

    # The classes are random and the matrix has rank 4, so a large C has nothing to find.
    assert unconverged([1]) == []
    assert unconverged([1e6]) == unconverged([1, 1e6]) == [1e6]

    kept = server.call("PUT", f"{corpus}/models/m", body | {"grid": {"C": 1}})
    problem = server.problem(422, "PUT", f"{corpus}/models/m", body | {"grid": {"C": 1e6}})
    assert problem["code"] == "fit_not_converged"
    assert server.get(f"{corpus}/models/m") == kept
    server.stop()
    assert all(json.loads(line) for line in server.log.read_text().splitlines())


def test_limits(start_server):
    server = start_server("--max-memory", "64M", "--max-batch", 2)
    corpus = server.load("large", learnable(2500, size=3))
    problem = server.problem(413, "POST", f"{corpus}/evaluate?async=true")
    assert problem["code"] == "memory_limit" and "2500 graphs" in problem["detail"]
    wide = dict.fromkeys(["sigma", "sigma_scale", "C"], list(range(1, 100)))
    body = {"kernel": "mdkv", "grid": wide}
    assert server.problem(413, "POST", f"{corpus}/evaluate", body)["code"] == "grid_limit"
    server.call("PUT", f"{corpus}/models/m", {"kernel": "wl", "filter": {"meta.mass": {"lt": 20}}})
    problem = server.problem(413, "POST", f"{corpus}/models/m/predict", {"queries": ["m1"] * 3})
    assert problem["code"] == "batch_limit"


def wait_for(server, job, reached):
    for _ in range(6000):
        if reached(state := server.get(f"/v1/jobs/{job['id']}")):
            return state
        time.sleep(0.01)
    raise AssertionError(state)


def test_jobs_give_the_same_reply_and_stop_inside_a_fit(start_server):
    server = start_server()
    corpus = server.load("jobs", molecules(300, seed=2))
    body = {"kernel": "wl", "grid": {"C": [1, 10]}}
    job = server.post(f"{corpus}/evaluate?async=true", body)
    wait_for(server, job, lambda state: state["state"] == "succeeded")
    assert server.get(f"/v1/jobs/{job['id']}/result") == server.post(f"{corpus}/evaluate", body)

    # Random classes, a matrix of rank 4 and this C keep LIBSVM busy for minutes.
    endless = {"kernel": {"name": "wl", "h": 0}, "grid": {"C": 1e6}, "repeats": 100}
    job = server.call("PUT", f"{corpus}/models/m?async=true", endless)
    wait_for(server, job, lambda state: state["state"] == "running")
    time.sleep(0.1)
    server.call("DELETE", f"/v1/jobs/{job['id']}")
    after = server.post(f"{corpus}/evaluate?async=true", body)
    wait_for(server, after, lambda state: state["state"] == "succeeded")
    assert server.get(f"/v1/jobs/{job['id']}")["state"] == "cancelled"
    assert server.get(f"{corpus}/models") == {"models": []}


def test_a_target_reaches_into_lists_and_skips_gaps(server):
    graphs = learnable(24)
    for i, graph in enumerate(graphs):
        graph["meta"] = {"y": [graph["class"] if i % 6 else None, i]}
    corpus = server.load("tasks", graphs)
    asked = {"kernel": "wl", "folds": 2}
    first = server.post(f"{corpus}/evaluate", asked | {"target": "meta.y.0"})
    known = {"filter": {"meta.y.1": {"not_in": [0, 6, 12, 18]}}}
    assert first["skipped"] == 4
    assert first["predictions"] == server.post(f"{corpus}/evaluate", asked | known)["predictions"]
