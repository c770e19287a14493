"""Past the size where a whole kernel matrix fits, which little memory brings down."""

import io

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC, LinearSVR

from tests.api.learning import column, learnable

COUNT = 1500
FOLDS = [[f"m{i}" for i in range(fold, COUNT, 2)] for fold in range(2)]
REGRESSION = {"task": "regression", "target": "meta.score"}


@pytest.fixture
def cramped(start_server):
    def start(*flags):
        server = start_server("--max-memory", "16M", *flags)
        return server, server.load("c", learnable(COUNT, 3, size=6))

    return start


def test_explicit_features_give_what_scikit_learns_liblinear_does(cramped):
    server, corpus = cramped()
    kernel = {"name": "wl-oa", "h": 1}
    body = {"kernel": kernel, "grid": {"C": 1}, "folds": FOLDS, "protocol": "best-of-grid"}
    lines = server.send("POST", f"{corpus}/features", {"kernel": kernel}).content
    vectors = load_svmlight_file(io.BytesIO(lines))[0].toarray()

    reply = server.post(f"{corpus}/evaluate", body | REGRESSION)
    assert reply["solver"] == "liblinear-explicit"
    assert any("LIBLINEAR" in each for each in reply["warnings"])
    actual = column(reply, "value")

    def regress(train):
        center, spread = actual[train].mean(), actual[train].std()
        machine = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, tol=1e-8)
        machine.fit(vectors[train], (actual[train] - center) / spread)
        return machine.predict(vectors) * spread + center

    near = 0.05 * actual.std()
    assert column(reply, "predicted")[::2] == pytest.approx(regress(np.s_[1::2])[::2], abs=near)
    some = {"queries": FOLDS[0][:50]}
    server.call("PUT", f"{corpus}/models/m", body | REGRESSION)
    kept = column(server.post(f"{corpus}/models/m/predict", some), "value")
    assert kept == pytest.approx(regress(np.s_[:])[:100:2], abs=near / 5)

    top = np.array([graph["class"] == "c" for graph in learnable(COUNT, 3, size=6)])
    server.load("c", [g | {"class": str(g["class"] == "c")} for g in learnable(COUNT, 3, size=6)])
    server.call("PUT", f"{corpus}/models/m", body | {"class_weight": "balanced"})
    machine = LinearSVC(class_weight="balanced", dual=False, tol=1e-8).fit(vectors, top)
    scores = column(server.post(f"{corpus}/models/m/predict", some), "scores")
    expected = machine.decision_function(vectors[:100:2])
    assert [each["True"] for each in scores] == pytest.approx(expected, abs=0.02)


def test_nystrom_features_serve_any_kernel_at_any_thread_count(cramped, server):
    kernel = {"name": "mdkv", "h": 0, "form": "laplacian"}
    body = {"kernel": kernel, "grid": {"C": 1}, "folds": FOLDS, "protocol": "best-of-grid"}
    exact = server.post(server.load("roomy", learnable(COUNT, 3, size=6)) + "/evaluate", body)
    replies = []
    for threads in (1, 3):
        small, corpus = cramped("--threads", threads)
        replies.append(small.post(f"{corpus}/evaluate", body))
    assert replies[0] == replies[1]
    assert (exact["solver"], replies[0]["solver"]) == ("smo", "liblinear-nystrom")
    assert replies[0]["roc_auc"] == pytest.approx(exact["roc_auc"], abs=0.02)

    small.call("PUT", f"{corpus}/models/m", body)
    kept = small.post(f"{corpus}/models/m/predict", {"queries": FOLDS[0][:200]})
    assert np.mean(column(kept, "class") == column(replies[0], "predicted")[:400:2]) > 0.85
