"""Clusters and diverse picks, against RDKit's on the server's own matrix."""

import numpy as np
import pytest
from rdkit.ML.Cluster import Butina
from rdkit.SimDivFilters import MaxMinPicker

from tests.graphs import molecules
from tests.wire import wait_until

# With an index, with bounds, and with values above 1. The first two span two blocks.
CASES = [
    ("wl-oa", 1100),
    ("nspd", 1100),
    ("mdkv", 200),
    ("mdks", 120),
    ({"name": "wl", "normalize": False}, 200),
]
each_case = pytest.mark.parametrize(("kernel", "count"), CASES, ids=str)


@pytest.fixture(scope="module")
def corpus(server):
    return server.load("c", molecules(1100))


def first(count):
    return {"id": {"in": [f"m{i}" for i in range(count)]}}


def matrix(server, corpus, asked):
    reply = server.post(f"{corpus}/matrix", asked)
    return reply["rows"], np.array(reply["values"], float)


@each_case
def test_clusters_are_rdkits(server, corpus, kernel, count):
    asked = {"kernel": kernel, "filter": first(count)}
    ids, values = matrix(server, corpus, asked)
    distances = -values
    np.fill_diagonal(distances, -np.inf)
    # From hardly any neighbours to more than are kept. Each threshold is one of the values.
    for share in (0.002, 0.05, 0.6):
        least = np.quantile(values[np.triu_indices(count, 1)], 1 - share, method="lower")
        expected = Butina.ClusterData(distances, count, -least, isDistData=True)
        reply = server.post(f"{corpus}/clusters", asked | {"min_value": least})
        assert reply["considered"] == count > len(expected) > 1
        assert reply["clusters"] == [
            {"centroid": ids[each[0]], "members": [ids[i] for i in each]} for each in expected
        ]


@each_case
def test_picks_are_rdkits(server, corpus, kernel, count):
    asked = {"kernel": kernel, "filter": first(count)}
    ids, values = matrix(server, corpus, asked)
    _, distances = matrix(server, corpus, asked | {"output": "distance"})
    # RDKit takes one number a pair, so it gets the rank by value and then by distance.
    _, ranks = np.unique(-values.ravel() + 1j * distances.ravel(), return_inverse=True)
    ranks = ranks.reshape(values.shape) + 1.0

    def expected(k, start):
        return list(MaxMinPicker().LazyPick(lambda i, j: ranks[i, j], count, k, start))

    picks = server.post(f"{corpus}/diverse", asked | {"k": 40})["picks"]
    order = expected(40, [0])
    assert [each["id"] for each in picks] == [ids[i] for i in order]
    assert picks[0] == {"id": "m0", "value": None, "distance": None}
    for n in range(1, 40):
        nearest = min(order[:n], key=lambda j, i=order[n]: ranks[i, j])
        assert picks[n]["value"] == values[order[n], nearest]
        assert picks[n]["distance"] == distances[order[n], nearest]

    unlike = ["m7", molecules(4)[3], "m50"]
    picks = server.post(f"{corpus}/diverse", asked | {"k": 10, "unlike": unlike})["picks"]
    assert [each["id"] for each in picks] == [ids[i] for i in expected(13, [7, 3, 50])[3:]]


@pytest.mark.parametrize("kernel", ["wl", "mdkv"])
def test_copies_few_graphs_and_none(server, kernel):
    corpus = server.load("copies", [{"id": id, "nodes": ["C", "O"]} for id in "abc"])

    def ask(route, **body):
        return server.post(f"{corpus}/{route}", {"kernel": kernel, **body})

    assert [each["id"] for each in ask("diverse", k=10**18)["picks"]] == ["a", "b", "c"]
    assert [each["id"] for each in ask("diverse", k=5, unlike=["b"])["picks"]] == ["a", "c"]
    assert ask("clusters", min_value=0.5)["clusters"][0]["members"] == ["c", "a", "b"]
    assert len(ask("clusters", min_value=1e9)["clusters"]) == 3
    assert ask("clusters", min_value=0.5, filter={"id": "z"})["clusters"] == []
    assert ask("diverse", k=1, filter={"id": "z"})["picks"] == []


@pytest.mark.parametrize(
    ("route", "body"), [("clusters", {"min_value": 0.6}), ("diverse", {"k": 30})]
)
def test_a_job_and_any_thread_count_give_the_same(start_server, route, body):
    replies = []
    for threads in (1, 3):
        server = start_server("--threads", threads)
        path = server.load("c", molecules(150)) + f"/{route}"
        body |= {"kernel": {"name": "mdkv", "sigma": 5}}
        job = "/v1/jobs/" + server.post(f"{path}?async=true", body)["id"]
        wait_until(lambda server=server, job=job: server.get(job)["state"] == "succeeded")
        replies += [server.get(f"{job}/result"), server.post(path, body)]
    assert all(each == replies[0] for each in replies)


def test_memory_is_linear_when_all_graphs_are_neighbours(start_server):
    server = start_server("--max-memory", "64M")
    corpus = server.load("c", molecules(4000, size=3))
    [cluster] = server.post(f"{corpus}/clusters", {"kernel": "wl", "min_value": 0})["clusters"]
    assert len(cluster["members"]) == 4000


@pytest.mark.parametrize(
    ("status", "route", "body", "pointer"),
    [
        (422, "clusters", {}, "/min_value"),
        (422, "clusters", {"min_value": "high"}, "/min_value"),
        (422, "diverse", {}, "/k"),
        (422, "diverse", {"k": 0}, "/k"),
        (404, "diverse", {"k": 1, "unlike": ["m0", "gone"]}, "/unlike/1"),
    ],
)
def test_a_bad_request_says_where(server, corpus, status, route, body, pointer):
    assert server.problem(status, "POST", f"{corpus}/{route}", body)["pointer"] == pointer
