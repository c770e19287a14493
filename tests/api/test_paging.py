"""Graphs and features that are not in memory: the answers, the snapshots and the memory."""

import json
import random

import pytest

from tests.faults.common import eventually, export, run_sql
from tests.graphs import molecules, networks
from tests.harness import SANITIZED, Server

CORPUS = "/v1/corpora/c"
FEW = {"meta.mass": {"lt": 16}}
REQUESTS = [
    ("search", {"query": "m3", "k": 5}),
    ("search", {"queries": ["m1", "n0"], "filter": {"meta.vendor": "a"}, "combine": "max"}),
    ("row", {"query": "m3", "filter": {"meta.vendor": {"ne": "a"}}}),
    ("pairs", {"k": 1, "filter": FEW}),
    ("clusters", {"min_value": 0.9, "filter": FEW}),
    ("diverse", {"k": 3, "filter": FEW}),
    ("embedding", {"limit": 20}),
    ("compare", {"a": "m1", "b": "n2", "explain": True}),
]


def answer(server, route, body):
    """All but the count of work, which depends on the bounds that were at hand."""
    reply = server.post(f"{CORPUS}/{route}", body)
    return {key: value for key, value in reply.items() if key != "solved"}


def read_so_far(server):
    return sum(server.metric(f"graphkin_cache_{how}_total") for how in ("relabeled", "loaded"))


@pytest.fixture(scope="module")
def roomy_and_tight(tmp_path_factory):
    """The second has no cache, and each request finds a quarter of its memory soon filled."""
    folder, graphs = tmp_path_factory.mktemp("paging"), molecules(3200, size=7) + networks(20)
    with Server(folder / "roomy.db") as roomy:
        roomy.load("c", graphs)
        (folder / "tight.db").write_bytes(roomy.send("GET", "/v1/backup").content)
        with Server(folder / "tight.db", "--max-cache", 0, "--max-memory", "6M") as tight:
            yield roomy, tight


@pytest.mark.parametrize(
    "kernel",
    [
        {"name": "nspd", "rarity": False},
        {"name": "wl-oa"},
        {"name": "st-mdkv"},
        {"name": "mdka"},
        {"name": "ged-upper"},
    ],
    ids=lambda kernel: kernel["name"],
)
def test_a_corpus_that_does_not_fit_gives_the_same_answers(roomy_and_tight, kernel):
    roomy, tight = roomy_and_tight
    for route, body in REQUESTS:
        body = body | {"kernel": kernel}
        assert answer(tight, route, body) == answer(roomy, route, body), route

    before = read_so_far(tight)
    tight.post(f"{CORPUS}/row", {"query": "m3", "kernel": kernel})
    assert read_so_far(tight) - before > 3000


def test_a_new_default_is_stored_though_the_cache_has_no_room_for_it(start_server):
    server = start_server("--max-cache", 0, "--max-memory", "4M", "--threads", 1)
    server.load("c", molecules(3200, size=7))
    server.call("PUT", CORPUS, {"kernel": {"name": "wl", "h": 6}})
    expected = server.post(f"{CORPUS}/row", {"query": "m3"})

    def relabels_nothing():
        before = server.metric("graphkin_cache_relabeled_total")
        assert server.post(f"{CORPUS}/row", {"query": "m3"}) == expected
        return server.metric("graphkin_cache_relabeled_total") == before

    eventually(relabels_nothing)


