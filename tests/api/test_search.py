"""Search and pairs must give what ranking whole rows gives, bit for bit."""

import random
import time

import pytest

from tests.graphs import KERNELS, molecules, renumbered

MAPPING_KERNELS = KERNELS[:3]
STRANGER = {
    "nodes": ["C", "C", "Xe", "O", "N"],
    "edges": [[0, 1, "single"], [1, 2], [1, 3, "single"], [3, 4, "double"]],
}
FILTER = {"class": "active", "meta.mass": {"gte": 60}, "vertices": {"lt": 9}}


def with_copies(count, seed):
    """Small molecules, every fifth of them an earlier one renumbered, so that values tie."""
    rng = random.Random(seed)
    graphs = [g for n in range(4, 10) for g in molecules(count // 6, seed + n, n, f"s{n}-")]
    rng.shuffle(graphs)
    for i in range(5, len(graphs), 5):
        graphs[i] |= renumbered(graphs[rng.randrange(i)], rng)
    return [*graphs, {"id": "empty", "nodes": []}]


@pytest.fixture(scope="module")
def large(server):
    """More than one block, after deletions and a replacement."""
    graphs = with_copies(1200, seed=1)
    path = server.load("large", graphs)
    server.post(f"{path}/search", {"query": STRANGER})
    for graph in graphs[3:1100:150]:
        assert server.send("DELETE", f"{path}/graphs/{graph['id']}").is_success
    server.call("PUT", f"{path}/graphs/{graphs[8]['id']}", renumbered(STRANGER, random.Random(0)))
    return path, graphs


@pytest.fixture(scope="module")
def small(server):
    return server.load("small", with_copies(270, seed=2))


def ranked(ids, values, distances):
    order = sorted(range(len(ids)), key=lambda i: (-values[i], distances[i], i))
    return [(ids[i], values[i], distances[i]) for i in order]


def ranked_row(server, path, body):
    row = server.post(f"{path}/row", body)
    distances = server.post(f"{path}/row", body | {"output": "distance"})["values"]
    return [hit for hit in ranked(row["ids"], row["values"], distances) if hit[0] != body["query"]]


def hits_of(result):
    return [(hit["id"], hit["value"], hit["distance"]) for hit in result["hits"]]


def variants(name):
    yield {"name": name}
    yield {"name": name, "normalize": False, "edge_labels": True}
    if name in MAPPING_KERNELS:
        yield {"name": name, "form": "laplacian"}
        yield {"name": name, "sigma": 1e-3}  # nearly every value underflows


@pytest.mark.parametrize("name", KERNELS)
def test_hits_are_the_top_of_the_row(server, large, name):
    path, graphs = large
    questions = [{"query": STRANGER}, {"query": graphs[1150]["id"], "filter": FILTER}]
    for kernel in variants(name):
        for question in questions:
            body = question | {"kernel": kernel}
            row = ranked_row(server, path, body)
            reply = server.post(f"{path}/search", body)
            assert hits_of(reply) == row[:10], body
            assert reply["considered"] == len(row)
            if name in MAPPING_KERNELS:
                assert 10 <= reply["solved"] < len(row) / 2, body

            least = row[25][1]
            reply = server.post(f"{path}/search", body | {"k": 2**62, "min_value": least})
            assert hits_of(reply) == [hit for hit in row if hit[1] >= least], body


def test_distance_ranks_values_that_underflow(server, large):
    body = {"query": STRANGER, "kernel": {"name": "mdkv", "sigma": 1e-3}}
    first, *rest = server.post(f"{large[0]}/search", body)["hits"]
    assert (first["value"], first["distance"]) == (1, 0)
    assert {hit["value"] for hit in rest} == {0}
    assert 0 < rest[0]["distance"] < rest[-1]["distance"]


def test_copies_rank_in_corpus_order_without_being_solved(server):
    path = server.load("copies", [STRANGER | {"id": f"c{i}"} for i in range(1100)])
    reply = server.post(f"{path}/search", {"query": "c1", "k": 3})
    assert hits_of(reply) == [("c0", 1, 0), ("c2", 1, 0), ("c3", 1, 0)]
    assert reply["solved"] < 20


def test_only_a_search_by_id_leaves_itself_out(server):
    stored = STRANGER | {"id": "7", "class": "odd", "meta": {"mass": 1.5}}
    path = server.load("self", [*molecules(5), stored])

    def hits(**body):
        return server.post(f"{path}/search", body)["hits"]

    itself = {"id": "7", "value": 1, "distance": 0, "class": "odd", "meta": {"mass": 1.5}}
    assert hits(query="7", include_self=True)[0] == hits(query=stored)[0] == itself
    assert hits(query="7") == hits(query=7) == hits(query=stored)[1:]


@pytest.mark.parametrize("name", ["mdkv", "wl"])
def test_a_batch_equals_its_single_searches(server, large, name):
    path, graphs = large
    queries = [STRANGER, {"nodes": []}, *(graph["id"] for graph in graphs[10:80])]
    reply = server.post(f"{path}/search", {"queries": queries, "kernel": name, "k": 4})
    for query, result in zip(queries, reply["results"], strict=True):
        single = server.post(f"{path}/search", {"query": query, "kernel": name, "k": 4})
        assert result == {key: single[key] for key in ("hits", "considered", "solved")}
    assert reply["solved"] == sum(result["solved"] for result in reply["results"])


def test_a_search_sees_the_latest_write(server):
    path = server.load("changing", molecules(80))
    before = server.post(f"{path}/search", {"query": STRANGER})["hits"]
    server.call("PUT", f"{path}/graphs/new", STRANGER)
    assert server.post(f"{path}/search", {"query": STRANGER})["hits"][0]["id"] == "new"
    server.send("DELETE", f"{path}/graphs/new")
    assert server.post(f"{path}/search", {"query": STRANGER})["hits"] == before


def test_nothing_to_find_is_no_error(server, small):
    server.call("PUT", "/v1/corpora/none", {})
    for path, body in [("/v1/corpora/none", {}), (small, {"filter": {"class": "absent"}})]:
        assert server.post(f"{path}/search", body | {"query": STRANGER})["hits"] == []
        assert server.post(f"{path}/pairs", body | {"k": 1})["pairs"] == []
    assert server.post(f"{small}/search", {"query": STRANGER, "min_value": 2})["hits"] == []
    assert server.post(f"{small}/search", {"queries": []})["results"] == []


def test_a_filter_gets_past_graphs_that_the_kernel_refuses(start_server):
    server = start_server("--max-assignment-vertices", 10)
    path = server.load("c", [*molecules(3, size=30, prefix="big"), *molecules(3, size=5)])
    body = {"query": {"nodes": []}, "kernel": {"name": "mdkv", "sigma": 5}}
    assert server.problem(413, "POST", f"{path}/search", body)["code"] == "assignment_limit"
    reply = server.post(f"{path}/search", body | {"filter": {"vertices": {"lte": 10}}})
    assert sorted(hit["id"] for hit in reply["hits"]) == ["m0", "m1", "m2"]


@pytest.mark.parametrize(
    ("route", "body", "pointer"),
    [
        ("search", {}, "/query"),
        ("search", {"query": "empty", "queries": []}, "/queries"),
        ("search", {"queries": ["empty", True]}, "/queries/1"),
        ("search", {"query": "empty", "k": 0}, "/k"),
        ("search", {"query": "empty", "min_value": "high"}, "/min_value"),
        ("pairs", {"k": 1.5}, "/k"),
        ("pairs", {}, None),
    ],
)
def test_a_wrong_request_is_told_where(server, small, route, body, pointer):
    assert server.problem(422, "POST", f"{small}/{route}", body).get("pointer") == pointer


def pairs_of(reply):
    return [(pair["a"], pair["b"], pair["value"], pair["distance"]) for pair in reply["pairs"]]


@pytest.mark.parametrize(
    "body",
    [
        {"kernel": "mdks"},
        {"kernel": "csnh"},
        {"kernel": "st-mdkv", "filter": FILTER},
        {"kernel": "wl", "filter": FILTER},
    ],
)
def test_pairs_are_those_of_the_matrix(server, small, body):
    matrix = server.post(f"{small}/matrix", body)
    distances = server.post(f"{small}/matrix", body | {"output": "distance"})["values"]
    ids = matrix["rows"]
    place = {name: i for i, name in enumerate(ids)}
    rows = [
        [(a, *hit) for hit in ranked(ids, *row) if hit[0] != a]
        for a, *row in zip(ids, matrix["values"], distances, strict=True)
    ]
    nearest = [pair for row in rows for pair in row[:3]]
    assert pairs_of(server.post(f"{small}/pairs", body | {"k": 3})) == nearest
    both = server.post(f"{small}/pairs", body | {"k": 3, "min_value": 0.6})
    assert pairs_of(both) == [pair for pair in nearest if pair[2] >= 0.6]

    once = [pair for row in rows for pair in row if place[pair[0]] < place[pair[1]]]
    for least in (0, 0.8, 1):
        reply = server.post(f"{small}/pairs", body | {"min_value": least})
        assert pairs_of(reply) == [pair for pair in once if pair[2] >= least]
        assert reply["considered"] == len(once)
    assert reply["pairs"]
    if body["kernel"] in MAPPING_KERNELS:
        assert reply["solved"] < len(once) / 20


def test_pairs_run_as_a_job(server, small):
    body = {"kernel": "mdks", "k": 2}
    job = f"/v1/jobs/{server.post(f'{small}/pairs?async=true', body)['id']}"
    while (status := server.get(job))["state"] in ("queued", "running"):
        time.sleep(0.01)
    assert (status["state"], status["progress"]) == ("succeeded", 1)
    assert server.get(f"{job}/result") == server.post(f"{small}/pairs", body)
