import gzip
import json
import re
from urllib.parse import quote

import pytest

from tests.wire import connect, head, logged, read_reply, read_to_end, wait_until

GRAPHS = [{"id": f"g{i}", "nodes": ["C", "O", i % 7], "edges": [[0, 1]]} for i in range(6000)]
LINES = "\n".join(map(json.dumps, GRAPHS)).encode()
PACKED = gzip.compress(LINES, mtime=0)
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def corpus(server):
    return server.load("plain", LINES)


@pytest.mark.parametrize("path", ["/v2", "/healthz/x", "/v1/corpora//graphs", "/v1/corpora/"])
def test_an_unknown_path(server, path):
    problem = server.problem(404, "GET", path)
    assert (problem["status"], problem["code"]) == (404, "no_route")


def test_a_wrong_method_is_told_the_right_ones(server):
    reply = server.send("PATCH", "/v1/corpora/c", "{}")
    assert (reply.status_code, reply.json()["code"]) == (405, "method_not_allowed")
    assert set(reply.headers["allow"].split(", ")) == {"GET", "HEAD", "PUT", "DELETE"}


@pytest.mark.parametrize("name", ["a/b", "a%2Fb", "a+b c?#&", "naïve 分子", '"; DROP\r\nX: y'])
def test_a_path_is_split_and_then_decoded_once(server, name):
    server.load("names", {"id": name, "nodes": ["C"]})
    assert server.get(f"/v1/corpora/names/graphs/{quote(name, safe='')}")["id"] == name


@pytest.mark.parametrize("tail", ["%00/graphs/g1", "/graphs/g1%00x", "/graphs/%FF"])
def test_a_bad_escape_deletes_nothing(server, corpus, tail):
    assert server.problem(400, "DELETE", corpus + tail)["code"] == "bad_url"
    assert server.get(corpus)["graphs"] == len(GRAPHS)


def test_query_parameters(server, corpus):
    assert len(server.get(f"{corpus}/graphs?limit=%33&")["graphs"]) == 3
    unknown = server.problem(422, "GET", f"{corpus}/graphs?limt=3")
    assert "limt" in unknown["detail"] and "limit" in unknown["detail"]
    twice = server.problem(422, "GET", f"{corpus}/graphs?limit=3&limit=4")
    assert twice["code"] == "repeated_parameter"


def test_head_sends_no_body_even_for_a_stream(server, corpus):
    for path in ["/healthz", "/missing", f"{corpus}/export"]:
        with connect(server, head("HEAD", path, "Connection: close")) as connection:
            headers, _, body = read_to_end(connection).partition(b"\r\n\r\n")
        assert int(headers.split()[1]) == server.send("GET", path).status_code
        assert body == b""


def test_pipelined_requests_are_answered_in_order(server):
    both = head("GET", "/missing") + head("GET", "/healthz", "Connection: close")
    with connect(server, both) as connection:
        assert re.findall(rb"HTTP/1.1 (\d+)", read_to_end(connection)) == [b"404", b"200"]


