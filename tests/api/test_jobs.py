"""Jobs: their results, the queue, cancellation, expiry, and what a crash leaves."""

import math
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.common import eventually
from tests.graphs import molecules
from tests.wire import connect, head, read_reply

ENDLESS = {"kernel": {"name": "mdkv", "h": 10, "sigma": 1}, "format": "npy"}


def submit(server, path, body, **options):
    reply = server.send("POST", f"{path}?async=true", body, **options)
    assert reply.status_code == 202, reply.text
    assert reply.headers["location"] == f"/v1/jobs/{reply.json()['id']}"
    return reply.headers["location"]


def reaches(server, job, state):
    return eventually(lambda: (found := server.get(job))["state"] == state and found)


def files(server):
    return list(server.db.parent.glob(f"{server.db.name}-files/*"))


def occupy(server):
    """Starts a job that would take minutes."""
    rng = random.Random(0)
    graphs = [
        {"nodes": rng.choices(range(8), k=400), "edges": [[v, v // 2] for v in range(400)]}
        for _ in range(20)
    ]
    corpus = server.load("large", [graph | {"id": i} for i, graph in enumerate(graphs)])
    job = submit(server, f"{corpus}/matrix", ENDLESS | {"rows": list(range(20)) * 500})
    reaches(server, job, "running")
    return job


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("matrix", {}),
        ("matrix", {"format": "npy"}),
        ("matrix", {"format": "csv"}),
        ("pairs", {"k": 2}),
    ],
)
def test_the_result_is_the_direct_reply_also_after_a_kill(start_server, route, body):
    server = start_server()
    path = f"{server.load('c', molecules(70))}/{route}"
    direct, job = server.send("POST", path, body), submit(server, path, body)
    ended = reaches(server, job, "succeeded")
    assert (ended["kind"], ended["corpus"], ended["progress"]) == (route, "c", 1)

    server.kill()
    server = start_server(db=server.db)
    assert server.get("/v1/jobs") == {"jobs": [ended]}
    result = server.send("GET", ended["result"])
    assert result.content == direct.content
    for header in ("content-type", "graphkin-kernel"):
        assert result.headers.get(header) == direct.headers.get(header)

    server.call("DELETE", job)
    assert server.problem(404, "GET", job)["code"] == "job_not_found"
    assert not files(server)


def test_a_job_sees_the_corpus_as_it_was_when_sent(start_server):
    server = start_server()
    corpus, blocker = server.load("c", molecules(5)), occupy(server)
    direct, job = server.post(f"{corpus}/matrix", {}), submit(server, f"{corpus}/matrix", {})
    server.call("DELETE", corpus)
    server.call("DELETE", blocker)
    assert server.get(reaches(server, job, "succeeded")["result"]) == direct


def test_progress_and_cancellation(start_server):
    server = start_server()
    running = occupy(server)
    queued = submit(server, "/v1/corpora/large/matrix", ENDLESS)
    seen = eventually(lambda: (found := server.get(running))["progress"] and found, 120)
    assert seen["progress"] < 1
    assert seen["seconds_left"] > 0
    assert server.problem(409, "GET", f"{running}/result")["code"] == "no_result"

    for job in (queued, running):
        assert server.call("DELETE", job)["state"] in ("cancelled", "running")
        reaches(server, job, "cancelled")
        server.problem(409, "GET", f"{job}/result")
    assert not files(server)
    eventually(lambda: server.metric("graphkin_memory_reserved_bytes") == 0)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_unfinished_jobs_say_that_they_failed(start_server, ending):
    server = start_server()
    jobs = [occupy(server), submit(server, "/v1/corpora/large/matrix", ENDLESS)]
    getattr(server, ending)()
    server = start_server(db=server.db)
    failed = [server.get(job) for job in jobs]
    assert {(job["state"], job["error"]["code"]) for job in failed} == {("failed", "interrupted")}
    assert not files(server)
    server.kill()
    server = start_server(db=server.db)
    assert [server.get(job) for job in jobs] == failed


def test_a_lost_result_is_reported(start_server):
    with start_server() as server:
        job = submit(server, "/v1/matrix", {"graphs": molecules(3)})
        reaches(server, job, "succeeded")
    files(server)[0].unlink()
    assert start_server(db=server.db).get(job)["error"]["code"] == "result_lost"


def test_the_queue_is_bounded(start_server):
    server = start_server("--max-jobs", 3)
    blocker, request = occupy(server), ("POST", "/v1/matrix?async=true", {"graphs": molecules(2)})
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: server.send(*request), range(8)))
    assert sorted(reply.status_code for reply in replies) == [202] * 3 + [503] * 5
    assert all("retry-after" in reply.headers for reply in replies if not reply.is_success)
    assert "--max-jobs" in server.problem(503, *request)["detail"]
    assert server.metric("graphkin_jobs_queued") == 3

    server.call("DELETE", blocker)
    eventually(lambda: server.metric("graphkin_jobs_queued") == 0)
    server.call(*request)


