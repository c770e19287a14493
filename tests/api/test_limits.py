import contextlib
import gzip
import json
import random
import select
import time

import httpx
import pytest

from tests.harness import Server
from tests.wire import connect, head, logged, post, read_reply, read_to_end, wait_until

GRAPH = {"nodes": ["C", "O"], "edges": [[0, 1]]}
UPLOAD = "/v1/corpora/c/graphs"
LIMIT = 2 << 20


def path_graph(size):
    return {"nodes": ["C"] * size, "edges": [[i, i + 1] for i in range(size - 1)]}


def tangle(seed, size=5000):
    """Hardly any two of its vertices are alike, so an assignment cannot be cut down."""
    pick = random.Random(seed).randrange
    edges = [[pick(size), pick(size)] for _ in range(4 * size)]
    return {"nodes": [pick(30) for _ in range(size)], "edges": edges}


def padded(size):
    return json.dumps(GRAPH).encode().ljust(size, b"\n")


def endless_matrix(server):
    """A request whose reply is far more than a socket holds."""
    corpus = server.load("many", [{"nodes": ["C"] * (1 + i % 9)} for i in range(4000)])
    return post(f"{corpus}/matrix", {"kernel": "wl", "format": "npy"})


def working(server):
    return server.metric("graphkin_http_requests_working")


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    flags = f"""--max-body {LIMIT} --max-graph-bytes 64K --max-vertices 100
        --max-assignment-vertices 20 --max-batch 3 --idle-timeout 1"""
    with Server(tmp_path_factory.mktemp("strict") / "graphkin.db", *flags.split()) as server:
        yield server


@pytest.mark.parametrize("encode", [bytes, gzip.compress, lambda body: [body]])
def test_a_body_may_reach_the_limit_but_not_pass_it(strict, encode):
    assert strict.http.post(UPLOAD, content=encode(padded(LIMIT))).json()["inserted"] == 1
    for size in [LIMIT + 1, 16 * LIMIT]:
        reply = strict.http.post(UPLOAD, content=encode(padded(size)))
        assert reply.status_code == 413
        assert "--max-body" in reply.json()["detail"]


@pytest.mark.parametrize("expect", [[], ["Expect: 100-continue"]])
def test_a_declared_length_is_refused_before_the_body_is_sent(strict, expect):
    with connect(strict, head("POST", UPLOAD, f"Content-Length: {1 << 40}", *expect)) as connection:
        assert read_to_end(connection).startswith(b"HTTP/1.1 413")


def test_a_gzip_bomb_is_refused_before_it_is_written(server):
    def written():
        with open(f"/proc/{server.process.pid}/io") as counts:
            return next(int(line.split()[1]) for line in counts if line.startswith("wchar"))

    before = written()
    bomb = gzip.compress(b" " * (16 << 20)) * 400
    assert server.problem(413, "POST", UPLOAD, bomb)["code"] == "body_too_large"
    assert written() - before < 64 << 20


@pytest.mark.parametrize(
    ("path", "body", "flag"),
    [
        (UPLOAD, lambda n: GRAPH | {"meta": {"a": "x" * (n * 1000 + 65000)}}, "--max-graph-bytes"),
        (UPLOAD, lambda n: path_graph(100 + n), "--max-vertices"),
        (
            "/v1/compare",
            lambda n: {"a": GRAPH, "b": path_graph(20 + n), "kernel": "mdkv"},
            "--max-assignment-vertices",
        ),
        ("/v1/corpora/few/search", lambda n: {"queries": [GRAPH] * (3 + n)}, "--max-batch"),
    ],
)
def test_a_refusal_names_the_limit(strict, path, body, flag):
    strict.load("few", [GRAPH, path_graph(3)])
    strict.post(path, body(0))
    assert flag in strict.problem(413, "POST", path, body(1))["detail"]


@pytest.mark.parametrize("path", [UPLOAD, "/v1/compare"])
def test_deep_nesting_is_refused(server, path):
    body = '{"nodes": ["C"], "meta": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}"
    assert server.send("POST", path, body).status_code in (400, 413)


def test_work_that_cannot_fit_in_memory_is_refused(start_server):
    server = start_server("--max-memory", "16M")
    body = {"a": tangle(1), "b": tangle(2), "kernel": {"name": "mdkv", "sigma": 1}}
    assert "--max-memory" in server.problem(413, "POST", "/v1/compare", body)["detail"]
    assert server.post("/v1/compare", {"a": GRAPH, "b": GRAPH})["distance"] == 0
    assert server.metric("graphkin_memory_reserved_bytes") == 0


