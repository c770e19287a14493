"""Corpora and their graphs: storing, listing, replacing, deleting and exporting."""

import json
from urllib.parse import quote

import pytest

from tests.graphs import molecules
from tests.harness import SANITIZED

ETHANOL = {
    "id": "ethanol",
    "nodes": ["C", "C", "O"],
    "edges": [[0, 1], [1, 2, "single"]],
    "class": "safe",
    "meta": {"mass": 46.07, "cid": 2**60 + 1, "tags": ["a", {"b": None}], "liquid": True},
}


def ids_in(server, path):
    return [json.loads(line)["id"] for line in server.send("GET", f"{path}/export").iter_lines()]


def test_a_corpus_is_created_described_and_deleted(server):
    path = "/v1/corpora/life"
    assert server.problem(404, "GET", path)["code"] == "corpus_not_found"
    assert server.send("PUT", path, {"kernel": {"name": "wl", "h": 2}}).status_code == 201
    server.load("life", [ETHANOL, {"nodes": ["C", 6], "edges": [[0, 1], [1, 0], [1, 1]]}])
    described = server.get(path)
    assert (described["graphs"], described["vertices"], described["edges"]) == (2, 5, 4)
    assert described["labels"] == {"C": 3, "O": 1, "6": 1}
    assert described["classes"] == {"safe": 1}
    assert described in server.get("/v1/corpora")["corpora"]
    assert server.post(f"{path}/row", {"query": "ethanol"})["kernel"] == described["kernel"]
    assert server.call("PUT", path)["kernel"]["h"] == 2
    server.call("DELETE", path)
    server.problem(404, "GET", f"{path}/graphs/ethanol")


def test_the_digest_follows_the_graphs_and_their_order(server):
    graphs = molecules(5)
    a, b = server.load("a", graphs), server.load("b", graphs[:2])
    assert server.get(a)["digest"] != server.get(b)["digest"]
    server.load("b", graphs[2:])
    assert server.get(a)["digest"] == server.get(b)["digest"]
    assert server.get(a)["digest"] != server.get(server.load("c", graphs[::-1]))["digest"]


@pytest.mark.parametrize("name", ["plain", "a/b", "50% é?#", "'); DROP TABLE graphs;--"])
def test_a_graph_comes_back_as_it_went_in(server, name):
    path, graph = f"/v1/corpora/round/graphs/{quote(name, safe='')}", ETHANOL | {"id": name}
    assert server.send("PUT", path, graph).status_code == 201
    assert server.get(path) == graph
    assert server.send("PUT", path, graph).status_code == 200
    assert server.call("DELETE", path) == graph
    assert server.problem(404, "DELETE", path)["code"] == "graph_not_found"


def test_put_refuses_a_body_with_another_id(server):
    assert server.problem(422, "PUT", "/v1/corpora/x/graphs/other", ETHANOL)["pointer"] == "/id"
    server.problem(404, "GET", "/v1/corpora/x")


def test_a_replaced_graph_keeps_its_place_and_a_deleted_one_loses_it(server):
    graphs = molecules(4)
    path = server.load("order", graphs)
    reply = server.post(f"{path}/graphs", [ETHANOL, ETHANOL | {"id": "m1"}])
    assert (reply["inserted"], reply["replaced"], reply["ids"]) == (1, 1, ["ethanol", "m1"])
    server.call("DELETE", f"{path}/graphs/m0")
    server.load("order", graphs[0])
    assert ids_in(server, path) == ["m1", "m2", "m3", "ethanol", "m0"]


def test_missing_ids_never_take_one_that_is_in_use(server):
    path = server.load("auto", {"id": "auto-2", "nodes": []})
    made = server.post(
        f"{path}/graphs", [{"nodes": []}, {"nodes": []}, {"id": "auto-3", "nodes": []}]
    )
    assert (made["inserted"], made["replaced"]) == (3, 0)
    assert ids_in(server, path) == ["auto-2", *made["ids"]]
    assert len({"auto-2", *made["ids"]}) == 4


def test_pages_cover_the_corpus_once_while_it_changes(server):
    graphs = molecules(2500, size=2)
    path, seen, cursor = server.load("pages", graphs), [], ""
    while cursor is not None:
        page = server.get(f"{path}/graphs", params={"limit": 700, "cursor": cursor})
        seen, cursor = seen + page["graphs"], page["next_cursor"]
        server.call("DELETE", f"{path}/graphs/{seen[-1]['id']}")
    assert seen == graphs
    server.problem(422, "GET", f"{path}/graphs?limit=-1")


