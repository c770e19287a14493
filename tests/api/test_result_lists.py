"""Offsets, combined queries and tables, against rankings made here from whole matrices."""

import csv
import io
import json

import pytest

from tests.api.test_edit_distance import tangle
from tests.api.test_search import FILTER, STRANGER, hits_of, with_copies
from tests.wire import wait_until

GRAPHS = with_copies(300, seed=3)
QUERIES = [STRANGER, *(graph["id"] for graph in GRAPHS[:200:3]), STRANGER]
CSV = {"format": "csv"}


@pytest.fixture(scope="module")
def path(server):
    return server.load("lists", GRAPHS)


@pytest.fixture(scope="module")
def awkward(server):
    meta = {"smiles": "CO", "value": 1, "note": '=1+1,"x"\n'}
    graphs = [
        {"id": "=a", "nodes": ["C", "O"], "edges": [[0, 1]], "class": "x", "meta": meta},
        {"id": "b,", "nodes": ["C", "O"], "edges": [[0, 1]], "meta": {"k,1": [1]}},
        {"id": "far", "nodes": ["N"], "meta": {"other": True}},
    ]
    return server.load("awkward", graphs)


def rows_of(reply):
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.reader(io.StringIO(reply.text, newline="")))


def table(server, route, body):
    return rows_of(server.send("POST", route, body | CSV))


def combined(values, distances, ids, terms):
    best = []
    for column, name in enumerate(ids):
        scores = [
            (-row[column], distances[query][column], column, query)
            for query, row in enumerate(values)
            if row[column] >= terms.get("min_value", 0)
            and distances[query][column] <= terms.get("max_distance", float("inf"))
        ]
        if scores and (terms.get("include_self") or name not in QUERIES):
            best.append(min(scores))
    k = terms.get("k", len(ids) if "max_distance" in terms else 10)
    page = sorted(best)[terms.get("offset", 0) :][:k]
    return [(ids[column], -value, distance, query) for value, distance, column, query in page]


