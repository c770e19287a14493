"""Filters against a plain Python reading of docs/filters.md, and the listings that take them."""

import csv
import io
import json
import operator
import random

import pytest

from tests.graphs import molecules

KEYS = ["a", "b", "a.b", "0", 'q"\\', ""]
SCALARS = [0, 1, 2.5, -3, 2**60, 2**60 + 1, "1", "x", "Xy", 'a"]\\', "é\n", "", True, False, None]
BOUNDS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def random_value(rng, depth):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return random_object(rng, depth - 1) if kind == 3 else rng.choice(SCALARS)


def random_object(rng, depth):
    return {key: random_value(rng, depth) for key in rng.sample(KEYS, rng.randrange(5))}


def random_filter(rng, depth=2):
    kind = rng.randrange(8) if depth else 7
    if kind < 2:
        return {["and", "or"][kind]: [random_filter(rng, depth - 1) for _ in range(2)]}
    if kind < 4:
        return (
            {"not": random_filter(rng, depth - 1)} if kind == 2 else {"text": rng.choice("xY1]a")}
        )
    ordered = [each for each in SCALARS if type(each) in (int, float, str)]
    tests = rng.choice(
        [
            {rng.choice(["eq", "ne"]): rng.choice(SCALARS)},
            {rng.choice(["in", "not_in"]): rng.sample(SCALARS, 5)},
            {name: rng.choice(ordered) for name in rng.sample(list(BOUNDS), rng.randint(1, 2))},
            {"contains": rng.choice(["x", "XY", '"]\\', "\n", "5", "u00"])},
            {"exists": rng.random() < 0.5},
        ]
    )
    return {"meta." + ".".join(rng.choices([*KEYS, "1"], k=rng.choice([1, 1, 2, 2, 3]))): tests}


def members(value):
    return [each for item in value for each in members(item)] if type(value) is list else [value]


def leaves(value):
    inner = value.values() if type(value) is dict else value if type(value) is list else None
    return [value] if inner is None else [each for item in inner for each in leaves(item)]


def reached(value, steps):
    if not steps:
        return [value]
    if type(value) is dict:
        for taken in range(len(steps), 0, -1):
            if (key := ".".join(steps[:taken])) in value:
                return reached(value[key], steps[taken:])
    if type(value) is not list:
        return []
    if steps[0].isdecimal():
        return reached(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else []
    return [each for item in members(value) for each in reached(item, steps)]


def kind_of(value):
    return float if type(value) is int else type(value)


def contains(value, text):
    return kind_of(value) in (str, float) and text.lower() in str(value).lower()


def passes(graph, conditions):
    [(key, tests)] = conditions.items()
    if key in ("and", "or"):
        return {"and": all, "or": any}[key](passes(graph, each) for each in tests)
    if key == "not":
        return not passes(graph, tests)
    if key == "text":
        return any(contains(each, tests) for each in [graph["id"], *leaves(graph["meta"])])
    found = reached(graph["meta"], key.split(".")[1:])
    name, operand = next(iter(tests.items()))
    if name == "exists":
        return bool(found) == operand
    if name == "contains":
        return any(contains(each, operand) for each in members(found))
    if name in BOUNDS:
        return any(
            all(kind_of(each) is kind_of(to) and BOUNDS[n](each, to) for n, to in tests.items())
            for each in members(found)
        )
    choices = [(kind_of(each), each) for each in (operand if "in" in name else [operand])]
    return any((kind_of(each), each) in choices for each in members(found)) == (
        name in ("eq", "in")
    )


def listing(server, corpus, conditions, **query):
    return server.get(f"{corpus}/graphs", params={"filter": json.dumps(conditions), **query})


def ids(server, corpus, conditions):
    return [each["id"] for each in listing(server, corpus, conditions, limit=1000)["graphs"]]


def table(server, corpus, **query):
    reply = server.send("GET", f"{corpus}/graphs", params={"format": "csv", **query})
    assert reply.headers["content-type"] == "text/csv; charset=utf-8", reply.text
    return list(csv.reader(io.StringIO(reply.text, newline="")))


@pytest.fixture(scope="module")
def small(server):
    metas = [
        {"tags": ["acid", "ring"], "y": [1, 9], "lab": {"name": "North"}, "a.b": 1, "a": {"b": 2}},
        {"tags": [], "y": [5], "runs": [{"ic50": 3}, {"ic50": 30}], "a": {"b": 2}},
        {"tags": None, "mass": "46"},
    ]
    graphs = [
        {"id": id, "nodes": ["C"], "meta": m} for id, m in zip(["7", "12", "z"], metas, strict=True)
    ]
    graphs[0]["class"] = "Safe"
    return server.load("small", graphs)


def test_random_filters_agree_with_the_reference(server):
    rng = random.Random(0)
    graphs = [{"id": f"g{i}", "nodes": [], "meta": random_object(rng, 3)} for i in range(150)]
    corpus, splitting = server.load("random", graphs), 0
    for _ in range(500):
        conditions = random_filter(rng)
        expected = [each["id"] for each in graphs if passes(each, conditions)]
        assert ids(server, corpus, conditions) == expected, conditions
        splitting += 0 < len(expected) < len(graphs)
    assert splitting > 250


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"id": 7.0}, ["7"]),
        ({"id": {"in": ["z", 12]}}, ["12", "z"]),
        ({"id": {"gt": 7}}, ["12"]),
        ({"id": {"gt": "7"}}, ["z"]),
        ({"class": {"exists": False}}, ["12", "z"]),
        ({"meta.tags": "ring", "class": "Safe"}, ["7"]),
        ({"meta.tags": {"exists": True}}, ["7", "12", "z"]),
        ({"meta.y": {"gt": 2, "lt": 8}}, ["12"]),
        ({"meta.y.1": 9}, ["7"]),
        ({"meta.runs.ic50": {"gt": 10}}, ["12"]),
        ({"meta.a.b": 1}, ["7"]),
        ({"meta.a.b": 2}, ["12"]),
        ({"text": "safe"}, ["7"]),
        ({"text": "name"}, []),
        ({"not": {"text": "NORTH", "meta.y": 5}}, ["7", "12", "z"]),
        ({"or": [{"meta.y": {"gt": 8}}, {"meta.y": {"lt": 6}, "id": "12"}]}, ["7", "12"]),
    ],
)
def test_examples_on_listings_and_queries(server, small, conditions, expected):
    assert ids(server, small, conditions) == expected
    reply = server.post(f"{small}/matrix", {"kernel": "wl", "filter": conditions})
    assert (reply["rows"], reply["warnings"]) == (expected, [])


