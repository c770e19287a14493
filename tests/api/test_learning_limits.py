"""Requests to learn that are refused, do not converge, or are cancelled."""

import json
import time

import pytest

from tests.api.learning import learnable
from tests.graphs import molecules


@pytest.fixture(scope="module")
def corpora(server):
    return {classes: server.load(f"of-{classes}", learnable(90, classes)) for classes in (2, 4)}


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
        ({"kernel": []}, "/kernel"),
        ({"kernel": ["wl", {"name": "wl", "h": -1}]}, "/kernel/1/h"),
        ({"kernel": ["wl", "lak"], "grid": {"sigma": 1}}, "/grid/sigma"),
        ({"folds": [["m0"]]}, "/folds"),
        ({"folds": [["m0"], "m1"]}, "/folds/1"),
        ({"folds": [["m0"], ["m1", "m0"]]}, "/folds/1/1"),
        ({"folds": [[f"m{i}" for i in range(20)], []]}, "/folds/1"),
        ({"folds": [["m0"], ["m1"]], "repeats": 2}, "/repeats"),
        ({"groups": "class"}, "/groups"),
        ({"groups": "meta.absent"}, "/groups"),
        ({"groups": "scaffold", "folds": 90}, "/groups"),
        ({"metric": "rmse"}, "/metric"),
        (
            {"task": "regression", "target": "meta.score", "class_weight": "balanced"},
            "/class_weight",
        ),
    ],
)
def test_bad_requests_are_pointed_at(server, corpora, body, pointer):
    assert server.problem(422, "POST", f"{corpora[2]}/evaluate", body)["pointer"] == pointer


def test_a_fit_that_does_not_converge_is_reported_or_refused(start_server):
    server = start_server()
    graphs = [graph | {"class": i % 2} for i, graph in enumerate(molecules(48))]
    corpus = server.load("stubborn", graphs)
    body = {"kernel": {"name": "wl", "h": 0}, "folds": 2, "task": "regression"}

    # The targets are arbitrary and the matrix has rank 4, so a large C has nothing to find.
    reply = server.post(f"{corpus}/evaluate", body | {"grid": {"C": 1e6}})
    (listed,) = (each.split(": ", 1)[1] for each in reply["warnings"] if "converge" in each)
    assert [candidate["C"] for candidate in json.loads(listed)] == [1e6]

    kept = server.call("PUT", f"{corpus}/models/m", body | {"grid": {"C": 1}})
    assert kept["warnings"] == []
    problem = server.problem(422, "PUT", f"{corpus}/models/m", body | {"grid": {"C": 1e6}})
    assert problem["code"] == "fit_not_converged"
    assert server.get(f"{corpus}/models/m") == kept
    server.stop()
    assert all(json.loads(line) for line in server.log.read_text().splitlines())


def test_limits(start_server):
    server = start_server("--max-memory", "64M", "--max-batch", 2)
    corpus = server.load("large", learnable(2500, size=3))
    problem = server.problem(413, "POST", f"{corpus}/evaluate?async=true", {"repeats": 100})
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

    # Random classes, a matrix of rank 4 and this C keep the solver busy for minutes.
    endless = {"kernel": {"name": "wl", "h": 0}, "grid": {"C": 1e6}, "repeats": 100}
    job = server.call("PUT", f"{corpus}/models/m?async=true", endless)
    wait_for(server, job, lambda state: state["state"] == "running")
    time.sleep(0.1)
    server.call("DELETE", f"/v1/jobs/{job['id']}")
    after = server.post(f"{corpus}/evaluate?async=true", body)
    wait_for(server, after, lambda state: state["state"] == "succeeded")
    assert server.get(f"/v1/jobs/{job['id']}")["state"] == "cancelled"
    assert server.get(f"{corpus}/models") == {"models": []}