def test_an_export_loads_as_the_same_corpus(server):
    path = server.load("source", [ETHANOL, *molecules(1500)])
    copy = server.load("copy", server.send("GET", f"{path}/export").content)
    assert server.get(copy)["digest"] == server.get(path)["digest"]


def test_a_failed_upload_changes_nothing(server):
    path = server.load("atomic", molecules(3))
    before = server.get(path)
    bad = {"nodes": ["C"], "edges": [[0, 1]]}
    lines = "\n".join(map(json.dumps, [ETHANOL | {"id": "m0"}, ETHANOL, bad]))
    problem = server.problem(422, "POST", f"{path}/graphs", lines)
    assert problem["line"] == 3 and problem["pointer"].startswith("/edges/0")
    assert server.get(path) == before
    server.problem(422, "POST", "/v1/corpora/unborn/graphs", lines)
    server.problem(404, "GET", "/v1/corpora/unborn")


def test_two_labels_on_one_edge_are_a_set(server):
    def bonded(*labels):
        return {"nodes": ["C", "O"], "edges": [[0, 1, label] for label in labels]}

    graphs = [bonded("a", "b"), bonded("b", "a", "b"), bonded("a"), bonded("b")]
    for use in ("native", True):
        kernel = {"name": "wl", "edge_labels": use}
        row = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})["values"][0]
        assert row[1] == 1 and row[2] == row[3] < 1


def test_a_graph_too_large_to_match_is_stored_and_can_be_filtered_out(start_server):
    server = start_server("--max-assignment-vertices", 30)
    server.call("PUT", "/v1/corpora/c", {"kernel": "mdkv"})
    reply = server.post("/v1/corpora/c/graphs", molecules(70) + molecules(1, size=31, prefix="big"))
    assert any("too large" in warning for warning in reply["warnings"])
    problem = server.problem(413, "POST", "/v1/corpora/c/row", {"query": "m0"})
    assert "big0" in problem["detail"] and "--max-assignment-vertices" in problem["detail"]
    small = {"query": "m0", "filter": {"vertices": {"lte": 30}}}
    assert len(server.post("/v1/corpora/c/row", small)["values"]) == 70
    assert len(server.post("/v1/corpora/c/row", {"query": "m0", "kernel": "wl"})["values"]) == 71


def test_a_warning_that_cuts_a_character_of_an_id_does_not_fail_the_upload(server):
    graphs = [{"id": "分" * 40, "nodes": ["C"] * 8193}, {"nodes": ["C"]}]
    server.call("PUT", "/v1/corpora/cut", {"kernel": "mdkv"})
    reply = server.post("/v1/corpora/cut/graphs", graphs)
    assert reply["inserted"] == 2
    assert "分" * 30 in reply["warnings"][0]


def test_long_labels_are_counted_but_cost_a_description_nothing(start_server):
    server = start_server()
    server.call("PUT", "/v1/corpora/c", {"kernel": "wl"})
    graphs = [{"nodes": [f"{i:x<200000}", f"{i:y<1000}", "C"]} for i in range(200)]
    path = server.load("c", graphs)
    server.reset_peak_memory()
    before = server.memory()
    listing = server.send("GET", "/v1/corpora")
    assert SANITIZED or server.memory("VmHWM") - before < 20e6  # the labels take 40 MB
    assert len(listing.content) < 70_000
    [found] = listing.json()["corpora"]
    assert (found["label_count"], found["labels"]["C"]) == (401, 200)
    assert server.get(path) == found


def test_a_long_listing_has_every_corpus_once(start_server):
    server, names = start_server(), [f"c{i:02}" for i in range(12)]
    for name in names:
        server.load(name, {"nodes": [f"{i:y<1000}" for i in range(60)]})
    assert [each["name"] for each in server.get("/v1/corpora")["corpora"]] == names


def test_pages_of_graphs_and_loading_a_model_stay_within_the_memory_limit(start_server):
    note = {"note": "x" * 300_000}
    graphs = [{"nodes": [i], "class": i % 2, "meta": note} for i in range(100)]
    with start_server() as server:
        path = server.load("c", graphs)
        server.call("PUT", f"{path}/models/m", {"kernel": "wl", "grid": {"h": [1], "C": [1]}})
    server = start_server("--max-memory", "16M", db=server.db)
    server.reset_peak_memory()
    before = server.memory()
    assert server.get(f"{path}/graphs")["next_cursor"]
    assert [each["name"] for each in server.get(f"{path}/models")["models"]] == ["m"]
    refusal = server.problem(413, "POST", f"{path}/models/m/predict", {"queries": ["auto-1"]})
    assert refusal["code"] == "memory_limit"
    assert server.memory("VmHWM") - before < 16 << 20
