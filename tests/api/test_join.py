"""Pairs that come from a join, over many blocks. tests/unit/test_join.c has every kernel."""

import csv
import io
import random

import pytest

from tests.graphs import molecules
from tests.harness import Server

COUNT = 2400
VENDOR = {"filter": {"meta.vendor": {"ne": "a"}}}


def with_near_copies():
    """The last third are the first with one more atom, or with none."""
    rng, graphs = random.Random(3), molecules(COUNT * 2 // 3, size=40)
    for each in graphs[::4]:  # with many labels, mdkv has a third stage of bounds
        each["nodes"] = rng.choices("BCFHIKNOPS", k=40)
    for original in graphs[: COUNT // 3]:
        copy = original | {"id": f"near-{original['id']}"}
        if rng.random() < 0.8:
            copy["nodes"] = [*original["nodes"], "C"]
            copy["edges"] = [*original["edges"], [rng.randrange(40), 40, "single"]]
        graphs.append(copy)
    return graphs


@pytest.fixture(scope="module")
def corpus(server):
    return server.load("c", with_near_copies())


def by_searches(server, corpus, body):
    """The pairs that start at the first graphs."""
    queries = [each["id"] for each in server.get(f"{corpus}/graphs?limit=150")["graphs"]]
    results = server.post(f"{corpus}/search", body | {"queries": queries, "k": COUNT})["results"]
    return [
        {"a": a, "b": hit["id"], "value": hit["value"], "distance": hit["distance"]}
        for number, (a, result) in enumerate(zip(queries, results, strict=True))
        for hit in result["hits"]
        if hit["id"] not in queries[: number + 1]
    ]


@pytest.mark.parametrize(
    "body",
    [
        {"kernel": "nspd", "min_value": 0.8},
        {"kernel": {"name": "wl-oa", "h": 2}, "max_distance": 0.3},
        {"kernel": "mdkv", "min_value": 0.85},
        {"kernel": "mdks", "min_value": 0.5, "max_distance": 5},
    ],
    ids=str,
)
def test_pairs_are_those_of_searches(server, corpus, body):
    expected = by_searches(server, corpus, body)
    reply = server.post(f"{corpus}/pairs", body)
    assert reply["pairs"][: len(expected)] == expected
    assert sum(pair["distance"] > 0 for pair in expected) > 5
    assert reply["considered"] == COUNT * (COUNT - 1) // 2 > 50 * reply["solved"]


def test_a_table_of_filtered_pairs(server, corpus):
    body = {"kernel": "nspd", "min_value": 0.8}
    vendors = {each["id"]: each["meta"]["vendor"] for each in with_near_copies()}
    expected = [
        [pair["a"], pair["b"]]
        for pair in server.post(f"{corpus}/pairs", body)["pairs"]
        if "a" not in (vendors[pair["a"]], vendors[pair["b"]])
    ]
    text = server.send("POST", f"{corpus}/pairs", body | VENDOR | {"format": "csv"}).text
    assert [row[:2] for row in csv.reader(io.StringIO(text))][1:] == expected != []


def test_a_loose_cutoff_is_left_to_searches(server, corpus):
    """A search under wl scores every pair."""
    reply = server.post(f"{corpus}/pairs", {"kernel": "wl", "min_value": 0.6, "k": 1} | VENDOR)
    assert reply["solved"] == reply["considered"]


def test_a_join_of_features_that_are_paged_out(server, corpus, tmp_path):
    (tmp_path / "tight.db").write_bytes(server.send("GET", "/v1/backup").content)
    with Server(tmp_path / "tight.db", "--max-cache", 0, "--max-memory", "8M") as tight:
        for kernel in ("wl-oa", "mdkv"):
            body = {"kernel": kernel, "min_value": 0.95}
            reply = tight.post(f"{corpus}/pairs", body)
            assert reply["pairs"] == server.post(f"{corpus}/pairs", body)["pairs"] != []
            assert reply["considered"] > 50 * reply["solved"]