@pytest.mark.parametrize(
    ("conditions", "said"),
    [
        ({"meta.tgs": {"ne": 1, "gt": 0}}, '"meta.tgs", which no graph has'),
        ({"not": {"meta.lab.nme": {"exists": True}}}, '"meta.lab.nme", which no graph has'),
        ({"meta.mass": {"lt": 50}}, "only texts"),
        ({"meta.y": "5"}, "only numbers"),
        ({"meta.lab": "North"}, "only objects"),
        ({"class": {"gt": 1}}, "only texts"),
    ],
)
def test_a_field_that_cannot_match_draws_one_warning(server, small, conditions, said):
    [warning] = listing(server, small, conditions)["warnings"]
    assert said in warning
    asked = {"kernel": "wl", "query": "z", "filter": conditions}
    assert server.post(f"{small}/search", asked)["warnings"] == [warning]
    for reply in (
        server.send("POST", f"{small}/row", asked | {"format": "csv"}),
        server.send("GET", f"{small}/export", params={"filter": json.dumps(conditions)}),
    ):
        assert json.loads(reply.headers["Graphkin-Warnings"]) == [warning]


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {"id": "z"}


@pytest.mark.parametrize(
    ("status", "conditions", "pointer"),
    [
        (422, {"or": []}, "/or"),
        (422, {"or": [{"id": 1}, {}]}, "/or/1"),
        (422, {"not": {"id": {}}}, "/not"),
        (422, {"and": {"id": 1}}, "/and"),
        (422, {"text": ""}, "/text"),
        (422, {"id": {"exists": 1}}, "/id/exists"),
        (422, {"edges": {"contains": "1"}}, "/edges/contains"),
        (422, {"meta" + ".a" * 33: 1}, "/meta" + ".a" * 33),
        (413, {"text": "x" * 129}, "/text"),
        (413, nested(9), "/not" * 9),
        (413, {"or": [{"id": i} for i in range(65)]}, "/or/64/id"),
    ],
)
def test_a_bad_filter_says_where(server, small, status, conditions, pointer):
    problem = server.problem(status, "POST", f"{small}/matrix", {"filter": conditions})
    assert problem["pointer"] == "/filter" + pointer
    problem = server.problem(
        status, "GET", f"{small}/export", params={"filter": json.dumps(conditions)}
    )
    assert pointer in problem["detail"]