@pytest.mark.parametrize("chosen", [{}, {"filter": FILTER}])
@pytest.mark.parametrize(
    "kernel",
    ["nspd", "mdks", "ged", {"name": "wl", "normalize": False}, {"name": "mdkv", "sigma": 1e-3}],
)
def test_combined_hits_are_the_top_of_the_best_values(server, path, kernel, chosen):
    body = {"kernel": kernel} | chosen
    matrix = server.post(f"{path}/matrix", body | {"rows": QUERIES})
    values = matrix["values"]
    distances = server.post(f"{path}/matrix", body | {"rows": QUERIES, "output": "distance"})[
        "values"
    ]
    everything = combined(values, distances, matrix["columns"], {"k": 1000})
    _, value, distance, _ = everything[len(everything) // 2]
    for terms in [
        {},
        {"k": 1},
        {"k": 1000},
        {"k": 7, "offset": 5},
        {"offset": 1000},
        {"k": 80, "include_self": True},
        {"k": 1000, "min_value": value},
        {"max_distance": distance, "offset": 2},
    ]:
        asked = body | terms | {"queries": QUERIES, "combine": "max"}
        expected = combined(values, distances, matrix["columns"], terms)
        hits = server.post(f"{path}/search", asked)["hits"]
        assert [(h["id"], h["value"], h["distance"], h["query"]) for h in hits] == expected
        rows = table(server, f"{path}/search", asked)[1:]
        assert [(r[2], float(r[3]), float(r[4]), int(r[0])) for r in rows] == expected


def test_no_queries_combine_to_no_hits(server, path):
    assert server.post(f"{path}/search", {"queries": [], "combine": "max"})["hits"] == []


def test_pages_join_up(server, path):
    def hits(**terms):
        return hits_of(server.post(f"{path}/search", {"query": STRANGER} | terms))

    whole = hits(k=1000)
    assert [hit for start in range(0, 400, 70) for hit in hits(k=70, offset=start)] == whole
    assert hits(offset=3) == whole[3:13]
    assert hits(offset=3, max_distance=1e9) == hits(offset=3, k=2**63 - 1) == whole[3:]
    assert hits(offset=10**9, k=2**63 - 1) == []


def test_a_batch_as_a_table_of_several_pieces(server, path):
    body = {"queries": QUERIES, "k": 200, "offset": 4}
    results = server.post(f"{path}/search", body)["results"]
    assert (
        hits_of(results[0])
        == hits_of(server.post(f"{path}/search", {"query": STRANGER, "k": 204}))[4:]
    )
    header, *rows = table(server, f"{path}/search", body | {"fields": []})
    assert header == ["query", "query_id", "id", "value", "distance"]
    assert [(int(q), name, hit, float(v), float(d)) for q, name, hit, v, d in rows] == [
        (number, "" if query is STRANGER else query, *hit)
        for number, (query, result) in enumerate(zip(QUERIES, results, strict=True))
        for hit in hits_of(result)
    ]


def test_the_columns_of_a_search(server, awkward):
    body = {"query": "b,", "k": 1, "kernel": "ged", "filter": {"not": {"meta.absent": 1}}}
    reply = server.send("POST", f"{awkward}/search", body, headers={"Accept": "text/csv"})
    assert dict(zip(*rows_of(reply), strict=True)) == {
        "id": "'=a",
        "value": "1",
        "distance": "0",
        "class": "x",
        "smiles": "CO",
        "meta.value": "1",
        "note": '\'=1+1,"x"\n',
    }
    plain = server.post(f"{awkward}/search", body)
    assert json.loads(reply.headers["graphkin-kernel"]) == plain["kernel"]
    assert json.loads(reply.headers["graphkin-warnings"]) == plain["warnings"] != []


def test_the_columns_of_pairs(server, awkward):
    body = {"kernel": "ged", "max_distance": 0}
    chosen = body | {"fields": ["meta.smiles", "meta.k,1", "vertices"]}
    expected = [
        [
            "a",
            "b",
            "value",
            "distance",
            *(f"{end}.{name}" for end in "ab" for name in ("smiles", "k,1", "vertices")),
        ],
        ["'=a", "b,", "1", "0", "CO", "", "2", "", "[1]", "2"],
    ]
    assert table(server, f"{awkward}/pairs", chosen) == expected
    job = f"/v1/jobs/{server.post(f'{awkward}/pairs?async=true', chosen | CSV)['id']}"
    wait_until(lambda: server.get(job)["state"] not in ("queued", "running"))
    result = server.send("GET", f"{job}/result")
    assert rows_of(result) == expected
    assert json.loads(result.headers["graphkin-kernel"])["name"] == "ged"
    assert "b.other" in table(server, f"{awkward}/pairs", body)[0]
    assert "b.other" not in table(server, f"{awkward}/pairs", body | {"filter": {"vertices": 2}})[0]


@pytest.mark.parametrize(
    "terms", [{"k": 40}, {"min_value": 2}, {"min_value": 0.5, "filter": FILTER}]
)
def test_a_table_has_the_same_pairs(server, path, terms):
    rows = table(server, f"{path}/pairs", terms)[1:]
    pairs = server.post(f"{path}/pairs", terms)["pairs"]
    assert [(r[0], r[1], float(r[2]), float(r[3])) for r in rows] == [
        tuple(p.values()) for p in pairs
    ]


def test_a_table_goes_on_past_many_graphs_without_a_pair(server):
    graphs = [{"id": f"g{i}", "nodes": [f"L{min(i, 898)}"]} for i in range(900)]
    body = {"kernel": "wl", "min_value": 0.5, "fields": []}
    rows = table(server, f"{server.load('sparse', graphs)}/pairs", body)
    assert rows[1:] == [["g898", "g899", "1", "0"]]


def test_when_time_runs_out(server):
    near = tangle(1) | {"id": "near", "edges": tangle(1)["edges"][1:]}
    path = server.load("unfinished", [tangle(1), near, tangle(2)])
    brief = {"kernel": "ged", "time_limit": 0.5}
    together = {"queries": ["tangle1"], "combine": "max"}
    reply = server.post(f"{path}/search", brief | together)
    assert (reply["complete"], [(h["id"], h["query"]) for h in reply["hits"]]) == (
        False,
        [("near", 0)],
    )
    assert reply["complete_to"] >= 1
    assert server.post(f"{path}/search", brief | together | {"k": 1})["complete"]
    brief["time_limit"] = 1e-9
    reply = server.post(
        f"{path}/search", brief | together | {"queries": ["tangle1", tangle(3, 38)]}
    )
    assert (reply["complete"], reply["complete_to"]) == (False, None)
    for route, keys in [("search", together), ("search", {"query": "near"}), ("pairs", {"k": 1})]:
        problem = server.problem(413, "POST", f"{path}/{route}", brief | keys | CSV)
        assert problem["code"] == "time_limit"


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"offset": -1}, "/offset"),
        ({"offset": 10**9 + 1}, "/offset"),
        ({"combine": "sum"}, "/combine"),
        ({"combine": "max"}, "/combine"),
        ({"format": "npy"}, "/format"),
        ({"fields": ["class"]}, "/fields"),
        (CSV | {"fields": "class"}, "/fields"),
        (CSV | {"fields": ["class", 1]}, "/fields/1"),
        (CSV | {"fields": ["smiles"]}, "/fields/0"),
    ],
)
def test_bad_keys_are_named(server, path, keys, pointer):
    reply = server.send("POST", f"{path}/search", {"query": STRANGER} | keys)
    assert (reply.is_client_error, reply.json()["pointer"]) == (True, pointer)
