"""deploy/nginx.conf, run by nginx in front of a real server."""

import gzip
import json
from types import SimpleNamespace

import httpx
import pytest

from tests.deploy.nginx import free_port, running_nginx, shipped_site
from tests.harness import Server
from tests.wire import logged, make_certificate, wait_until

KEY = "behind-nginx"
GRAPHS = [
    {"id": f"a/{i}", "nodes": ["C"] * (1 + i % 9), "meta": {"x": "x" * 2000}} for i in range(999)
]


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    certificate, key, trust = make_certificate(folder)
    port = free_port()
    with (
        Server(folder / "graphkin.db", "--api-key", KEY) as server,
        running_nginx(folder, shipped_site(server, port, certificate, key)),
        httpx.Client(
            base_url=f"https://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {KEY}"},
            verify=trust,
            trust_env=False,
            timeout=60,
        ) as client,
    ):
        client.post("/v1/corpora/c/graphs", json=GRAPHS).raise_for_status()
        yield SimpleNamespace(client=client, server=server)


def test_keys_are_still_needed(front):
    assert front.client.get("/v1/corpora", headers={"Authorization": ""}).status_code == 401


def test_escapes_and_gzip_pass_untouched(front):
    packed = gzip.compress(json.dumps({"nodes": ["N"]}).encode())
    path = "/v1/corpora/other/graphs/x%2F..%2Fy"
    front.client.put(path, content=packed, headers={"Content-Encoding": "gzip"})
    assert front.client.get(path).json()["id"] == "x/../y"


def test_a_stream_and_its_headers_come_through(front):
    path, body = "/v1/corpora/c/matrix", {"kernel": "wl", "format": "csv"}
    reply = front.client.post(path, json=body)
    direct = front.server.send("POST", path, body, headers={"Authorization": f"Bearer {KEY}"})
    assert len(reply.content) > 1 << 20 and reply.content == direct.content
    assert reply.headers["graphkin-kernel"] == direct.headers["graphkin-kernel"]


def test_the_dashboard_and_request_ids(front):
    assert "<html" in front.client.get("/").text
    given = front.client.get("/v1/kernels").headers["x-request-id"]
    assert len(given) == 32  # nginx's, and not the server's own
    wait_until(lambda: logged(front.server, request_id=given))
