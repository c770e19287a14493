"""curl can tell a part of a reply from the whole, on every way to the server."""

import contextlib
import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.deploy.nginx import free_port, running_nginx, shipped_site
from tests.graphs import molecules
from tests.wire import logged, make_certificate, wait_until

GRAPHS = molecules(300, size=5)
PATH = "/v1/corpora/c/matrix"


@pytest.fixture(
    params=[
        f"{way} {version}" for way in ("direct", "plain", "shipped") for version in ("1.0", "1.1")
    ]
)
def route(request, start_server, tmp_path):
    """A server, and curl(body) to post to it by this way and version of HTTP."""
    way, version = request.param.split()
    server, port, output = start_server("--drain-timeout", 0), free_port(), tmp_path / "reply"
    server.load("c", GRAPHS)
    url, options, site = server.url, [], None
    if way == "plain":
        url = f"http://127.0.0.1:{port}"
        site = f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server.url}; }} }}"
    elif way == "shipped":
        certificate, key, _ = make_certificate(tmp_path)
        url, options = f"https://127.0.0.1:{port}", ["--cacert", certificate, "--no-alpn"]
        site = shipped_site(server, port, certificate, key)

    def curl(body):
        command = ["curl", "-sf", "--noproxy", "*", f"--http{version}", "-o", output, *options]
        return subprocess.Popen([*command, "-d", json.dumps(body), url + PATH])

    with running_nginx(tmp_path, site) if site else contextlib.nullcontext():
        yield SimpleNamespace(server=server, curl=curl, output=output)


def begin_long_reply(route):
    """Returns curl once a few hundred of the reply's 10,000 rows have been computed."""
    rows = [graph["id"] for graph in GRAPHS[:100]] * 100
    kernel = {"name": "mdkv", "h": 10, "sigma": 1}
    curl = route.curl({"kernel": kernel, "rows": rows, "format": "csv"})
    wait_until(lambda: route.server.metric("graphkin_pairs_solved_total") > 300_000, 120)
    return curl


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_cut_reply_is_an_error(route, ending):
    curl = begin_long_reply(route)
    getattr(route.server, ending)()
    assert curl.wait(30) != 0


def test_a_whole_reply_arrives_and_leaving_cancels_one(route):
    body = {"kernel": {"name": "wl"}, "format": "csv"}
    assert route.curl(body).wait(60) == 0
    assert route.output.read_bytes() == route.server.send("POST", PATH, body).content
    assert route.output.stat().st_size > 1 << 20

    curl = begin_long_reply(route)
    curl.kill()
    curl.wait()
    wait_until(lambda: logged(route.server, path=PATH, status=499))
