"""Writes that overlap: older work never undoes newer."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.graphs import molecules
from tests.wire import wait_until

C = "/v1/corpora/c"
TRAINING = {"kernel": "wl", "grid": {"h": [1], "C": [1]}, "folds": 2}
LINKED = {
    "nodes": [{"id": 0, "label": "C"}, {"id": 1, "label": "O"}],
    "links": [{"source": 0, "target": 1}],
}


@contextlib.contextmanager
def under_way(server, *request):
    """Gives the future reply of a slow request that has started to claim memory."""
    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(server.send, *request)
        while not (reply.done() or server.metric("graphkin_memory_reserved_bytes")):
            pass
        yield reply


@contextlib.contextmanager
def jobs_held_up(server):
    path = server.load("slow", molecules(300, size=80))
    job = server.post(f"{path}/evaluate?async=true", {"kernel": "mdkv", "repeats": 10})
    yield
    server.call("DELETE", f"/v1/jobs/{job['id']}")


def ended(server, job):
    wait_until(lambda: "finished" in server.get(f"/v1/jobs/{job['id']}"))
    return server.get(f"/v1/jobs/{job['id']}")


def slow_upload(query=""):
    path = {"nodes": [1, 2, 3] * 40, "edges": [[i, i + 1] for i in range(119)]}
    return "POST", f"{C}/graphs{query}", [path] * 4000


def test_an_upload_does_not_undo_an_option_that_it_inherited(start_server):
    server = start_server()
    server.call("PUT", C, {})
    with under_way(server, *slow_upload("?edge_label=none")) as upload:
        server.post(f"{C}/graphs?direction=ignore", LINKED)
    assert upload.result().json()["code"] == "settings_changed"
    found = server.get(C)
    assert (found["graphs"], found["direction"], found.get("edge_label")) == (1, "ignore", None)


def test_an_upload_does_not_land_in_a_new_corpus_of_the_same_name(start_server):
    server = start_server()
    server.post(f"{C}/graphs?node_label=none", LINKED)
    with under_way(server, *slow_upload()) as upload:
        server.call("DELETE", C)
        server.call("PUT", C, {})
    assert upload.result().json()["code"] == "corpus_deleted"
    assert server.get(C)["graphs"] == 0


def test_calibrating_does_not_undo_a_later_default_kernel(start_server):
    server = start_server()
    server.call("PUT", C, {"kernel": {"name": "mdkv", "sigma": 3}})
    server.load("c", molecules(30, size=300))
    with under_way(server, "POST", f"{C}/calibrate", {}) as calibration:
        server.call("PUT", C, {"kernel": "wl"})
    assert server.get(C)["kernel"]["name"] == "wl"
    assert calibration.result().json()["code"] == "superseded"


def test_calibrating_does_not_undo_a_later_calibration(start_server):
    server = start_server()
    server.call("PUT", C, {"kernel": "mdkv"})
    server.load("c", molecules(40, size=400))
    with under_way(server, "POST", f"{C}/calibrate", {"kernel": "mdkv"}) as earlier:
        server.load("c", molecules(40, size=4))
        later = server.post(f"{C}/calibrate", {})["kernel"]
    assert earlier.result().json()["code"] == "superseded"
    assert server.post(f"{C}/compare", {"a": "m0", "b": "m1"})["kernel"] == later


@pytest.mark.parametrize("later", [["PUT"], ["PUT", "DELETE"]])
def test_a_queued_training_gives_way_to_later_requests(start_server, later):
    server = start_server()
    model = server.load("c", molecules(12)) + "/models/m"
    with jobs_held_up(server):
        job = server.call("PUT", f"{model}?async=true", TRAINING)
        other = server.call("PUT", f"{model}2?async=true", TRAINING)
        for method in later:
            server.call(method, model, TRAINING | {"seed": 9} if method == "PUT" else None)
        expected = server.send("GET", model).json()
    assert ended(server, job)["error"]["code"] == "superseded"
    assert ended(server, other)["state"] == "succeeded"
    assert server.send("GET", model).json() == expected


def test_a_job_tests_its_conditions_when_it_writes(start_server):
    server = start_server()
    model = server.load("c", molecules(12)) + "/models/m"
    with jobs_held_up(server):
        first, second = (
            server.call("PUT", f"{model}?async=true", TRAINING, headers={"If-None-Match": "*"})
            for _ in range(2)
        )
    assert ended(server, second)["error"]["status"] == 412
    result = server.send("GET", ended(server, first)["result"])
    assert result.headers["ETag"] == server.send("GET", model).headers["ETag"]


def test_a_model_keeps_the_reading_options_that_it_was_trained_with(start_server):
    server = start_server()
    model = server.load("c", molecules(40)) + "/models/m"
    server.call("PUT", model, TRAINING)
    before = server.post(f"{model}/predict", {"queries": [LINKED]})
    server.post(f"{C}/graphs?node_label=degree", LINKED)
    assert server.post(f"{model}/predict", {"queries": [LINKED]}) == before
    assert server.post(f"{model}/predict?node_label=degree", {"queries": [LINKED]}) != before
