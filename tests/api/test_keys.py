"""The keys file, and what a key that has only some corpora can learn of the others."""

import json
import os
import pty
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.test_access import OPERATIONS, PATHS, PUBLIC, bearer, needs_the_write_key
from tests.graphs import molecules
from tests.harness import PROGRAM, Server
from tests.wire import wait_until

ADMIN = "s3cret-of-the-flag"
GRAPHS = [
    {"id": name, "nodes": ["C"] * i + ["ON"[i % 2]], "edges": [[0, i]], "class": "ON"[i % 2]}
    for i, name in enumerate(["ethanol", *"bcdefghijkl"], 1)
]


def secret(name):
    return f"s3cret-0123456789-{name}"


def entry(name, rights="write", corpora=("*",), **changes):
    return {"name": name, "key": secret(name), "rights": rights, "corpora": corpora} | changes


def as_key(name):
    return {"headers": bearer(secret(name))}


def keys_file(folder, *entries):
    (folder / "keys.json").write_text(json.dumps(entries))
    return folder / "keys.json"


def reload(server):
    """Sends SIGHUP, and returns the line that the server logs about it."""

    def lines():
        return re.findall(
            r'^.*"message":"(?:Keys|The old|SIGHUP).*\n', server.log.read_text(), re.M
        )

    before = len(lines())
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: len(lines()) > before)
    return json.loads(lines()[-1])


def status(server, name, path="/v1/kernels", method="GET"):
    return server.send(method, path, **as_key(name)).status_code


