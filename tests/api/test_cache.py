"""What the cache of features costs: memory, relabeling, and work for each other corpus."""

import random

import pytest

from tests.faults.common import eventually, run_sql
from tests.graphs import molecules
from tests.harness import SANITIZED, Server

MIB = 1 << 20
CORPUS = "/v1/corpora/c"
CHEAP = {"name": "wl", "h": 0}
DEEP = {"name": "wl", "h": 10, "edge_labels": False}


def create(server, graphs, kernel=CHEAP, name="c"):
    server.call("PUT", f"/v1/corpora/{name}", {"kernel": kernel})
    return server.load(name, graphs)


def search(server, kernel, path=CORPUS, **terms):
    return server.send("POST", f"{path}/search", {"query": "m0", "kernel": kernel, **terms})


def cache_bytes(server):
    return server.metric("graphkin_cache_bytes")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A database with eight segments, the bytes of their DEEP features, and a search's reply."""
    with Server(tmp_path_factory.mktemp("large") / "graphkin.db") as server:
        create(server, molecules(8192, size=12))
        backup = server.send("GET", "/v1/backup").content
        reply = search(server, DEEP).json()
        size = int(cache_bytes(server))
        server.kill()
    return backup, size, reply


@pytest.fixture
def start_large(large, start_server, tmp_path):
    """Starts a server on it whose limits are these shares of the features' size."""

    def start(memory, cache, threads=8):
        backup, size, _ = large
        (tmp_path / "large.db").write_bytes(backup)
        limits = ["--max-memory", int(memory * size), "--max-cache", int(cache * size)]
        return start_server(*limits, "--threads", threads, db=tmp_path / "large.db")

    return start


@pytest.mark.parametrize(
    ("memory", "cache", "status"),
    [(0.1, 2, 413), (0.35, 0.3, 200), (0.35, 2, 200), (0.9, 0.45, 200), (1.3, 0, 200)],
)
def test_whether_a_search_fits_does_not_depend_on_earlier_tries(
    large, start_large, memory, cache, status
):
    _, size, expected = large
    server = start_large(memory, cache)
    server.reset_peak_memory()
    before = server.memory()
    for _ in range(3):
        reply = search(server, DEEP)
        assert reply.status_code == status, reply.text
        assert reply.json() == expected if status == 200 else "--max-memory" in reply.text
    assert cache_bytes(server) <= cache * size
    # The allowance is for SQLite's page cache, and for what the allocator keeps for each thread.
    if not SANITIZED:
        assert server.memory("VmHWM") - before < (memory + min(cache, 1)) * size + 40 * MIB


def test_a_cache_that_another_request_has_pinned_is_no_reason_to_refuse(large, start_large):
    server = start_large(0.525, 1.05, threads=1)
    # A job that takes minutes and little memory keeps the next, with its features, in the queue.
    slow = {"name": "mdkv", "h": 10, "sigma": 1, "edge_labels": False}
    jobs = [
        server.post(f"{path}/matrix?async=true", {"kernel": kernel})
        for path, kernel in (
            (create(server, molecules(150, size=300), slow, "slow"), slow),
            (CORPUS, DEEP | {"h": 9}),
        )
    ]
    assert search(server, DEEP).json() == large[2]
    for job in reversed(jobs):
        server.call("DELETE", f"/v1/jobs/{job['id']}")


@pytest.mark.parametrize("kernel", ["shortest-path", {"name": "mdks", "sigma": 2}])
def test_graphs_that_a_request_excludes_are_not_relabeled(start_server, kernel):
    server, graphs = start_server(), molecules(1100)
    create(server, graphs)

    def relabeled_by(route, **body):
        before = server.metric("graphkin_cache_relabeled_total")
        server.post(f"{CORPUS}/{route}", body | {"kernel": kernel})
        return server.metric("graphkin_cache_relabeled_total") - before

    def count(least, most):
        return sum(least <= len(graph["nodes"]) <= most for graph in graphs)

    assert relabeled_by("compare", a="m1", b="m2") == 2
    assert relabeled_by("matrix", rows=["m1"], columns=["m2", "m3"]) == 3
    assert relabeled_by("pairs", k=1, filter={"vertices": {"lte": 4}}) == count(0, 4)
    assert relabeled_by("matrix", filter={"vertices": {"lte": 6}}) == count(5, 6)
    query = {"nodes": ["C"]}
    assert relabeled_by("search", query=query, filter={"vertices": {"lte": 9}}) == count(7, 9)
    assert relabeled_by("search", query=query, filter={"vertices": {"lte": 5}}) == 0
    assert relabeled_by("row", query=query) == count(10, 99)