def test_filters_at_the_limits_work(server, small):
    assert ids(server, small, nested(8)) == ["z"]
    assert ids(server, small, {"or": [{"id": i} for i in range(64)]}) == ["7", "12"]
    long = server.load("long", [{"id": id, "nodes": []} for id in ("x" * 127, "y" + "x" * 128)])
    assert ids(server, long, {"text": "x" * 128}) == ["y" + "x" * 128]
    for text in ("", "{", "class=a"):
        server.problem(400, "GET", f"{small}/graphs", params={"filter": text})


def test_pages_exports_and_tables_hold_the_graphs_that_pass(server):
    graphs = molecules(2500, size=3)
    corpus, conditions = server.load("paged", graphs), {"meta.mass": {"lt": 30}}
    expected = [each for each in graphs if each["meta"]["mass"] < 30]
    pages = [{"next_cursor": "", "graphs": []}]
    while (cursor := pages[-1]["next_cursor"]) is not None:
        pages.append(listing(server, corpus, conditions, limit=40, cursor=cursor))
    assert [each for page in pages for each in page["graphs"]] == expected
    assert len(pages) - 1 == -(-len(expected) // 40)
    export = server.send("GET", f"{corpus}/export", params={"filter": json.dumps(conditions)})
    assert list(map(json.loads, export.text.splitlines())) == expected

    header, *rows = table(server, corpus, filter=json.dumps(conditions))
    assert header == ["id", "class", "mass", "vendor"]
    assert [(id, c, {"mass": float(m), "vendor": v}) for id, c, m, v in rows] == [
        (each["id"], each["class"], each["meta"]) for each in expected
    ]
    assert len(table(server, corpus)) == 1 + len(graphs)
    assert [row[0] for row in table(server, corpus, limit=2)] == ["id", "m0", "m1"]
    assert table(server, corpus, filter='{"id": "none"}') == [["id", "class"]]


def test_a_table_has_the_chosen_fields(server, small):
    assert table(server, small, fields="id,vertices,meta.y.1,meta.lab.name,meta.tags") == [
        ["id", "vertices", "y.1", "lab.name", "tags"],
        ["7", "1", "9", "North", '["acid","ring"]'],
        ["12", "1", "", "", "[]"],
        ["z", "1", "", "", ""],
    ]
    asked = server.send("GET", f"{small}/graphs", headers={"Accept": "text/csv"})
    assert asked.text.startswith("id,class,tags,y,")
    server.problem(422, "GET", f"{small}/graphs?format=csv&fields=smiles")
    server.problem(422, "GET", f"{small}/graphs?fields=class")


def test_no_cell_of_a_table_is_a_formula(server):
    meta = {"=key": "@SUM(A1)", "id": " +1+1", "n": -2.5, "in": {"x": '=a"\n,b'}, "t": "a;=b"}
    corpus = server.load("formulas", [{"id": "=1+1", "nodes": [], "class": "-x", "meta": meta}])
    assert table(server, corpus) == [
        ["id", "class", "'=key", "meta.id", "n", "in", "t"],
        ["'=1+1", "'-x", "'@SUM(A1)", "' +1+1", "-2.5", '{"x":"=a\\"\\u000a,b"}', "a;=b"],
    ]
    assert table(server, corpus, fields="meta.in.x")[1][1] == "'=a\"\n,b"


def test_a_table_of_too_many_columns_is_refused(server):
    corpus = server.load("wide", [{"nodes": [], "meta": {f"k{i}": i}} for i in range(1001)])
    assert server.problem(413, "GET", f"{corpus}/graphs?format=csv")["code"] == "column_limit"
    assert len(table(server, corpus, limit=1000)[0]) == 1002
    assert len(table(server, corpus, fields="meta.k7")) == 1002


def test_a_repeated_filter_follows_writes_and_is_never_taken_for_another(server):
    path = server.load("repeated", molecules(1100, size=3))
    long = [f"m{i}" for i in range(60)]
    filters = [{"meta.vendor": vendor} for vendor in "abcab"]
    filters += [{"id": {"in": [*long, last]}} for last in ("m70", "m80")]

    def check_all():
        for each in filters + filters[::-1]:
            listed = server.send("GET", f"{path}/export", params={"filter": json.dumps(each)})
            row = server.post(f"{path}/row", {"query": "m0", "filter": each})
            assert row["ids"] == [json.loads(line)["id"] for line in listed.text.splitlines()]

    check_all()
    server.post(f"{path}/graphs/update", {"filter": filters[0], "meta": {"vendor": "b"}})
    check_all()
