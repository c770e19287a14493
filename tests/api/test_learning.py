"""Evaluation, against scikit-learn on the same matrix and the same folds."""

import itertools
import random

import numpy as np
import pytest
from sklearn import metrics
from sklearn.svm import SVC, SVR

from tests.api.learning import column, learnable, matrix, probabilities
from tests.graphs import KERNELS, molecules


@pytest.fixture(scope="module")
def corpora(server):
    return {classes: server.load(f"of-{classes}", learnable(90, classes)) for classes in (2, 4)}


def classify(values, classes, train, test, penalty, **options):
    machine = SVC(kernel="precomputed", C=penalty, break_ties=True, **options)
    machine.fit(values[np.ix_(train, train)], classes[train])
    return machine.predict(values[np.ix_(test, train)])


def cross_predict(values, classes, folds, penalty, **options):
    predicted = classes.copy()
    for fold in set(folds):
        test = folds == fold
        predicted[test] = classify(values, classes, ~test, test, penalty, **options)
    return predicted


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", KERNELS)
def test_predictions_are_scikit_learns(server, corpora, name, classes):
    body = {"kernel": name, "grid": {"C": 10}, "groups": "none"}
    reply = server.post(f"{corpora[classes]}/evaluate", body)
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


def test_one_seed_gives_one_reply_at_any_thread_count(start_server):
    body = {"task": "regression", "target": "meta.score", "folds": 3, "seed": 7}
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

    assert searched(kernel="nspd")[0] == {"edge_labels", "radius", "distance", "C"}
    assert searched(kernel="mdkv")[0] == {"edge_labels", "h", "form", "sigma_scale", "C"}
    assert searched(kernel={"name": "wl", "h": 2})[0] == {"edge_labels", "C"}
    keys, kernel = searched(kernel={"name": "mdkv", "h": 0, "sigma": 7}, grid={"h": [2, 3]})
    assert (keys, kernel["sigma"]) == ({"h", "C"}, 7)
    _, resolved = searched(kernel="st-mdkv", grid={"h": [1, 2], "sigma_scale": [2, 3]})
    assert searched(kernel=resolved) == ({"C"}, resolved)
    _, weighted = searched(kernel={"name": "wl", "h": 1, "rarity": True})
    assert searched(kernel=weighted, grid={"h": [1, 2]})[0] == {"h", "C"}


def test_the_default_kernels_suit_the_graphs_and_the_grid(server, corpora):
    def names(corpus, **body):
        reply = server.post(f"{corpus}/evaluate", {"folds": 2, "inner_folds": 2, **body})
        return [each["kernel"]["name"] for each in reply["searched"]]

    assert names(corpora[2]) == ["nspd", "wl-oa", "mdkv"]
    assert names(corpora[2], grid={"h": [1, 2], "sigma": 3}) == ["mdkv"]
    graphs = [g | {"node_attributes": [[len(g["edges"])]] * len(g["nodes"])} for g in learnable(20)]
    corpus = server.load("measured", graphs)
    assert names(corpus) == ["nspd", "wl-oa", "mdka"]
    bare = [
        g | {"nodes": [""] * len(g["nodes"]), "edges": [e[:2] for e in g["edges"]]}
        for g in learnable(20)
    ]
    assert names(server.load("bare", bare)) == ["core", "wl-oa", "mdkv"]
    server.call("PUT", corpus, {"kernel": "lak"})
    assert names(corpus) == ["lak"]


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


def test_awkward_corpora_still_learn(server):
    graphs = learnable(30)
    graphs[0]["class"] = "rare"
    graphs[1] |= {"nodes": [], "edges": []}
    del graphs[2]["class"]
    corpus = server.load("awkward", graphs)
    reply = server.post(f"{corpus}/evaluate", {"kernel": "mdks", "folds": 29, "groups": "none"})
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