def test_results_expire_even_while_another_job_runs(start_server):
    server = start_server("--job-lifetime", 1)
    job = submit(server, "/v1/matrix", {"graphs": molecules(3)})
    occupy(server)
    eventually(lambda: server.send("GET", job).status_code == 404)
    server.problem(404, "GET", f"{job}/result")
    assert len(server.get("/v1/jobs")["jobs"]) == 1


def test_an_expired_result_leaves_the_disk(start_server):
    server = start_server("--job-lifetime", 1)
    submit(server, "/v1/matrix", {"graphs": molecules(3)})
    eventually(lambda: files(server))
    eventually(lambda: not files(server))
    server.stop()
    assert start_server(db=server.db).get("/v1/jobs") == {"jobs": []}


def test_the_read_key_ends_only_its_own_jobs(start_server):
    server = start_server("--api-key", "writer", "--read-key", "reader")
    writer, reader = (
        {"headers": {"Authorization": f"Bearer {key}"}} for key in ("writer", "reader")
    )
    body = {"graphs": molecules(3)}
    server.problem(403, "DELETE", submit(server, "/v1/matrix", body, **writer), **reader)
    server.call("DELETE", submit(server, "/v1/matrix", body, **reader), **reader)


@pytest.mark.parametrize("form", ["npy", "csv"])
def test_a_result_that_cannot_fit_is_refused_at_once(start_server, form):
    server = start_server("--max-results", "1M")
    path = server.load("c", molecules(800, size=5)) + "/matrix?async=true"
    problem = server.problem(413, "POST", path, {"kernel": "wl", "format": form})
    assert "--max-results" in problem["detail"]
    assert server.get("/v1/jobs") == {"jobs": []}


def test_all_results_together_keep_to_their_limit(start_server):
    server = start_server("--max-results", "5M")
    path = server.load("c", molecules(600, size=5)) + "/matrix"
    array = {"kernel": "wl", "format": "npy"}  # 2.9 MB
    first = submit(server, path, array)
    assert server.problem(507, "POST", f"{path}?async=true", array)["code"] == "results_full"
    reaches(server, first, "succeeded")

    server.stop()
    server = start_server("--max-results", "5M", db=server.db)
    text = submit(server, path, array | {"format": "csv"})  # its size shows only as it is written
    assert reaches(server, text, "failed")["error"]["code"] == "results_full"
    assert len(files(server)) == 1
    server.call("DELETE", first)
    reaches(server, submit(server, path, array), "succeeded")


def test_a_result_larger_than_the_disk_is_refused_at_once(start_server):
    server = start_server("--max-results", "1000T")
    side = math.isqrt(shutil.disk_usage(server.db.parent).free // 8) + 1
    body = {"graphs": [0] * side, "kernel": "wl", "format": "npy"}
    path = server.load("c", {"id": 0, "nodes": ["C"]}) + "/matrix?async=true"
    assert server.problem(507, "POST", path, body)["code"] == "disk_full"


def test_a_body_larger_than_the_disk_is_not_waited_for(start_server):
    server = start_server("--max-body", "1000T")
    length = f"Content-Length: {shutil.disk_usage(server.db.parent).total}"
    with connect(server, head("POST", "/v1/corpora/c/graphs", length)) as connection:
        assert read_reply(connection).status == 507
