"""A request is carried out as it was sent, or refused."""

import gzip
import json

import pytest

from tests.wire import connect, head, read_reply

GRAPH = {"id": "a", "nodes": ["C"]}


@pytest.fixture
def corpus(server):
    return server.load("kept", GRAPH)


@pytest.mark.parametrize("method", ["DELETE", "GET"])
@pytest.mark.parametrize(
    "content",
    [b'{"ids": ["b"]}', b"[]", b"{}{}", b"{}\0", gzip.compress(b"1" * 999), [b" " * 999, b"1"]],
    ids=["ids", "list", "twice", "nul", "gzip", "chunked"],
)
def test_a_body_is_refused_where_none_is_taken(server, corpus, method, content):
    reply = server.http.request(method, corpus, content=content)
    assert (reply.status_code, reply.json()["code"]) == (422, "unexpected_body")
    assert server.get(corpus)["graphs"] == 1


@pytest.mark.parametrize("content", [b"", b"{}", b"{ }\n", b"null", gzip.compress(b"{}", mtime=0)])
def test_a_body_that_says_nothing_is_no_body(server, corpus, content):
    assert server.call("GET", corpus, content)["graphs"] == 1
    assert server.call("DELETE", corpus, content)["deleted"]


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (["Content-Range: bytes 0-16/99"], "unsupported_header"),
        (["content-md5: 1B2M2Y8AsgTpgAmY7PhCfg=="], "unsupported_header"),
        (["Content-Digest: sha-256=:AA==:"], "unsupported_header"),
        (["X-HTTP-Method-Override: DELETE"], "unsupported_header"),
        (["If-Unmodified-Since: Sat, 29 Oct 1994 19:43:31 GMT"], "unsupported_header"),
        (["Idempotency-Key: 1"], "unsupported_header"),
        (["Expect: 200-ok"], "unsupported_header"),
        (["Authorization: Bearer a", "authorization: Bearer b"], "repeated_header"),
        (["Content-Encoding: identity", "Content-Encoding: br"], "repeated_header"),
        (["If-Match: *", 'If-Match: "b"'], "repeated_header"),
        (["Content-Type: application/json; charset=ISO-8859-1"], "unsupported_charset"),
    ],
)
def test_a_header_that_cannot_be_honoured_is_refused(server, headers, code):
    body = '{"nodes": ["é"]}'.encode()
    start = head("POST", "/v1/corpora/refused/graphs", f"Content-Length: {len(body)}", *headers)
    with connect(server, start + body) as connection:
        reply = read_reply(connection)
        assert (reply.status, json.load(reply)["code"]) == (400, code)
    server.problem(404, "GET", "/v1/corpora/refused")


def test_two_hosts_are_refused(server):
    with connect(server, head("GET", "/v1/corpora", "Host: other.example")) as connection:
        assert read_reply(connection).status == 400


@pytest.mark.parametrize(
    ("headers", "label"),
    [
        ({"Content-Type": "text/plain; charset=ISO-8859-1"}, "C"),
        ({"Content-Type": 'application/json; charset="UTF-8"'}, "é"),
        ({"Expect": "100-continue", "X-HTTP-Method-Override": "PUT", "Idempotency-Key": "1"}, "C"),
        ({"If-Modified-Since": "Sat, 29 Oct 1994 19:43:31 GMT", "Range": "bytes=0-"}, "C"),
    ],
)
def test_a_header_that_changes_nothing_passes(server, corpus, headers, label):
    body = f'{{"nodes": ["{label}"]}}'
    assert server.call("PUT", f"{corpus}/graphs/a", body, headers=headers)["nodes"] == [label]


@pytest.mark.parametrize(
    ("name", "value", "untagged", "tagged"),
    [
        ("If-Match", "*", 200, 200),
        ("If-Match", '"x"', 412, 412),
        ("If-Match", '"x", TAG', 412, 200),
        ("If-Match", "W/TAG", 412, 412),
        ("If-None-Match", '"x"', 200, 200),
        ("If-None-Match", "W/TAG", 200, 304),
        ("If-None-Match", "*", 412, 304),
    ],
)
def test_conditions_hold_with_and_without_a_tag(server, name, value, untagged, tagged):
    headers = {name: value.replace("TAG", server.send("GET", "/").headers["etag"])}
    assert server.send("GET", "/v1/kernels", headers=headers).status_code == untagged
    assert server.send("GET", "/", headers=headers).status_code == tagged


def test_pages_from_elsewhere_can_use_conditions(start_server):
    origin = {"Origin": "https://a.example"}
    server = start_server("--cors-origins", origin["Origin"])
    asked = server.send("OPTIONS", "/", headers=origin | {"Access-Control-Request-Method": "PUT"})
    assert {"If-Match", "If-None-Match"} < set(
        asked.headers["access-control-allow-headers"].split(", ")
    )
    assert (
        "ETag" in server.send("GET", "/", headers=origin).headers["access-control-expose-headers"]
    )


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("http://localhost/v1/corpora/kept/graphs?limit=1", 200),
        ("HTTP://127.0.0.1:80", 200),
        ("http://localhost/v1/corpora/kept/graphs?limt=1", 422),
        ("http://other.example/v1/corpora", 403),
        ("http://localhost:1@other.example/v1/corpora", 404),
    ],
)
def test_a_target_may_be_a_whole_url(server, corpus, target, status):
    with connect(server, head("GET", target)) as connection:
        assert read_reply(connection).status == status
