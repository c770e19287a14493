import os
import re
import select
import signal
import subprocess

import httpx
import pytest

from tests.harness import PROGRAM, ROOT
from tests.wire import connect, head, logged, post, read_reply, wait_until


def run(*arguments, **options):
    return subprocess.run(
        [PROGRAM, *arguments], capture_output=True, text=True, timeout=30, **options
    )


def test_the_version_is_the_one_that_health_reports(server):
    assert run("--version").stdout == f"graphkin {server.get('/healthz')['version']}\n"


def test_the_manual_has_every_flag_and_no_other():
    flags = set(re.findall(r"^  (--[a-z-]+)", run("--help").stdout, re.M))
    manual = (ROOT / "docs/operations.md").read_text()
    assert "--api-key" in flags
    assert flags == set(re.findall(r"^\| `(--[a-z-]+)`", manual, re.M))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--prot 80", 'no flag "--prot"'),
        ("--port", "--port needs a value"),
        ("--api-key --port 0", "--api-key needs a value"),
        ("--api-key=", "--api-key needs a value"),
        ("--port 65536", '--port is a whole number from 0 to 65535, not "65536"'),
        ("--threads=0", "--threads is a whole number from 1"),
        ("--threads -1", "--threads is a whole number from 1"),
        ("--threads 2K", "--threads is a whole number"),
        ("--max-body 4X", "--max-body is a size such as"),
        ("--max-body 99999999999T", "--max-body is a size such as"),
        ("--simd mmx", '"mmx"'),
        ("--log-level loud", "--log-level is debug"),
        ("--tls-cert a.pem", "--tls-key"),
        ("--api-key same --read-key same", "must differ"),
        ("--api-key a --api-key=b", "--api-key is given twice"),
        ("--read-key a --allow-unauthenticated", "--allow-unauthenticated has no effect"),
        ("--api-key a --allowed-hosts a.example", "--allowed-hosts has no effect"),
        ("--allowed-hosts a.example,b.example:80", '"b.example:80"'),
        ("--cors-origins https://a.example/app", "--cors-origins"),
    ],
)
def test_a_bad_flag_is_explained_and_nothing_is_created(tmp_path, flags, said):
    result = run("serve", *flags.split(), cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_bad_variable_is_named(tmp_path):
    result = run("serve", cwd=tmp_path, env={"GRAPHKIN_MAX_JOBS": "many"})
    assert result.returncode == 2
    assert "GRAPHKIN_MAX_JOBS" in result.stderr


def test_a_busy_port_is_explained(server, tmp_path):
    result = run("serve", "--port", server.url.rpartition(":")[2], cwd=tmp_path)
    assert result.returncode == 1
    assert "already in use" in result.stderr and "--port" in result.stderr
    assert not list(tmp_path.iterdir())


def test_flags_win_over_variables_and_sizes_take_units(start_server):
    variables = {"GRAPHKIN_THREADS": "5", "GRAPHKIN_SIMD": "portable", "GRAPHKIN_API_KEY": ""}
    server = start_server("--threads=3", "--max-memory", "300MiB", env=variables)
    assert server.get("/healthz").items() >= {"threads": 3, "simd": "portable"}.items()
    assert server.metric("graphkin_memory_limit_bytes") == 300 << 20


def test_threads_follow_the_affinity(start_server):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert start_server().get("/healthz")["threads"] == 1
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_what_was_begun_and_takes_nothing_new(start_server, stop):
    server = start_server()
    upload = post("/v1/corpora/late/graphs", {"id": "a", "nodes": ["C"]})
    with connect(server, upload[:-5]) as begun:
        server.get("/readyz")
        wait_until(lambda: server.metric("graphkin_http_requests_open") == 2)
        server.process.send_signal(stop)
        wait_until(lambda: logged(server, message="stopping"))
        assert server.problem(503, "GET", "/readyz")["code"] == "shutting_down"
        with pytest.raises(httpx.ConnectError):
            server.send("GET", "/healthz")
        begun.sendall(upload[-5:])
        assert read_reply(begun).status in (200, 201)
    assert server.process.wait(30) == 0
    assert start_server(db=server.db).get("/v1/corpora/late/graphs/a")["nodes"] == ["C"]


def test_stopping_waits_no_longer_than_the_drain_timeout(start_server):
    server = start_server("--drain-timeout", 0)
    with connect(server, head("POST", "/v1/corpora/c/graphs", "Content-Length: 9")):
        wait_until(lambda: server.metric("graphkin_http_requests_open") == 2)
        server.process.terminate()
        assert server.process.wait(20) == 0


def test_stopping_does_not_wait_for_start_up(tmp_path):
    """Reading the certificate from a pipe that stays silent stands for loading a large database."""
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    command = [PROGRAM, "serve", "--port", "0", "--tls-cert", pipe, "--tls-key", pipe]
    with subprocess.Popen(command, cwd=tmp_path) as process, pipe.open("w"):
        process.terminate()
        assert process.wait(20) == 0


def test_stopping_does_not_wait_for_a_thread_that_is_stuck(start_server, tmp_path):
    """Opening a result that has become a pipe blocks for ever, and cannot be cancelled."""
    server = start_server("--drain-timeout", 0)
    corpus = server.load("c", {"id": "a", "nodes": ["C"]})
    job = server.post(f"{corpus}/matrix?async=true", {})["id"]
    wait_until(lambda: server.get(f"/v1/jobs/{job}")["state"] == "succeeded")
    result = tmp_path / f"{server.db.name}-files" / job
    result.unlink()
    os.mkfifo(result)
    with connect(server, head("GET", f"/v1/jobs/{job}/result")) as stuck:
        assert not select.select([stuck], [], [], 0.5)[0]
        server.process.terminate()
        assert server.process.wait(20) == 0
    assert start_server(db=server.db).get(corpus)["graphs"] == 1
