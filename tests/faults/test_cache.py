"""The stored features: reused, repaired, bounded and never stale."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.common import FIXED_KERNELS, eventually, run_sql
from tests.graphs import KERNELS, molecules

GRAPHS = molecules(80)
CORPUS = "/v1/corpora/c"
QUERY = GRAPHS[0] | {"id": "query"}  # so that only the corpus's own graphs show in the counts


def row(server, kernel=None):
    return server.post(f"{CORPUS}/row", {"query": QUERY, "kernel": kernel, "filter": {}})


def counts(server):
    names = ("relabeled", "loaded", "damaged")
    return tuple(server.metric(f"graphkin_cache_{name}_total") for name in names)


@pytest.fixture
def loaded(start_server):
    server = start_server()
    server.call("PUT", CORPUS, {"kernel": "mdkv"})
    server.load("c", GRAPHS)
    return server


def test_a_restart_loads_features_and_calibrations(loaded, start_server):
    before = [row(loaded, kernel) for kernel in KERNELS]
    loaded.stop()
    server = start_server(db=loaded.db)
    assert [row(server, kernel) for kernel in KERNELS] == before
    assert counts(server) == (0, run_sql(server.db, "SELECT count(*) FROM features")[0][0], 0)


@pytest.mark.parametrize(
    ("damage", "noticed"),
    [
        ("UPDATE features SET body = zeroblob(length(body))", True),
        ("UPDATE features SET body = substr(body, 1, 5)", True),
        ("UPDATE features SET checksum = 1", True),
        ("UPDATE features SET body = (SELECT body FROM features ORDER BY key LIMIT 1)", True),
        ("DELETE FROM features", False),
    ],
)
def test_damaged_features_are_rebuilt_and_stored_again(loaded, start_server, damage, noticed):
    before = row(loaded)
    loaded.stop()
    run_sql(loaded.db, f"{damage} WHERE key % 16 = 3")
    with start_server(db=loaded.db) as server:
        assert row(server) == before
        assert counts(server) == (5, 75, 5 * noticed)
    server = start_server(db=loaded.db)
    assert row(server) == before
    assert counts(server) == (0, 80, 0)


def test_single_graphs_are_loaded_without_the_rest(loaded, start_server):
    row(loaded, "wl")
    loaded.stop()
    server = start_server(db=loaded.db)
    server.post(f"{CORPUS}/compare", {"a": "m0", "b": "m1", "kernel": "wl"})
    assert counts(server) == (0, 2, 0)


def test_concurrent_first_uses_relabel_once_and_share_one_calibration(start_server):
    server = start_server()
    server.load("c", molecules(3000, size=12))
    with ThreadPoolExecutor(8) as threads:
        rows = list(threads.map(lambda _: row(server, "mdks"), range(8)))
    assert all(each == rows[0] for each in rows)
    assert counts(server)[0] == 2 * 3000


def stored_sets(server):
    return {name for (name,) in run_sql(server.db, "SELECT name FROM feature_sets")}


def test_the_number_of_kinds_is_bounded(loaded):
    for seed in range(40):
        row(loaded, {"name": "nh", "seed": seed})
        row(loaded, "wl")
    eventually(lambda: loaded.metric("graphkin_cache_evictions_total"))
    loaded.stop()

    assert len(stored_sets(loaded)) == 1 + 16
    assert run_sql(loaded.db, "SELECT count(*) FROM features") == [(17 * len(GRAPHS),)]


def test_their_size_is_bounded_in_memory_and_on_disk(loaded, start_server):
    usual = stored_sets(loaded)
    answers = {h: row(loaded, {"name": "wl", "h": h}) for h in range(1, 7)}
    eventually(lambda: len(stored_sets(loaded)) == 1 + len(answers))
    limit = int(loaded.metric("graphkin_cache_bytes")) // 2
    loaded.stop()

    with start_server("--max-cache", limit, db=loaded.db) as server:
        for h, answer in answers.items():
            assert row(server, {"name": "wl", "h": h}) == answer
        eventually(lambda: server.metric("graphkin_cache_evictions_total"))
        eventually(lambda: 0 < server.metric("graphkin_cache_bytes") <= limit)
    assert 1 < len(stored_sets(loaded)) < 1 + len(answers)
    [(size,)] = run_sql(loaded.db, "SELECT sum(length(body)) FROM features WHERE key >> 36 > 1")
    assert size <= limit

    start_server("--max-cache", 0, db=loaded.db).stop()
    assert stored_sets(loaded) == usual


def test_a_deleted_corpus_leaves_nothing(loaded):
    row(loaded, "mdks")
    eventually(lambda: len(stored_sets(loaded)) == 2)
    loaded.call("DELETE", CORPUS)
    loaded.stop()
    for table in ("corpora", "graphs", "feature_sets", "features", "calibrations"):
        assert run_sql(loaded.db, f"SELECT count(*) FROM {table}") == [(0,)]


def test_refits_do_not_pile_up(loaded):
    for _ in range(5):
        loaded.post(f"{CORPUS}/calibrate", {})
    assert run_sql(loaded.db, "SELECT count(*) FROM calibrations") == [(1,)]


@pytest.mark.parametrize("restarts", [False, True])
def test_no_kernel_sees_a_graph_that_was_replaced_or_deleted(start_server, restarts):
    server, graphs = start_server(), {}
    others = iter(molecules(40, seed=1))

    def put(*ids):
        graphs.update({key: next(others) | {"id": key} for key in ids})
        server.load("c", [graphs[key] for key in ids])

    def delete(key):
        server.call("DELETE", f"{CORPUS}/graphs/{graphs.pop(key)['id']}")

    def put_under(kernel):
        server.call("PUT", CORPUS, {"kernel": kernel})
        put("m1")

    def start_over():
        server.call("DELETE", CORPUS)
        graphs.clear()
        put("m2", "m1", "m0")

    for change in (
        lambda: put(*(f"m{i}" for i in range(12))),
        lambda: put("m0", "m5", "new"),
        lambda: (delete("new"), delete("m3"), put("m3")),
        lambda: put_under("wl"),
        lambda: put_under("mdkv"),
        start_over,
    ):
        change()
        if restarts:
            server.stop()
            server = start_server(db=server.db)
        for kernel in FIXED_KERNELS:
            fresh = server.post("/v1/matrix", {"graphs": list(graphs.values()), "kernel": kernel})
            assert server.post(f"{CORPUS}/matrix", {"kernel": kernel}) == fresh
    assert server.metric("graphkin_cache_damaged_total") == 0