def run_job(server, path, **key):
    body = {"kernel": "wl", "graphs": GRAPHS[:2]}
    job = "/v1/jobs/" + server.post(f"{path}/matrix?async=true", body, **key)["id"]
    wait_until(lambda: server.get(job, **key)["state"] == "succeeded")
    return job


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A server with two teams. A request without a key of its own has the API key."""
    folder = tmp_path_factory.mktemp("shared")
    path = keys_file(
        folder,
        entry("red", "write", ["red-*", "Café 1"]),
        entry("red-reader", "read", ["red-*"]),
        entry("blue", "write", ["blue"]),
        entry("auditor", "read", ["blue", "*"]),
        entry("calculator", "read", []),
    )
    flags = ["--keys-file", path, "--api-key", ADMIN, "--log-level", "debug"]
    with Server(folder / "graphkin.db", *flags) as server:
        server.http.headers.update(bearer(ADMIN))
        yield server
    assert "s3cret" not in server.log.read_text()


def ask_every_route(server, key, values):
    """Each reply, in full but for what differs from one request to the next. The routes come from
    the spec, which tests/unit/test_routes.c holds to the route table."""
    replies = {}
    for method, pattern in OPERATIONS:
        content = PATHS[pattern][method.lower()].get("requestBody", {}).get("content", {})
        body = content.get("application/json", {}).get("example")
        path = re.sub(r"{(\w+)}", lambda name: values.get(name[1], "x"), pattern)
        reply = server.send(method, path, body, headers=key | {"X-Request-Id": "same"})
        del reply.headers["date"]
        replies[method, pattern] = reply.status_code, dict(reply.headers), reply.content
    return replies


@pytest.mark.parametrize("name", ["red", "red-reader", "calculator"])
@pytest.mark.parametrize("job_path", ["/v1/corpora/blue", "/v1"])
def test_every_route_answers_the_same_whether_or_not_other_corpora_exist(shared, name, job_path):
    corpus = shared.load("blue", GRAPHS)
    shared.call("PUT", f"{corpus}/models/m", {"kernel": "wl", "grid": {"h": [1]}, "folds": 2})
    job = run_job(shared, job_path, **as_key("blue"))
    values = {"corpus": "blue", "id": "ethanol", "model": "m", "job": job.split("/")[-1]}
    before = shared.get(corpus)
    present = ask_every_route(shared, bearer(secret(name)), values)

    assert shared.get(corpus) == before
    shared.call("DELETE", job)
    shared.call("DELETE", corpus)
    absent = ask_every_route(shared, bearer(secret(name)), values)
    for route, reply in present.items():
        assert reply == absent[route], route
        assert reply[0] == 403 or "{corpus}" not in route[1], route
    shared.problem(404, "GET", corpus)


@pytest.mark.parametrize("name", ["red", "red-reader"])
def test_a_key_has_every_route_but_those_about_the_whole_server(shared, name):
    replies = ask_every_route(shared, bearer(secret(name)), {"corpus": "red-own"})
    shared.send("DELETE", "/v1/corpora/red-own")
    refused = {route for route, reply in replies.items() if reply[0] in (401, 403)}
    writes = {route for route in OPERATIONS if needs_the_write_key(*route)}
    whole_server = {("GET", "/metrics"), ("GET", "/v1/backup")}
    assert refused == whole_server | (writes if name == "red-reader" else set())


def test_a_star_alone_gives_the_whole_server(shared):
    assert status(shared, "auditor", "/metrics") == 200
    assert shared.problem(403, "GET", "/v1/backup", **as_key("auditor"))["code"] == "read_only_key"


def test_which_names_a_key_covers(shared):
    covered = ["Café 1", "red-", "red-*", "red-a", "red-z"]
    others = ["Café", "Café 10", "Red-a", "a", "café 1", "not-red-a", "red", "red_a", "z", "*"]
    for name in covered + others:
        shared.call("PUT", f"/v1/corpora/{name}")
        assert status(shared, "red", f"/v1/corpora/{name}") == (200 if name in covered else 403)
    assert status(shared, "red", "/v1/corpora/%72ed%2Da") == 200
    assert status(shared, "red", "/v1/corpora/red-a%2F..%2Fz") == 404
    assert status(shared, "red", "/v1/corpora/z", "HEAD") == 403

    def listed(name):
        return [each["name"] for each in shared.get("/v1/corpora", **as_key(name))["corpora"]]

    assert listed("red") == covered
    assert listed("calculator") == []
    assert listed("auditor") == sorted(covered + others)
    for name in covered + others:
        shared.call("DELETE", f"/v1/corpora/{name}")


def test_a_calibration_of_another_corpus_is_unknown(shared):
    blue, red = shared.load("blue", molecules(70)), shared.load("red-c", GRAPHS)
    kernel = shared.post(f"{blue}/calibrate", {"kernel": "st-mdkv"})["kernel"]
    kernel["calibration"] = id = kernel["calibration"]["id"]
    body = {"a": GRAPHS[0], "b": GRAPHS[1], "kernel": kernel}
    shared.post(f"{blue}/compare", body)
    shared.problem(404, "GET", f"{red}/calibrations/{id}", **as_key("red"))
    for path in [red, "/v1"]:
        assert shared.send("POST", f"{path}/compare", body, **as_key("red")).is_client_error
    for corpus in [blue, red]:
        shared.call("DELETE", corpus)


def test_who_sees_a_job_even_after_a_restart_and_a_new_secret(start_server, tmp_path):
    teams = [entry(name, "write", ["ours"]) for name in ["one", "two"]]
    flags = ["--keys-file", keys_file(tmp_path, *teams, entry("all", "read"))]
    server = start_server(*flags)
    server.post("/v1/corpora/ours/graphs", GRAPHS, **as_key("one"))
    on_corpus, without = (
        run_job(server, at, **as_key("one")) for at in ["/v1/corpora/ours", "/v1"]
    )
    server.stop()

    keys_file(tmp_path, *teams, entry("all", "read"), teams[0] | {"key": secret("rotated")})
    server = start_server(*flags, db=server.db)
    for name in ["one", "rotated", "all", "two"]:
        seen = [on_corpus] if name == "two" else [without, on_corpus]
        jobs = server.get("/v1/jobs", **as_key(name))["jobs"]
        assert [f"/v1/jobs/{job['id']}" for job in jobs] == seen
        for job in [without, on_corpus]:
            assert status(server, name, f"{job}/result") == (200 if job in seen else 404)


def test_the_log_names_the_key(shared):
    for key, name in [(secret("blue"), "blue"), (ADMIN, "--api-key"), (secret("wrong"), None)]:
        id = f"named-{name}"
        shared.send("GET", "/v1/kernels", headers=bearer(key) | {"X-Request-Id": id})
        wait_until(lambda id=id: id in shared.log.read_text())
        (line,) = (line for line in shared.log.read_text().splitlines() if id in line)
        assert json.loads(line).get("key") == name


def test_sighup_adds_changes_and_revokes_keys(start_server, tmp_path):
    path = keys_file(tmp_path, entry("kept"), entry("revoked"))
    server = start_server("--keys-file", path, "--read-key", secret("flag"))
    names = ["kept", "revoked", "added", "flag"]

    def statuses():
        return [status(server, name, "/v1/corpora/c", "DELETE") for name in names]

    keys_file(tmp_path, entry("kept", corpora=["other"]), entry("added"))
    assert statuses() == [404, 404, 401, 403]
    assert reload(server)["level"] == "info"
    assert statuses() == [403, 401, 404, 403]


def test_revoking_the_last_key_leaves_the_server_closed(start_server, tmp_path):
    server = start_server("--keys-file", keys_file(tmp_path, entry("last")))
    keys_file(tmp_path)
    assert reload(server)["level"] == "warning"
    assert status(server, "last") == 401
    for method, pattern in OPERATIONS:
        if pattern not in PUBLIC:
            server.problem(401, method, re.sub(r"{\w+}", "x", pattern))


def test_requests_go_on_while_keys_are_read_again(start_server, tmp_path):
    server = start_server("--keys-file", keys_file(tmp_path, entry("steady", corpora=["a*"])))
    server.call("PUT", "/v1/corpora/a", **as_key("steady"))
    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(server.get, "/v1/corpora", **as_key("steady")) for _ in range(150)]
        while not asked[-1].done():
            reload(server)
    assert all(len(each.result()["corpora"]) == 1 for each in asked)


def test_sighup_without_a_keys_file_changes_nothing(start_server):
    server = start_server()
    assert "no --keys-file" in reload(server)["message"]
    server.get("/v1/corpora")


def test_a_server_without_a_keys_file_ends_with_its_terminal(tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, "serve", "--port", "0"], cwd=tmp_path, stderr=theirs
    ) as process:
        try:
            os.read(ours, 1)
            process.send_signal(signal.SIGHUP)
            assert process.wait(30) == -signal.SIGHUP
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(start_server, tmp_path, encoding):
    text = json.dumps(
        [entry("zoë", corpora=["café"], key=secret("z"))], indent=2, ensure_ascii=False
    )
    (tmp_path / "keys.json").write_text(text + "\n", encoding, newline="\r\n")
    server = start_server(env={"GRAPHKIN_KEYS_FILE": str(tmp_path / "keys.json")})
    server.call("PUT", "/v1/corpora/café", **as_key("z"))


LEAKED = secret("leaked")
BAD_FILES = [
    (None, "No such file"),
    ("", "not valid JSON"),
    (" \r\n", "not valid JSON"),
    (LEAKED, "not valid JSON, at line 1"),
    ('[\n{"name": "a", "key" "s3cret"}]', "not valid JSON, at line 2"),
    (json.dumps([entry("a"), entry("b")])[:-30], "not valid JSON"),
    (b"\xff\xfe\x00\xdc[\x00", "UTF-16"),
    (" " * (17 << 20), "larger than 16 MiB"),
    ({LEAKED: entry("a")}, "must be a JSON list"),
    ([entry("a"), LEAKED], 'Entry 2 needs a "name"'),
    ([entry("--api-key")], 'Entry 1 needs a "name"'),
    ([entry("a" * 65)], 'Entry 1 needs a "name"'),
    ([entry("a", key="s3cret")], 'needs a "key" of 16 or more'),
    ([entry("a", key=LEAKED + " ")], 'needs a "key"'),
    ([entry("a", LEAKED)], 'needs "rights"'),
    ([entry("a", corpora=None)], 'needs "corpora"'),
    ([entry("a", corpora=LEAKED)], 'needs "corpora"'),
    ([entry("a", corpora=["*", f"*{LEAKED}"])], "a * only at the end"),
    ([entry("a", corpora=[""])], 'needs "corpora"'),
    ([entry("a", corpora=[1])], 'needs "corpora"'),
    ([entry("a") | {LEAKED: 1}], "may have only"),
    ([entry("a"), entry("b", "read", key=secret("a"))], "have the same key"),
    ([entry("a", "read", key=ADMIN)], '"--api-key"'),
    ([entry(LEAKED, key=LEAKED), entry("b", key=LEAKED)], "Entry 1 has a key as its name"),
]


def write_bad_file(path, content):
    path.unlink(missing_ok=True)
    if content is not None:
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def test_a_bad_or_empty_file_stops_the_server_from_starting(tmp_path):
    for content, said in [*BAD_FILES, ([], "holds no key")]:
        write_bad_file(tmp_path / "keys.json", content)
        command = [PROGRAM, "serve", "--port", "0", "--keys-file", "keys.json", "--api-key", ADMIN]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
        assert result.returncode == 2 and said in result.stderr, result.stderr
        assert "--keys-file keys.json" in result.stderr and "s3cret" not in result.stderr
        assert not (tmp_path / "graphkin.db").exists()


def test_a_bad_file_on_sighup_keeps_the_old_keys(start_server, tmp_path):
    path = keys_file(tmp_path, entry("old"))
    server = start_server("--keys-file", path, "--api-key", ADMIN)
    server.http.headers.update(bearer(ADMIN))
    for content, said in BAD_FILES:
        write_bad_file(path, content)
        line = reload(server)
        assert line["level"] == "error" and said in line["message"], line
        assert [status(server, "old"), status(server, "a")] == [200, 401]
    assert server.metric("graphkin_keys_stale") == 1
    keys_file(tmp_path, entry("a"))
    reload(server)
    assert server.metric("graphkin_keys_stale") == 0
    assert "s3cret" not in server.log.read_text()


def test_each_of_many_keys_is_itself(start_server, tmp_path):
    path = keys_file(tmp_path, *(entry(f"k{i}", corpora=[f"c{i}"]) for i in range(10_000)))
    server = start_server("--keys-file", path)
    for i in [0, 1, 4_999, 9_999]:
        assert [status(server, f"k{i}", f"/v1/corpora/c{j}") for j in (i, i + 1)] == [404, 403]
