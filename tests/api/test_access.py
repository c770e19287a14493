import json
import re
import subprocess

import httpx
import pytest

from tests.harness import PROGRAM, ROOT, Server
from tests.wire import make_certificate

WRITE_KEY, READ_KEY = "write-4f1c9a", "read-77d0be"
FRIEND, STRANGER = "https://app.example", "https://elsewhere.example"
GRAPH = {"id": "a", "nodes": ["C"]}

PUBLIC = {"/", "/dashboard/{file}", "/healthz", "/readyz", "/openapi.json"}
PATHS = json.loads((ROOT / "server/api/openapi.json").read_text())["paths"]
OPERATIONS = [
    (method.upper(), path) for path in PATHS for method in PATHS[path] if method != "parameters"
]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def needs_the_write_key(method, path):
    if path.startswith("/v1/jobs"):
        return False
    posted = method == "POST" and ("/graphs" in path or path.endswith(("/calibrate", "/evaluate")))
    return posted or method in ("PUT", "PATCH", "DELETE") or path == "/v1/backup"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    flags = ["--read-key", READ_KEY, "--cors-origins", f"http://other.example:3000, {FRIEND}"]
    variables = {"GRAPHKIN_API_KEY": WRITE_KEY, "GRAPHKIN_LOG_LEVEL": "debug"}
    with Server(tmp_path_factory.mktemp("locked") / "graphkin.db", *flags, env=variables) as server:
        yield server
    assert WRITE_KEY not in server.log.read_text() and READ_KEY not in server.log.read_text()


def test_what_each_key_may_do(locked):
    assert len(OPERATIONS) > 30
    for method, pattern in OPERATIONS:
        path = re.sub(r"{\w+}", "x", pattern)
        statuses = [
            locked.send(method, path, headers=headers).status_code
            for headers in [{}, bearer(READ_KEY), bearer(WRITE_KEY)]
        ]
        expected = [
            None if pattern in PUBLIC else 401,
            403 if needs_the_write_key(method, pattern) else None,
            None,
        ]
        assert [s if s in (401, 403) else None for s in statuses] == expected, (method, path)


@pytest.mark.parametrize(
    "header",
    [f"Bearer {WRITE_KEY[:-1]}", f"Bearer {WRITE_KEY * 2}", "Bearer", f"Basic {WRITE_KEY}"],
)
def test_nearly_the_key_is_not_the_key(locked, header):
    reply = locked.send("GET", "/v1/corpora", headers={"Authorization": header})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    assert WRITE_KEY[:-1] not in reply.text


def test_a_key_in_the_url_is_neither_taken_nor_logged(locked):
    locked.problem(401, "GET", f"/v1/corpora?key={WRITE_KEY}")


def test_a_large_upload_without_the_key_still_hears_why(locked):
    problem = locked.problem(401, "POST", "/v1/corpora/c/graphs", b" " * (32 << 20))
    assert problem["code"] == "missing_key"


def test_a_read_key_alone_makes_a_server_read_only(start_server):
    server = start_server("--read-key", READ_KEY)
    server.get("/v1/corpora", headers={"Authorization": f"bearer {READ_KEY}"})
    server.problem(401, "PUT", "/v1/corpora/c")
    server.problem(403, "PUT", "/v1/corpora/c", headers=bearer(READ_KEY))


def test_listening_widely_without_a_key_must_be_asked_for(tmp_path):
    command = [PROGRAM, "serve", "--host", "0.0.0.0", "--port", "0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert result.returncode == 2
    assert "--api-key" in result.stderr and "--allow-unauthenticated" in result.stderr
    with Server(tmp_path / "open.db", *command[2:4], "--allow-unauthenticated") as server:
        local = server.url.replace("0.0.0.0", "127.0.0.1")
        assert server.send("GET", f"{local}/v1/corpora").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": STRANGER},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8080"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_without_a_key_other_sites_can_neither_read_nor_write(server, headers):
    server.problem(403, "GET", "/v1/corpora", headers=headers)
    server.problem(403, "POST", "/v1/corpora/planted/graphs", GRAPH, headers=headers)
    server.problem(404, "GET", "/v1/corpora/planted")


def test_without_a_key_our_own_pages_can(start_server):
    server = start_server("--allowed-hosts", "graphs.example", "--cors-origins", FRIEND)
    for host in ["localhost:8080", "[::1]:8080", "127.0.0.1", "Graphs.Example:8443"]:
        server.post(
            "/v1/corpora/c/graphs", GRAPH, headers={"Host": host, "Origin": f"https://{host}"}
        )
    server.post("/v1/corpora/c/graphs", GRAPH, headers={"Origin": FRIEND})
    assert server.get("/v1/corpora/c")["graphs"] == 1


def test_a_listed_origin_can_read_replies_and_errors(locked):
    asking = {"Origin": FRIEND, "Access-Control-Request-Method": "DELETE"}
    preflight = locked.send("OPTIONS", "/v1/corpora/c", headers=asking)
    assert preflight.status_code == 204
    allowed = preflight.headers["access-control-allow-methods"].split(", ")
    assert {method for method, _ in OPERATIONS} <= set(allowed)
    assert "Authorization" in preflight.headers["access-control-allow-headers"]
    refused = locked.send("GET", "/v1/corpora", headers={"Origin": FRIEND})
    served = locked.send("GET", "/v1/corpora", headers={"Origin": FRIEND} | bearer(READ_KEY))
    for reply in [preflight, refused, served]:
        assert reply.headers["access-control-allow-origin"] == FRIEND
        assert "Graphkin-Kernel" in reply.headers["access-control-expose-headers"]
        assert reply.headers["vary"] == "Origin"


@pytest.mark.parametrize("origin", [STRANGER, FRIEND + ".elsewhere.example", FRIEND[:-1]])
def test_another_origin_cannot(locked, origin):
    asking = {"Origin": origin, "Access-Control-Request-Method": "GET"}
    preflight = locked.send("OPTIONS", "/v1/corpora", headers=asking)
    served = locked.send("GET", "/v1/corpora", headers={"Origin": origin} | bearer(READ_KEY))
    assert preflight.status_code == 403
    assert not any("access-control-allow-origin" in each.headers for each in [preflight, served])


def test_tls(start_server, tmp_path):
    certificate, key, trust = make_certificate(tmp_path)
    server = start_server("--tls-cert", certificate, "--tls-key", key, "--max-body", "1M")
    with httpx.Client(base_url=server.url, verify=trust, trust_env=False) as client:
        assert client.post("/v1/corpora/c/graphs", json=GRAPH).json()["ids"] == ["a"]
        assert client.post("/v1/corpora/c/graphs", content=bytes(16 << 20)).status_code == 413
    with pytest.raises(httpx.TransportError):
        server.send("GET", server.url.replace("https", "http") + "/healthz")
    with pytest.raises(AssertionError, match="--tls-key must be"):
        start_server("--tls-cert", certificate, "--tls-key", certificate)
