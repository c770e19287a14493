"""A private server is this process's alone, and leaves nothing behind however the process ends."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphkin
import pytest
from graphkin import Client, GraphkinError, ServerError, Unreachable

from tests.harness import PROGRAM
from tests.wire import wait_until

# Starts both kinds of server, forks a process that outlives it, and survives an interrupt.
SCRIPT = """
import os, sys, time, graphkin
clients = graphkin.serve(), graphkin.serve(sys.argv[1])
clients[1].corpus("kept").add(["CCO"])
if not os.fork():
    os.setsid(), os.read(int(sys.argv[2]), 1), os._exit(0)
try:
    print(*(client._session.address.pid for client in clients), flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    print(*(client.health()["version"] for client in clients), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def kill(client):
    os.kill(pid := client._session.address.pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_an_interrupt_spares_the_servers_and_the_end_of_python_does_not(scratch, tmp_path, ending):
    fork_waits, fork_may_end = os.pipe()
    command = [sys.executable, "-c", SCRIPT, tmp_path / "kept.db", str(fork_waits)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [fork_waits]}
    with subprocess.Popen(command, **pipes, text=True, start_new_session=True) as python:
        servers = list(map(int, python.stdout.readline().split()))
        os.killpg(python.pid, signal.SIGINT)
        assert python.stdout.readline().split() == [graphkin.__version__] * 2
        assert len(servers) == 2 and list(scratch.glob("*/graphkin.db"))
        if ending == "kill":
            python.kill()
    wait_until(lambda: all(map(has_ended, servers)))
    os.close(fork_waits), os.close(fork_may_end)
    assert not list(scratch.iterdir())
    with graphkin.serve(tmp_path / "kept.db") as client:
        assert client.corpus("kept").info()["graphs"] == 1


def test_it_needs_its_key_and_ignores_another_servers_settings(scratch, monkeypatch):
    theirs = {"HOST": "elsewhere", "DB": "/none", "READ_KEY": "theirs", "API_KEY": "theirs"}
    for name, value in (theirs | {"LOG_LEVEL": "error", "THREADS": "3"}).items():
        monkeypatch.setenv(f"GRAPHKIN_{name}", value)
    with graphkin.serve() as client:
        assert client.url.startswith("http://127.0.0.1:") and client.health()["threads"] == 3
        command_line = Path(f"/proc/{client._session.address.pid}/cmdline").read_text()
        assert "serve" in command_line and client.api_key not in command_line
        with pytest.raises(ServerError, match="401"):
            Client(client.url).corpora()
        assert Client(client.url, client.api_key).corpora() == []
    assert not list(scratch.iterdir())
    with pytest.raises(Unreachable, match="closed"):
        client.health()


def test_it_outlives_the_thread_that_started_it_but_not_its_last_user(tmp_path):
    with ThreadPoolExecutor() as threads:
        corpus = threads.submit(graphkin.serve, tmp_path / "a.db").result().corpus("c")
    with graphkin.serve(tmp_path / "x/../a.db") as again:
        again.corpus("c").add(["C"])
    assert corpus.info()["graphs"] == 1
    pid = corpus._session.address.pid
    del corpus
    assert has_ended(pid)


def test_forks_and_pickles_use_the_same_server(tmp_path):
    with graphkin.serve(tmp_path / "a.db") as client:
        corpus = client.corpus("c")
        corpus.add(["C", "N"], ids="ab")

        def ask(id):
            assert all(corpus.get(id)["id"] == id for _ in range(50))

        fork = multiprocessing.get_context("fork").Process(target=ask, args="a")
        fork.start()
        ask("b")
        fork.join()
        assert fork.exitcode == 0
        saved = pickle.dumps(client)
        assert pickle.loads(saved).url == client.url
    with pickle.loads(saved) as later:
        assert later.corpus("c").ids() == ["a", "b"] and later.api_key != client.api_key


def test_a_killed_server_is_replaced_only_if_nothing_was_lost(scratch, tmp_path):
    with graphkin.serve(tmp_path / "a.db") as kept, graphkin.serve() as temporary:
        for client in (kept, temporary):
            client.corpus("c").add(["C"])
            kill(client)
        assert kept.corpus("c").info()["graphs"] == 1
        with pytest.raises(Unreachable, match="temporary"):
            temporary.corpus("c").add(["N"])
    assert not list(scratch.iterdir())


def test_a_failure_to_start_says_why(server, scratch, monkeypatch):
    with pytest.raises(GraphkinError, match="in use by another graphkin"):
        graphkin.serve(server.db)
    monkeypatch.setenv("TMPDIR", str(scratch / "missing"))
    with pytest.raises(GraphkinError, match="Set TMPDIR"):
        graphkin.serve()
    monkeypatch.setenv("GRAPHKIN_PROGRAM", str(scratch))
    with pytest.raises(GraphkinError, match="no graphkin program"):
        graphkin.serve()


def test_a_temporary_database_goes_on_sigterm_and_excludes_a_named_one(scratch):
    command = [PROGRAM, "serve", "--port=0", "--temporary"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert str(scratch).encode() in process.stderr.readline()
        process.terminate()
    refused = subprocess.run([*command, "--db", scratch / "a.db"], capture_output=True)
    assert (process.returncode, refused.returncode) == (0, 2) and not list(scratch.iterdir())