def test_features_too_large_to_store_serve_from_memory(start_server):
    pick, size = random.Random(0).randrange, 1100
    edges = [[pick(size), pick(size)] for _ in range(4 * size)]
    wide = {"id": "wide", "nodes": list(range(size)), "edges": edges}
    kernel = {"name": "mdkv", "h": 20, "sigma": 1e9, "edge_labels": False}
    body = {"a": "wide", "b": "m0"}
    with start_server() as server:
        create(server, [wide, *molecules(2)], kernel)
        server.post(f"{CORPUS}/row", {"query": "m0"})
        relabeled = server.metric("graphkin_cache_relabeled_total")
        first = server.post(f"{CORPUS}/compare", body)
        assert server.metric("graphkin_cache_relabeled_total") == relabeled == 3 + 1
    assert run_sql(server.db, "SELECT count(*) FROM features") == [(2,)]
    assert start_server(db=server.db).post(f"{CORPUS}/compare", body) == first


def test_a_write_goes_on_without_features_that_do_not_fit_in_memory(start_server):
    with start_server("--max-memory", "4M") as server:
        create(server, molecules(900, size=40), {"name": "wl", "h": 20})
        assert server.metric("graphkin_cache_relabeled_total") == 0
    assert len(search(start_server(db=server.db), None).json()["hits"]) == 10


def test_the_least_recently_used_corpora_are_evicted_and_no_more(start_server):
    server, graphs, count = start_server(), molecules(3), 120
    paths = [create(server, graphs, name=f"c{i}") for i in range(count)]
    expected = search(server, DEEP, paths[0]).json()
    each = int(cache_bytes(server))
    server.stop()

    server = start_server("--max-cache", 20 * each, db=server.db)
    for path in paths:
        assert search(server, DEEP, path).json() == expected
        assert search(server, DEEP, paths[0]).json() == expected
    assert cache_bytes(server) == 20 * each
    assert server.metric("graphkin_cache_evictions_total") == count - 20
    server.stop()
    kept = (
        "SELECT corpora.name FROM feature_sets JOIN corpora ON corpus = corpora.id WHERE bytes > 0"
    )
    assert set(run_sql(server.db, kept)) == {(f"c{i}",) for i in (0, *range(count - 19, count))}


def stored_bytes(server):
    """Of the features of every set but those of the default kernel, which are the smallest."""
    sizes = "SELECT sum(length(body) + 32) AS size FROM features GROUP BY key >> 36 ORDER BY size"
    return sum(size for (size,) in run_sql(server.db, sizes)[1:])


def test_cache_bytes_follows_deletions(start_server):
    with start_server() as server:
        create(server, molecules(200))
        search(server, DEEP)
        full = eventually(lambda: stored_bytes(server))
        for i in range(2, 200):
            server.call("DELETE", f"{CORPUS}/graphs/m{i}")
        search(server, DEEP)
        eventually(lambda: cache_bytes(server) < full / 5)
    assert 0 < cache_bytes(start_server(db=server.db)) == stored_bytes(server) < full / 20


def test_a_former_default_kernel_counts_against_the_cache(start_server):
    with start_server() as server:
        create(server, molecules(200), DEEP)
        server.call("PUT", CORPUS, {"kernel": CHEAP})
        for kernel in (DEEP, CHEAP):
            search(server, kernel)
        assert cache_bytes(server) > 0
    assert 0 < cache_bytes(start_server(db=server.db)) == stored_bytes(server)