def test_many_stalled_uploads_take_bounded_memory_and_hold_up_no_query(start_server):
    server = start_server("--max-memory", "32M")
    stalled = head("POST", UPLOAD, f"Content-Length: {LIMIT}") + padded(1 << 20)
    with contextlib.ExitStack() as stack:
        statuses = []
        while 503 not in statuses and len(statuses) < 30:
            stack.enter_context(connect(server, stalled))
            statuses.append(server.send("POST", UPLOAD, padded(LIMIT)).status_code)
        assert statuses[:6] == [200] * 6 and statuses[-1] == 503
        assert server.post(UPLOAD, GRAPH)["inserted"] == 1
        assert server.post("/v1/compare", {"a": GRAPH, "b": GRAPH})["distance"] == 0
    wait_until(lambda: server.send("POST", UPLOAD, padded(LIMIT)).is_success)


def test_idle_and_slow_clients_are_cut_off_and_steady_ones_are_not(strict):
    with contextlib.ExitStack() as stack:
        starts = [b"", b"GET /healthz HTTP/1.1\r\nX: ", head("POST", UPLOAD, "Content-Length: 999")]
        idle, *slow = [stack.enter_context(connect(strict, start)) for start in starts]
        chunked = head("POST", UPLOAD, "Transfer-Encoding: chunked")
        steady = stack.enter_context(connect(strict, chunked))
        for _ in range(20):
            time.sleep(0.1)
            steady.sendall(b"400\r\n%s\r\n" % padded(0x400))
            for connection in slow:
                with contextlib.suppress(ConnectionError):
                    connection.sendall(b" ")
        assert len(select.select([idle, *slow], [], [], 0)[0]) == 3
        steady.sendall(b"0\r\n\r\n")
        assert json.load(read_reply(steady))["inserted"] == 20


def test_a_client_that_stops_reading_is_cut_off(strict):
    with connect(strict, endless_matrix(strict)) as connection:
        assert read_reply(connection).status == 200
        wait_until(lambda: logged(strict, path="/v1/corpora/many/matrix", status=499))


def test_overload_gets_503_while_health_and_metrics_answer(start_server):
    server = start_server("--max-requests", 1)
    with connect(server, endless_matrix(server)) as hog:
        assert read_reply(hog).status == 200
        for path in ["/v1/corpora", "/readyz"]:
            reply = server.send("GET", path)
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
            assert "--max-requests" in reply.json()["detail"]
        assert server.get("/healthz")["status"] == "ok"
        assert working(server) == 1
    wait_until(lambda: working(server) == 0)
    assert server.get("/readyz")["status"] == "ok"


def test_a_request_that_was_answered_is_no_longer_in_the_way(start_server):
    server = start_server("--max-requests", 1)
    with httpx.Client(base_url=server.url, trust_env=False) as other:
        for client in [server.http, other] * 300:
            assert client.get("/v1/corpora").status_code == 200


def test_idle_connections_cannot_crowd_out_the_rest(start_server):
    server = start_server("--max-connections", 4)
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stack.enter_context(connect(server))
        assert server.problem(503, "GET", "/v1/corpora")["code"] == "too_many_connections"
        for _ in range(100):
            stack.enter_context(connect(server))
        assert server.get("/healthz")["status"] == "ok"
        assert server.metric("graphkin_http_connections") <= 4 + 64
        wait_until(lambda: server.send("GET", "/v1/corpora").status_code == 200, seconds=10)


def test_leaving_stops_one_large_assignment(server):
    body = {"a": tangle(1), "b": tangle(2), "kernel": {"name": "mdkv", "h": 20, "sigma": 1}}
    with connect(server, post("/v1/compare", body)):
        wait_until(lambda: server.metric("graphkin_memory_reserved_bytes") > 32 << 20)
    wait_until(lambda: logged(server, path="/v1/compare", code="cancelled"))
    wait_until(lambda: server.metric("graphkin_memory_reserved_bytes") == 0)


def test_a_stalled_upload_holds_up_neither_queries_nor_writers(server):
    path = server.load("stalled", GRAPH | {"id": "first"})
    body = json.dumps(GRAPH | {"id": "slow"}).encode().ljust(3 << 20, b"\n")
    start = head("POST", f"{path}/graphs", f"Content-Length: {len(body)}")
    with connect(server, start + body[:-1]) as slow:
        server.load("stalled", GRAPH | {"id": "quick"})
        assert server.post(f"{path}/row", {"query": "first"})["ids"] == ["first", "quick"]
        slow.sendall(body[-1:])
        assert read_reply(slow).status == 200
    assert server.post(f"{path}/row", {"query": "first"})["ids"] == ["first", "quick", "slow"]
