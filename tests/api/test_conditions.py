"""ETags, If-Match and If-None-Match (RFC 9110, 13.1)."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.graphs import molecules

C = "/v1/corpora/c"
GRAPHS = molecules(12, size=5)
TRAINING = {"kernel": "wl", "grid": {"h": [1], "C": [1]}, "folds": 2}

# Each write, and the resource that its conditions are about.
WRITES = [
    ("PUT", C, {"kernel": "wl"}, C),
    ("DELETE", C, None, C),
    ("POST", f"{C}/graphs", {"nodes": ["S"]}, C),
    ("POST", f"{C}/calibrate", {}, C),
    ("PUT", f"{C}/graphs/m0", {"nodes": ["S"]}, f"{C}/graphs/m0"),
    ("DELETE", f"{C}/graphs/m0", None, f"{C}/graphs/m0"),
    ("PUT", f"{C}/models/m", TRAINING, f"{C}/models/m"),
    ("DELETE", f"{C}/models/m", None, f"{C}/models/m"),
]
RESOURCES = [C, f"{C}/graphs/m0", f"{C}/models/m"]


def recreate(server):
    server.send("DELETE", C)
    server.load("c", GRAPHS)
    server.call("PUT", f"{C}/models/m", TRAINING)


def tag_of(server, path):
    return server.send("GET", path).headers.get("ETag")


@pytest.mark.parametrize(("method", "path", "body", "target"), WRITES)
def test_a_write_happens_only_if_its_conditions_hold(server, method, path, body, target):
    recreate(server)
    tag, before = tag_of(server, target), [tag_of(server, each) for each in RESOURCES]
    for headers in (
        {"If-Match": '"nope"'},
        {"If-Match": f"W/{tag}"},
        {"If-None-Match": "*"},
        {"If-None-Match": f'"a,b", W/{tag}'},
        {"If-Match": tag, "If-None-Match": tag},
    ):
        problem = server.problem(412, method, path, body, headers=headers)
        assert problem["code"] == "precondition_failed"
    for malformed in (tag.strip('"'), f"*, {tag}", f"{tag} {tag}", tag[:-1]):
        server.problem(400, method, path, body, headers={"If-None-Match": malformed})
    assert [tag_of(server, each) for each in RESOURCES] == before

    headers = {"If-Match": f'"a,b" ,, {tag}', "If-None-Match": '"other"'}
    reply = server.send(method, path, body, headers=headers)
    assert reply.status_code == 200
    assert reply.headers.get("ETag") == tag_of(server, target) != tag


def test_a_missing_resource_matches_nothing(server):
    recreate(server)
    for path, body in (
        (f"{C}/graphs/new", {"nodes": ["S"]}),
        (f"{C}/models/new", TRAINING),
        ("/v1/corpora/new", {}),
    ):
        server.problem(412, "PUT", path, body, headers={"If-Match": "*"})
        server.problem(404, "DELETE", path, headers={"If-Match": "*"})
        server.call("PUT", path, body, headers={"If-None-Match": "*"})
        server.call("DELETE", path, headers={"If-Match": "*"})


@pytest.mark.parametrize("path", [*RESOURCES, f"{C}/graphs"])
def test_reads_are_conditional_and_tags_do_not_repeat(server, path):
    recreate(server)
    tag = tag_of(server, path)
    unchanged = server.send("GET", path, headers={"If-None-Match": f"W/{tag}"})
    assert (unchanged.status_code, unchanged.content, unchanged.headers["ETag"]) == (304, b"", tag)
    recreate(server)
    assert server.send("GET", path, headers={"If-None-Match": tag}).status_code == 200
    server.problem(412, "GET", path, headers={"If-Match": tag})


def test_tags_survive_a_restart(start_server):
    with start_server() as server:
        recreate(server)
        before = [tag_of(server, each) for each in RESOURCES]
    server = start_server(db=server.db)
    assert [tag_of(server, each) for each in RESOURCES] == before


def test_one_of_many_writers_with_the_same_tag_wins(server):
    recreate(server)
    path = f"{C}/graphs/m0"
    headers = {"If-Match": tag_of(server, path)}

    def put(label):
        return server.send("PUT", path, {"nodes": [label]}, headers=headers).status_code

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(put, range(8))) == [200] + [412] * 7
