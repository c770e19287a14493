"""Real servers behind a real cluster give what one server gives."""

import time

import dask.array
import graphkin
import numpy as np
import pytest
from distributed import Client as Cluster
from graphkin import Client, GraphkinError

from tests.graphs import KERNELS, molecules

GRAPHS = molecules(150)


@pytest.fixture(scope="module", autouse=True)
def cluster(environment):
    with Cluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as running:
        yield running


@pytest.fixture
def copies(start_server):
    servers = [start_server("--threads", 1) for _ in range(2)]
    for server in servers:
        server.load("c", GRAPHS)
    return servers


def urls(servers):
    return [server.url for server in servers]


def solved(server):
    return server.metric("graphkin_pairs_solved_total")


def test_tiles_make_one_servers_matrix(copies, tmp_path):
    one = Client(copies[0].url).corpus("c")
    for server, count in zip(copies, (150, 130), strict=True):  # so that their own fits differ
        server.load("c", GRAPHS[:count] + molecules(150 - count, seed=1, prefix="x"))
        server.post("/v1/corpora/c/calibrate", {"kernel": "st-mdkv"})
        for i in range(150 - count):
            server.call("DELETE", f"/v1/corpora/c/graphs/x{i}")
    assert one.resolve("st-mdkv") != Client(copies[1].url).corpus("c").resolve("st-mdkv")

    array = graphkin.dask.matrix(urls(copies), "c", kernel="st-mdkv", tile=40)
    before = list(map(solved, copies))
    array.to_zarr(tmp_path / "matrix.zarr")
    shares = np.subtract(list(map(solved, copies)), before)
    assert all(shares) and sum(shares) <= 150 * 151 / 2
    written = dask.array.from_zarr(tmp_path / "matrix.zarr").compute()
    assert written.tobytes() == one.matrix(kernel="st-mdkv").tobytes()

    for terms in (
        {"kernel": "wl", "filter": {"class": "active"}},
        {"rows": ["m7", graphkin.smiles("CCO")], "output": "distance"},
        {"rows": []},
    ):
        tiled = graphkin.dask.matrix(urls(copies), "c", tile=64, **terms).compute()
        assert np.array_equal(tiled, one.matrix(**terms))


def test_a_server_may_be_killed_part_way(copies, cluster):
    wanted = Client(copies[0].url).corpus("c").matrix()
    future = cluster.compute(graphkin.dask.matrix(urls(copies), "c", tile=12))
    while not solved(copies[1]):
        time.sleep(0.002)
    copies[1].kill()
    assert not future.done()
    assert future.result().tobytes() == wanted.tobytes()
    with pytest.warns(UserWarning, match=copies[1].url):
        array = graphkin.dask.matrix(urls(copies), "c", kernel="wl")
    copies[0].kill()
    with pytest.raises(GraphkinError, match="No server could compute"):
        array.compute()


def test_copies_must_match_from_start_to_end(copies):
    wanted = Client(copies[0].url).corpus("c").matrix()
    array = graphkin.dask.matrix(urls(copies), "c", tile=50)
    copies[1].load("c", [{"id": graph["id"], "nodes": ["X"]} for graph in GRAPHS[::10]])
    assert np.array_equal(array.compute(), wanted)
    with pytest.raises(GraphkinError, match="hold different graphs"):
        graphkin.dask.matrix(urls(copies), "c")


@pytest.fixture
def sharded(start_server):
    """Each graph comes three times, so ties cross shards, under ids that sort the wrong way."""
    graphs = [graph | {"id": f"g{999 - i}"} for i, graph in enumerate(GRAPHS[:40] * 3)]
    whole, *shards = (start_server("--threads", 1) for _ in range(4))
    whole.load("c", graphs)
    for shard, part in zip(shards, (graphs[:5], graphs[5:90], graphs[90:]), strict=True):
        shard.load("c", part)
    return Client(whole.url).corpus("c"), shards


def test_shards_give_one_servers_hits(sharded):
    whole, shards = sharded
    queries = ["g999", "g900", GRAPHS[3], GRAPHS[99], graphkin.smiles("c1ccccc1O")]
    for terms in (
        *({"kernel": kernel} for kernel in KERNELS),
        {"k": 500, "min_value": 0.2},
        {"k": 2, "include_self": True},
        {"filter": {"meta.vendor": "a"}},
        {"kernel": {"name": "mdks", "sigma": 1e-3}},  # values underflow, and distance decides
    ):
        found = graphkin.dask.search_many(urls(shards), "c", queries, **terms)
        assert found == whole.search_many(queries, **terms)
    assert graphkin.dask.resolve(urls(shards), "c", "st-mdkv") == whole.resolve("st-mdkv")


def test_a_calibration_that_replies_name_by_its_id_reaches_every_server(start_server):
    graphs = [
        graph | {"nodes": [f"{i}.{v}" for v in range(len(graph["nodes"]))]}
        for i, graph in enumerate(GRAPHS[:70])
    ]
    first, second = servers = [start_server("--threads", 1) for _ in range(2)]
    for server, half in zip(servers, (graphs[:35], graphs[35:]), strict=True):
        server.load("c", graphs)
        server.load("half", half)
    one = Client(first.url).corpus("c")
    named = first.post("/v1/corpora/c/calibrate", {"kernel": "st-mdkv"})["kernel"]
    whole = one.resolve("st-mdkv")
    assert whole["calibration"]["id"] == named["calibration"]
    assert one.calibrate("st-mdkv") == one.expand(named) == whole

    tiled = graphkin.dask.matrix(urls(servers), "c", kernel="st-mdkv", tile=20).compute()
    assert solved(second) and np.array_equal(tiled, one.matrix(kernel="st-mdkv"))
    for server in servers:
        assert server.call("PUT", "/v1/corpora/half", {"kernel": whole})["kernel"] == named
    assert graphkin.dask.search(urls(servers), "half", "m3") == one.search("m3", kernel=whole)


def test_a_search_is_right_or_fails(sharded, monkeypatch):
    whole, shards = sharded

    def search(query, **terms):
        return graphkin.dask.search(urls(shards), "c", query, **terms)

    monkeypatch.setattr("graphkin.dask.shards.MOST_FITTED_GRAPHS", 100)
    with pytest.raises(GraphkinError, match="too many to fit together"):
        search("g999", kernel="mdkv")
    assert search("g999", kernel=whole.resolve("mdkv")) == whole.search("g999", kernel="mdkv")
    with pytest.raises(GraphkinError, match="No shard has"):
        search("CCO", kernel="wl")
    shards[2].load("c", [GRAPHS[0] | {"id": "g999"}])
    with pytest.raises(GraphkinError, match="Two shards hold"):
        search(GRAPHS[0], kernel="wl")
    shards[2].kill()
    with pytest.raises(graphkin.Unreachable):
        search(GRAPHS[0], kernel="wl")
