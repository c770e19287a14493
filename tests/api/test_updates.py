"""Patching and deleting stored graphs."""

import copy
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.test_filters import random_object
from tests.graphs import molecules, networks

RELABELED = "graphkin_cache_relabeled_total"


def merged(target, patch):
    """RFC 7396, section 2."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def exported(server, corpus):
    return [json.loads(line) for line in server.send("GET", f"{corpus}/export").text.splitlines()]


@pytest.fixture
def corpus(server, request):
    return server.load(f"c{abs(hash(request.node.name))}", molecules(12))


def test_patches_merge_as_the_rfc_says_and_store_what_an_upload_would(server):
    rng = random.Random(1)
    graphs = [each | {"meta": random_object(rng, 3)} for each in networks(8)]
    corpus = server.load("merged", graphs)
    graphs = exported(server, corpus)
    for _ in range(150):
        patch = {"class": rng.choice(["x", "y", None]), "meta": random_object(rng, 3)}
        patch = dict(rng.sample(list(patch.items()), rng.randint(1, 2)))
        at = rng.randrange(len(graphs))
        graphs[at] = {k: v for k, v in merged(graphs[at], patch).items() if v != {}}
        reply = server.call("PATCH", f"{corpus}/graphs/n{at}", patch)
        assert json.dumps(reply, sort_keys=True) == json.dumps(graphs[at], sort_keys=True)
    again = server.load("merged-again", exported(server, corpus))
    assert server.get(again)["digest"] == server.get(corpus)["digest"]
    assert server.get(again)["classes"] == server.get(corpus)["classes"]


def test_null_removes_all_of_meta_and_reals_keep_their_spelling(server, corpus):
    assert "meta" not in server.call("PATCH", f"{corpus}/graphs/m0", {"meta": None})
    server.call("PATCH", f"{corpus}/graphs/m0", '{"meta": {"a": 1.0, "b": {"c": 2.0}}}')
    reply = server.send("PATCH", f"{corpus}/graphs/m0", {"class": 6.0, "meta": {"b": {"d": 3}}})
    assert '"class":"6","meta":{"a":1.0,"b":{"c":2.0,"d":3}}' in reply.text


def test_features_and_fits_outlast_patches_and_a_restart(start_server):
    server = start_server()
    server.call("PUT", "/v1/corpora/c", {"kernel": "mdkv"})
    corpus = server.load("c", molecules(1100, size=5))

    def rows():
        asked = [{"query": "m1050", "kernel": kernel} for kernel in ("mdkv", "wl")]
        return [server.post(f"{corpus}/row", each) for each in asked]

    rows()
    before, relabeled = rows(), server.metric(RELABELED)
    server.call("PATCH", f"{corpus}/graphs/m1050", {"class": None})
    assert rows() == before
    everything = {"filter": {"id": {"exists": True}}, "meta": {"seen": True}}
    assert server.post(f"{corpus}/graphs/update", everything)["updated"] == 1100
    assert rows() == before
    hits = server.post(f"{corpus}/search", {"query": "m0"})["hits"]
    assert all(each["meta"]["seen"] for each in hits)
    assert server.metric(RELABELED) == relabeled

    server.stop()
    server = start_server(db=server.db)
    server.post(f"{corpus}/graphs/update", everything | {"class": "new"})
    assert rows() == before
    assert server.metric(RELABELED) == 0
    assert {each["class"] for each in exported(server, corpus)} == {"new"}

    server.post(f"{corpus}/graphs/delete", {"ids": [f"m{i}" for i in range(400)]})
    assert rows()[0]["fitted"]["graphs"] == 700


def test_a_replacement_with_another_structure_gets_new_features(server, corpus):
    asked = {"a": "m0", "b": "m1", "kernel": "wl"}
    server.post(f"{corpus}/matrix", {"kernel": "wl"})
    assert server.post(f"{corpus}/compare", asked)["distance"] > 0
    server.call("PUT", f"{corpus}/graphs/m0", molecules(2)[1] | {"id": "m0"})
    assert server.post(f"{corpus}/compare", asked)["distance"] == 0
    values = server.post(f"{corpus}/matrix", {"kernel": "wl"})["values"]
    assert values[0] == values[1]


def test_many_are_patched_by_ids_or_by_a_filter(server, corpus):
    graphs = copy.deepcopy(molecules(12))
    reply = server.post(f"{corpus}/graphs/update", {"ids": ["m5", "m1", "m5"], "class": "z"})
    assert (reply["matched"], reply["updated"]) == (2, 2)
    graphs[1]["class"] = graphs[5]["class"] = "z"
    asked = {"filter": {"or": [{"class": "z"}, {"id": "m7"}]}, "class": "z"}
    reply = server.post(f"{corpus}/graphs/update", asked)
    assert reply == {"matched": 3, "updated": 1, "revision": 3, "warnings": []}
    graphs[7]["class"] = "z"
    assert exported(server, corpus) == graphs
    reply = server.post(f"{corpus}/graphs/update", {"filter": {"meta.mss": 1}, "class": "q"})
    assert reply["matched"] == 0 and "meta.mss" in reply["warnings"][0]


def test_many_are_deleted_by_ids_or_by_a_filter(start_server):
    server, graphs = start_server(), molecules(2100, size=3)
    corpus = server.load("c", graphs)
    reply = server.post(f"{corpus}/graphs/delete", {"ids": ["m9", "gone", "m2", "m9"]})
    assert reply["deleted"] == 2 and '"gone"' in reply["warnings"][0]
    graphs = [each for each in graphs if each["id"] not in ("m2", "m9")]
    kept = [each for each in graphs if each["meta"]["vendor"] == "a"]
    reply = server.post(f"{corpus}/graphs/delete", {"filter": {"meta.vendor": {"ne": "a"}}})
    assert reply["deleted"] == len(graphs) - len(kept)
    assert exported(server, corpus) == kept
    server.kill()
    server = start_server(db=server.db)
    assert exported(server, corpus) == kept
    server.post(f"{corpus}/graphs/delete", {"filter": {"id": {"exists": True}}})
    assert server.get(corpus)["graphs"] == 0


@pytest.mark.parametrize(
    ("status", "route", "body"),
    [
        (422, "delete", None),
        (422, "delete", {"filter": {}}),
        (422, "delete", {"filter": None, "ids": None}),
        (422, "delete", {"filter": {"class": {}}}),
        (422, "delete", {"filter": {"and": []}}),
        (422, "delete", {"filter": {"meta.vendr": {"ne": "a"}}}),
        (422, "delete", {"filter": {"not": {"meta.mass": "46"}}}),
        (422, "delete", {"ids": ["m0"], "filter": {"class": "active"}}),
        (422, "delete", {"ids": ["m0", None]}),
        (422, "delete", {"ids": "m0"}),
        (422, "delete", {"ids": ["m0"], "meta": {"mass": None}}),
        (422, "update", {"class": "x"}),
        (422, "update", {"filter": {}, "class": "x"}),
        (422, "update", {"ids": ["m0"]}),
        (422, "update", {"ids": [], "class": True}),
        (404, "update", {"ids": ["m0", "gone"], "class": "x"}),
        (422, "m0", {"nodes": ["C"]}),
        (422, "m0", {"meta": [1]}),
        (422, "m0", []),
        (404, "gone", {"class": "x"}),
    ],
)
def test_a_refusal_changes_nothing(server, corpus, status, route, body):
    before = server.get(corpus)
    method = "POST" if route in ("update", "delete") else "PATCH"
    server.problem(status, method, f"{corpus}/graphs/{route}", body)
    assert server.get(corpus) == before


def test_none_of_them_creates_a_corpus(server):
    server.problem(404, "POST", "/v1/corpora/absent/graphs/delete", {"ids": []})
    server.problem(404, "PATCH", "/v1/corpora/absent/graphs/a", {})
    server.problem(404, "GET", "/v1/corpora/absent")


def test_a_graph_cannot_grow_past_the_limit(start_server):
    server = start_server("--max-graph-bytes", 4000)
    corpus = server.load("c", molecules(3))
    server.call("PATCH", f"{corpus}/graphs/m2", {"meta": {"a": "x" * 2500}})
    before = server.get(corpus)
    asked = {"ids": ["m0", "m1", "m2"], "meta": {"b": "x" * 2500}}
    assert '"m2"' in server.problem(413, "POST", f"{corpus}/graphs/update", asked)["detail"]
    assert server.get(corpus) == before


def test_conditions_are_about_the_graph_or_else_the_corpus(server, corpus):
    for method, path, resource, body in [
        ("PATCH", f"{corpus}/graphs/m0", f"{corpus}/graphs/m0", {"class": "x"}),
        ("POST", f"{corpus}/graphs/update", corpus, {"ids": ["m1"], "class": "x"}),
        ("POST", f"{corpus}/graphs/delete", corpus, {"ids": ["m2"]}),
    ]:
        tag = server.send("GET", resource).headers["ETag"]
        server.problem(412, method, path, body, headers={"If-None-Match": "*"})
        reply = server.send(method, path, body, headers={"If-Match": tag})
        assert reply.headers["ETag"] == server.send("GET", resource).headers["ETag"] != tag
        server.problem(412, method, path, body, headers={"If-Match": tag})
    server.problem(404, "PATCH", f"{corpus}/graphs/m2", {}, headers={"If-Match": "*"})


def test_overlapping_writes_lose_nothing_and_claim_each_graph_once(server):
    corpus = server.load("raced", molecules(600, size=3))

    def write(number):
        server.call("PATCH", f"{corpus}/graphs/m0", {"meta": {f"k{number}": number}})
        asked = {"filter": {"meta.owner": {"exists": False}}, "meta": {"owner": number}}
        return server.post(f"{corpus}/graphs/update", asked)["matched"]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(write, range(16))) == [0] * 15 + [600]
    assert {f"k{n}" for n in range(16)} < server.get(f"{corpus}/graphs/m0")["meta"].keys()


@pytest.mark.parametrize("id", ["update", "delete"])
def test_a_graph_may_have_a_routes_name(server, corpus, id):
    path = f"{corpus}/graphs/{id}"
    server.call("PUT", path, {"nodes": ["C"]})
    assert server.call("PATCH", path, {"class": "x"}) == server.get(path)
    assert server.call("DELETE", path)["class"] == "x"
    assert server.get(corpus)["graphs"] == 12
