"""A limit on the size of the server's files stands for a full disk, and needs no privileges."""

import resource

import pytest

from tests.faults.common import eventually, export, run_sql
from tests.graphs import molecules

GRAPHS = molecules(100)


def set_room(server, size):
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.fixture
def full(start_server):
    """A server with a corpus, whose disk has no room for one more page."""
    server = start_server()
    server.call("PUT", "/v1/corpora/c", {"kernel": "mdkv"})
    server.load("c", GRAPHS)
    set_room(server, 16384)
    return server


def test_writes_get_507_change_nothing_and_resume(full, start_server):
    corpus, more = "/v1/corpora/c", molecules(10, seed=1, prefix="more")
    before = full.get("/v1/corpora")
    for request in (
        ("POST", f"{corpus}/graphs", more),
        ("POST", f"{corpus}/graphs", molecules(5000, prefix="spooled")),
        ("POST", "/v1/corpora/new/graphs", more),
        ("PUT", f"{corpus}/graphs/m0", {"nodes": ["C"]}),
        ("DELETE", f"{corpus}/graphs/m0"),
        ("PUT", corpus, {"kernel": "wl"}),
        ("DELETE", corpus),
        ("POST", f"{corpus}/calibrate", {}),
        ("POST", f"{corpus}/matrix?async=true", {}),
        ("GET", "/v1/backup"),
    ):
        assert full.problem(507, *request)["code"] == "disk_full", request[:2]
    assert full.get("/v1/corpora") == before
    assert full.get("/v1/jobs") == {"jobs": []}

    set_room(full, resource.RLIM_INFINITY)
    full.post(f"{corpus}/graphs", more)
    full.kill()
    assert export(start_server(db=full.db), corpus) == GRAPHS + more


def test_reads_go_on_and_what_they_made_is_stored_later(full, start_server):
    def row(server, kernel):
        return server.post("/v1/corpora/c/row", {"query": "m0", "kernel": kernel})

    first = row(full, "mdks")
    assert first.pop("provisional")
    eventually(lambda: "cannot store the cache" in full.log.read_text())

    set_room(full, resource.RLIM_INFINITY)
    eventually(lambda: run_sql(full.db, "SELECT count(*) FROM features") == [(2 * len(GRAPHS),)])
    full.kill()
    server = start_server(db=full.db)
    assert row(server, "mdks") == first
    assert server.metric("graphkin_cache_relabeled_total") == 0


def test_a_failed_upload_gives_its_space_back(start_server):
    server = start_server()
    corpus = server.load("c", GRAPHS)
    set_room(server, 400 << 10)
    server.problem(507, "POST", f"{corpus}/graphs", [{"nodes": list(range(30))}] * 5000)
    assert server.db.with_name(f"{server.db.name}-wal").stat().st_size == 0
    assert server.post(f"{corpus}/graphs", {"nodes": ["C"]})["inserted"] == 1


def test_a_write_goes_on_without_features_that_the_disk_has_no_room_for(start_server):
    server = start_server()
    server.call("PUT", "/v1/corpora/c", {"kernel": {"name": "wl", "h": 20}})
    set_room(server, 1 << 20)
    corpus = server.load("c", molecules(500, size=24))
    assert run_sql(server.db, "SELECT count(*) FROM features") == [(0,)]
    first = server.post(f"{corpus}/row", {"query": "m0"})
    server.kill()
    assert start_server(db=server.db).post(f"{corpus}/row", {"query": "m0"}) == first


def test_a_job_whose_result_does_not_fit_fails_and_leaves_no_file(start_server):
    server = start_server()
    corpus = server.load("c", molecules(600, size=5))
    set_room(server, 2 << 20)
    job = server.post(f"{corpus}/matrix?async=true", {"kernel": "lak", "format": "npy"})
    error = eventually(lambda: server.get(f"/v1/jobs/{job['id']}").get("error"))
    assert error["code"] == "disk_full"
    assert not list(server.db.parent.glob("*-files/*"))