@pytest.mark.parametrize(
    ("name", "content", "headers"),
    [
        ("chunked", [LINES[:1], LINES[1:]], {}),
        ("declared", PACKED, GZIP),
        ("undeclared", PACKED, {}),
        ("members", gzip.compress(LINES[:99]) + gzip.compress(b"") + gzip.compress(LINES[99:]), {}),
        ("padded", PACKED + bytes(512), {}),
        ("twice", gzip.compress(PACKED), GZIP),
        ("airy", gzip.compress(b"\n" * (24 << 20) + LINES), {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_is_the_same_however_it_travels(server, corpus, name, content, headers):
    server.http.post(f"/v1/corpora/{name}/graphs", content=content, headers=headers)
    assert server.get(f"/v1/corpora/{name}")["digest"] == server.get(corpus)["digest"]


@pytest.mark.parametrize(
    "content",
    [PACKED[:2], PACKED[:999], PACKED[:-1], PACKED[:-8] + bytes(8), PACKED + b"junk", LINES],
    ids=["magic", "half", "trailer", "checksum", "junk", "plain"],
)
def test_damaged_gzip_stores_nothing(server, content):
    problem = server.problem(400, "POST", "/v1/corpora/damaged/graphs", content, headers=GZIP)
    assert problem["code"] == "bad_gzip"
    server.problem(404, "GET", "/v1/corpora/damaged")


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (["Transfer-Encoding: gzip, chunked"], "bad_framing"),
        (["Transfer-Encoding: chunked", "Content-Length: 5"], "bad_framing"),
        (["Content-Length: 0", "Content-Length: 5"], "bad_framing"),
        (["Content-Length: 5", "Content-Encoding: br"], "unsupported_encoding"),
    ],
)
def test_a_body_that_cannot_be_read_is_not_waited_for(server, headers, code):
    with connect(server, head("POST", "/v1/compare", *headers)) as connection:
        reply = read_reply(connection)
        assert reply.will_close
        # libmicrohttpd 1.0 refuses bad framing itself, in HTML, and an unknown coding with 501.
        if code == "bad_framing" and not reply.getheader("X-Request-Id"):
            assert reply.status in (400, 501)
        else:
            assert (reply.status, json.load(reply)["code"]) == (400, code)


def test_a_malformed_chunk_stores_nothing(server):
    start = head("POST", "/v1/corpora/chunk/graphs", "Transfer-Encoding: chunked")
    with connect(server, start + b'f\r\n{"nodes":["C"]}\r\nzz\r\n') as connection:
        assert read_reply(connection).status == 400
    wait_until(lambda: logged(server, path="/v1/corpora/chunk/graphs"))
    server.problem(404, "GET", "/v1/corpora/chunk")


def test_an_upload_that_is_cut_short_stores_nothing(server):
    start = head("POST", "/v1/corpora/cut/graphs", f"Content-Length: {len(LINES) + 1}")
    connect(server, start + LINES).close()
    wait_until(lambda: logged(server, path="/v1/corpora/cut/graphs", status=499))
    server.problem(404, "GET", "/v1/corpora/cut")


def test_a_request_can_be_found_in_the_log_by_its_id(server):
    def reply_id(given):
        return server.send("GET", "/v1/kernels", headers=given).headers["x-request-id"]

    assert reply_id({"X-Request-Id": "trace-7"}) == "trace-7"
    made = [reply_id({}), reply_id({"X-Request-Id": 'a"b'}), reply_id({"X-Request-Id": "x" * 65})]
    assert len(set(made)) == 3 and all(re.fullmatch("[0-9a-f]{16}", each) for each in made)
    wait_until(lambda: logged(server, request_id=made[2], path="/v1/kernels", status=200))


def test_the_log_stays_json_whatever_is_sent(server):
    with connect(server, b'GET /"\\\x1b\xff HTTP/1.1\r\nHost: localhost\r\n\r\n') as connection:
        assert json.load(read_reply(connection))["code"] == "no_route"
    wait_until(lambda: logged(server, path='/"\\\x1b\ufffd', status=404))


def test_metrics_count_by_route_and_hold_no_names(start_server):
    server = start_server()
    corpus = server.load("private", GRAPHS[:5])
    server.post(f"{corpus}/row", {"query": "g0"})
    for _ in range(3):
        server.problem(404, "GET", f"{corpus}/graphs/private")
    text = server.send("GET", "/metrics").text
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    labels = 'method="GET",route="/v1/corpora/{corpus}/graphs/{id}"'
    assert samples[f'graphkin_http_requests_total{{{labels},status="404"}}'] == "3"
    assert samples[f'graphkin_http_request_duration_seconds_bucket{{{labels},le="+Inf"}}'] == "3"
    assert samples["graphkin_pairs_solved_total"] in ("4", "5")
    assert samples["graphkin_memory_reserved_bytes"] == "0"
    assert 0.5 < int(samples["process_resident_memory_bytes"]) / server.memory() < 2
    assert not any("private" in name for name in samples if "_http_" in name)