def overwrite(server, graphs):
    server.load("c", molecules(len(graphs) // 2, seed=9))
    server.post(f"{CORPUS}/graphs/update", {"filter": {"meta.vendor": "a"}, "class": "patched"})
    server.post(f"{CORPUS}/graphs/delete", {"filter": {"meta.vendor": {"ne": "b"}}})


def test_a_stream_keeps_its_snapshot_through_every_kind_of_write(start_server):
    """The replies are longer than the sockets' buffers, so most is read after the writes."""
    server = start_server("--max-cache", 0, "--max-memory", "64M")
    graphs = [each | {"meta": each["meta"] | {"pad": "x" * 4000}} for each in molecules(3000)]
    server.load("c", graphs)
    expected = export(server, CORPUS)
    with server.http.stream("GET", f"{CORPUS}/export") as reply:
        lines = reply.iter_lines()
        first = next(lines)
        overwrite(server, graphs)
        server.call("DELETE", CORPUS)
        server.load("other", molecules(50, seed=4))
        assert run_sql(server.db, "SELECT count(*) FROM corpora WHERE deleted") == [(1,)]
        assert [json.loads(line) for line in (first, *lines)] == expected
    eventually(lambda: run_sql(server.db, "SELECT count(*) FROM graphs") == [(50,)])


def test_a_job_keeps_its_snapshot_though_its_features_are_paged_out(start_server):
    server, graphs = start_server("--max-cache", 0, "--max-memory", "8M"), molecules(4000, size=9)
    for first in range(0, len(graphs), 1000):
        server.load("c", graphs[first : first + 1000])
    body = {"rows": ["m1", "m3999"], "kernel": {"name": "nspd", "rarity": False}}
    expected = server.post(f"{CORPUS}/matrix", body)

    slow = {"graphs": molecules(4, size=60), "kernel": "ged"}
    ahead = server.post("/v1/matrix?async=true", slow)
    job = server.post(f"{CORPUS}/matrix?async=true", body)
    overwrite(server, graphs)
    assert server.get(f"/v1/jobs/{job['id']}")["state"] == "queued"
    server.call("DELETE", f"/v1/jobs/{ahead['id']}")
    eventually(lambda: server.get(f"/v1/jobs/{job['id']}")["state"] == "succeeded")
    assert server.get(f"/v1/jobs/{job['id']}/result") == expected


def stored_synopses(server):
    statement = "SELECT count(*) FROM features JOIN feature_sets ON key >> 36 = id WHERE name LIKE"
    return run_sql(server.db, f"{statement} 'synopses%'")[0][0]


def test_a_default_search_reads_little_and_segments_merge(start_server):
    count, body = 20 * 1024, {"query": molecules(1, seed=5, size=12)[0] | {"id": "query"}}
    with start_server() as server:
        server.load("c", molecules(count, size=12))
        server.post(f"{CORPUS}/search", body)
        eventually(lambda: stored_synopses(server) == 20)
        # Later segments must keep their bounds through a restart, or their synopses are lost.
        server.post(f"{CORPUS}/graphs/delete", {"ids": ["m0", "m7", "m5000"]})
        expected = server.post(f"{CORPUS}/search", body)
        assert server.metric("graphkin_cache_bytes") == 0

    idle = start_server().memory("RssAnon")
    server = start_server(db=server.db)
    assert server.post(f"{CORPUS}/search", body) == expected
    assert server.metric("graphkin_cache_loaded_total") == expected["solved"] < count / 20
    assert SANITIZED or server.memory("RssAnon") - idle < 450 * count + (4 << 20)

    server.post(f"{CORPUS}/graphs/delete", {"filter": {"meta.mass": {"gt": 95}}})
    row = sorted(server.post(f"{CORPUS}/row", body)["values"], reverse=True)

    def searched_in_few_segments():
        assert [hit["value"] for hit in server.post(f"{CORPUS}/search", body)["hits"]] == row[:10]
        return stored_synopses(server) == 5

    eventually(searched_in_few_segments)


@pytest.mark.parametrize("name", ["mdkv", "mdka", "ged"])
def test_features_are_cached_if_they_fit_and_else_only_candidates_are_read(start_server, name):
    count = 6 * 1024
    body = {"query": molecules(1, seed=5, size=12)[0] | {"id": "query"}, "kernel": name}
    body |= {"max_distance": 2} if name != "mdkv" else {}

    def reads_of_a_search(server):
        before = read_so_far(server)
        assert server.post(f"{CORPUS}/search", body)["hits"] == expected
        return read_so_far(server) - before

    with start_server() as roomy:
        roomy.load("c", [*molecules(count - 1), body["query"] | {"id": "twin"}])
        expected = roomy.post(f"{CORPUS}/search", body)["hits"]
        assert (expected[0]["id"], reads_of_a_search(roomy)) == ("twin", 0)
        size = int(roomy.metric("graphkin_cache_bytes"))
    # At first the write-back thread is still evicting what was stored under the higher limit.
    tight = start_server("--max-cache", size * 2 // 3, db=roomy.db)
    eventually(lambda: all(0 < reads_of_a_search(tight) < count / 4 for _ in range(3)))


def test_large_graphs_with_many_labels_are_seldom_solved_in_memory_or_not(start_server):
    rng = random.Random(0)
    graphs = [each | {"nodes": rng.choices(range(20), k=60)} for each in molecules(1300, size=60)]
    body = {"query": "m0", "kernel": "mdkv"}
    with start_server() as roomy:
        roomy.load("c", graphs)
        row = sorted(roomy.post(f"{CORPUS}/row", body)["values"][1:], reverse=True)
        replies = [roomy.post(f"{CORPUS}/search", body)]
    tight = start_server("--max-cache", 0, db=roomy.db)
    for reply in (*replies, tight.post(f"{CORPUS}/search", body)):
        assert [hit["value"] for hit in reply["hits"]] == row[:10]
        assert reply["solved"] < len(graphs) / 10


def test_a_synopsis_serves_only_for_the_graphs_that_it_was_built_from(start_server):
    """Those that a filter or a limit left out of it must be found later."""
    graphs = [*molecules(100, size=5), *molecules(1, size=9, prefix="middle")]
    graphs += molecules(1, size=30, prefix="big")

    def nearest(server, graph, most):
        body = {"query": graph | {"id": "query"}, "kernel": {"name": "mdkv", "sigma": 50}, "k": 1}
        reply = server.post(f"{CORPUS}/search", body | {"filter": {"vertices": {"lte": most}}})
        return reply["hits"][0]["id"]

    with start_server("--max-assignment-vertices", 10) as server:
        server.load("c", graphs)
        assert nearest(server, graphs[0], 5) == "m0"
        assert nearest(server, graphs[-2], 10) == "middle0"
    assert nearest(start_server(db=server.db), graphs[-1], 30) == "big0"