def test_shuffled_classes_score_at_chance(server):
    """Every graph has a twin of its class, which only a leak could exploit."""
    graphs = molecules(150, seed=5)
    for graph, label in zip(graphs, random.Random(0).sample("ab" * 75, 150), strict=True):
        graph["class"] = label
    corpus = server.load("noise", graphs + [g | {"id": g["id"] + "-twin"} for g in graphs])
    body = {"folds": 5, "repeats": 2, "grid": {"C": [1, 100]}}
    nested = server.post(f"{corpus}/evaluate", body)
    assert nested["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert nested["roc_auc"] == pytest.approx(0.5, abs=0.1)
    assert np.sum(nested["confusion"]) == 600
    assert np.mean(abs(probabilities(nested) - 0.5)) < 0.1
    flattered = server.post(f"{corpus}/evaluate", body | {"protocol": "best-of-grid"})
    assert nested["accuracy"] < flattered["accuracy"]
    leaked = server.post(f"{corpus}/evaluate", {"kernel": "wl", "groups": "none"} | body)
    assert leaked["accuracy"] > 0.75


def test_no_choice_or_prediction_depends_on_its_own_fold(server):
    """With two rounds and with sums, spoiling a fold's targets changes nothing in that fold."""
    graphs = learnable(1500, size=6)
    folds = [[graph["id"] for graph in graphs[i::3]] for i in range(3)]
    body = {"kernel": ["wl", "wl-oa"], "grid": {"h": [0, 1, 2], "C": [0.1, 1]}, "folds": folds}
    body |= {"task": "regression", "target": "meta.score"}
    before = server.post(server.load("honest", graphs) + "/evaluate", body)
    assert {each["graphs"] for each in before["ranking"]} <= {750, 1500}
    assert before["ranking"][0]["graphs"] == 1500
    for graph in graphs[::3]:
        graph["meta"]["score"] = 1000 * len(graph["edges"]) % 7
    after = server.post(server.load("honest", graphs) + "/evaluate", body)
    assert before["fold_results"][0]["parameters"] == after["fold_results"][0]["parameters"]
    assert list(column(before, "predicted")[::3]) == list(column(after, "predicted")[::3])
    assert list(column(before, "predicted")[1::3]) != list(column(after, "predicted")[1::3])


@pytest.mark.parametrize("classes", [2, 4])
def test_ranking_scores_are_scikit_learns(server, corpora, classes):
    reply = server.post(f"{corpora[classes]}/evaluate", {"kernel": "wl-oa", "grid": {"C": 1}})
    actual, found = column(reply, "class"), probabilities(reply)
    assert found.sum(1) == pytest.approx(1)
    assert list(np.array(reply["classes"])[found.argmax(1)]) == list(column(reply, "predicted"))
    for curve, own in zip(reply["curves"], found.T, strict=True):
        members = actual == curve["class"]
        assert curve["roc_auc"] == pytest.approx(metrics.roc_auc_score(members, own))
        precision = metrics.average_precision_score(members, own)
        assert curve["average_precision"] == pytest.approx(precision)
        points = np.c_[metrics.roc_curve(members, own, drop_intermediate=False)[:2]].tolist()
        assert all(each in points for each in curve["roc"])
        assert (curve["roc"][0], curve["roc"][-1]) == ([0, 0], [1, 1])
    counted = [c for c in reply["curves"] if c["class"] == reply.get("positive_class", c["class"])]
    for key in ("roc_auc", "average_precision"):
        assert reply[key] == pytest.approx(np.mean([each[key] for each in counted]))


def test_a_rare_class_is_weighted_and_its_probability_is_calibrated(server):
    graphs = learnable(500, 5)
    for graph in graphs:
        graph["class"] = "active" if graph["class"] == "e" else "inactive"
    corpus, body = server.load("rare", graphs), {"kernel": "wl-oa", "grid": {"C": 1}, "folds": 4}
    reply = server.post(f"{corpus}/evaluate", body)
    said = [reply[key] for key in ("metric", "class_weight", "positive_class")]
    assert said == ["roc_auc", "balanced", "active"]
    actual, folds = column(reply, "class"), column(reply, "fold")
    values = matrix(server, corpus, "wl-oa")
    expected = cross_predict(values, actual, folds, 1, class_weight="balanced")
    assert list(column(reply, "predicted")) == list(expected)

    active = probabilities(reply)[:, 0]
    for part in np.array_split(np.argsort(active), 4):
        assert active[part].mean() == pytest.approx(np.mean(actual[part] == "active"), abs=0.07)
    plain = server.post(f"{corpus}/evaluate", body | {"class_weight": "none"})
    assert list(column(plain, "predicted")) == list(cross_predict(values, actual, folds, 1))


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc", "average_precision", "mae"])
def test_the_metric_decides(server, corpora, metric):
    body = {"kernel": "wl", "metric": metric, "protocol": "best-of-grid", "folds": 3}
    body |= {"task": "regression", "target": "meta.score"} if metric == "mae" else {}
    reply = server.post(f"{corpora[2]}/evaluate", body)
    scores = [each[metric] for each in reply["ranking"]]
    assert scores == sorted(scores, reverse=metric != "mae")
    assert scores[0] == pytest.approx(reply[metric], rel=1e-3)
