"""Clients that half-close or leave, and replies to those that speak HTTP/1.0."""

import json
import resource
import socket

import pytest

from tests.graphs import molecules
from tests.wire import connect, logged, post, read_reply, wait_until

KERNEL = {"name": "mdkv", "h": 10, "sigma": 1}


def in_version(version, request):
    return request.replace(b"HTTP/1.1", f"HTTP/{version}".encode(), 1)


def tree(size, step):
    return {
        "nodes": [v * v // step % 11 for v in range(size)],
        "edges": [[v, v // step] for v in range(1, size)],
    }


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_client_that_half_closes_gets_its_answer(server, version):
    body = {"rows": [tree(700, 2)] * 6, "columns": [tree(700, 3)] * 6, "kernel": KERNEL}
    with connect(server, in_version(version, post("/v1/matrix", body))) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert json.load(read_reply(connection)) == server.post("/v1/matrix", body)


@pytest.mark.parametrize(("version", "half_closes"), [("1.0", False), ("1.1", True)])
def test_a_client_that_leaves_cancels_its_work(start_server, version, half_closes):
    server = start_server()
    body = {"rows": [tree(4000, 2)] * 8, "columns": [tree(4000, 3)] * 8, "kernel": KERNEL}
    with connect(server, in_version(version, post("/v1/matrix", body))) as connection:
        if half_closes:
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(999) == b"HTTP/1.1 100 Continue\r\n\r\n"
    wait_until(lambda: logged(server, path="/v1/matrix", code="cancelled"))


def test_a_reply_over_http_1_0_has_a_length_and_waits_on_disk(start_server):
    server = start_server()
    path = server.load("c", molecules(2000, size=5)) + "/matrix"
    request = in_version("1.0", post(path, {"kernel": "wl", "format": "csv"}))
    whole = server.send("POST", path, {"kernel": "wl", "format": "csv"}).content
    server.reset_peak_memory()
    before = server.memory()
    with connect(server, request) as connection:
        reply = read_reply(connection)
        assert reply.length == len(whole) and reply.read() == whole
    assert server.memory("VmHWM") - before < len(whole) * 0.75

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4 << 20, resource.RLIM_INFINITY))
    with connect(server, request) as connection:
        reply = read_reply(connection)
        assert reply.status == 507 and "HTTP/1.1" in json.load(reply)["detail"]
