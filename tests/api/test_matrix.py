"""Rows and matrices: which graphs, in what order, and in which format."""

import csv
import io
import json

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from tests.graphs import molecules

GRAPHS = molecules(1100, seed=4)


@pytest.fixture(scope="module")
def path(server):
    return server.load("matrix", GRAPHS)


def array(server, path, body):
    return np.load(io.BytesIO(server.send("POST", path, body | {"format": "npy"}).content))


@pytest.mark.parametrize("kernel", ["mdks", "wl"])
def test_every_format_holds_the_same_bits(server, path, kernel):
    body = {"kernel": kernel, "rows": [graph["id"] for graph in GRAPHS[:300]]}
    plain = server.post(f"{path}/matrix", body)
    values = np.array(plain["values"])
    assert values.shape == (300, 1100)
    assert (array(server, f"{path}/matrix", body) == values).all()

    reply = server.send("POST", f"{path}/matrix", body, headers={"Accept": "text/csv"})
    header, *lines = csv.reader(io.StringIO(reply.text))
    assert header[1:] == plain["columns"] and [line[0] for line in lines] == plain["rows"]
    assert (np.array([line[1:] for line in lines], float) == values).all()
    assert json.loads(reply.headers["Graphkin-Kernel"]) == plain["kernel"]

    reply = server.send("POST", f"{path}/matrix", body | {"format": "libsvm"})
    cells, classes = load_svmlight_file(io.BytesIO(reply.content), zero_based=True)
    assert (cells.toarray() == np.c_[1:301, values]).all()
    assert list(classes) == [1 + (graph["class"] == "inactive") for graph in GRAPHS[:300]]


@pytest.mark.parametrize("kernel", ["mdks", "wl"])
def test_a_triangle_holds_the_bits_of_the_whole(server, path, kernel):
    some = [graph["id"] for graph in GRAPHS[::-9]]
    for sides in {}, {"filter": {"class": "active"}}, {"graphs": some}, {"graphs": []}:
        body = sides | {"kernel": kernel, "output": "distance" if "graphs" in sides else "value"}
        whole = array(server, f"{path}/matrix", body)
        triangle = array(server, f"{path}/matrix", body | {"triangle": True})
        assert np.array_equal(triangle, whole[np.triu_indices(len(whole))])
    for wrong in {"format": "csv"}, {"format": "npy", "rows": some}:
        problem = server.problem(422, "POST", f"{path}/matrix", wrong | {"triangle": True})
        assert (problem["code"], problem["pointer"]) == ("conflicting_keys", "/triangle")


def test_accept_is_weighed_and_the_body_overrules_it(server, path):
    def type_for(accept, **body):
        reply = server.send(
            "POST", f"{path}/row", {"query": "m0", **body}, headers={"Accept": accept}
        )
        return reply.headers["content-type"].split(";")[0]

    assert type_for("*/*") == "application/json"
    assert type_for("application/json;q=0.2, application/x-npy") == "application/x-npy"
    assert type_for("text/*") == type_for("text/csv, */*") == "text/csv"
    assert type_for("text/csv; Q=0.5, */*") == type_for("text/html") == "application/json"
    assert type_for("application/*, application/json;q=0") == "application/x-npy"
    assert type_for("text/csv", format="json") == "application/json"


def test_the_order_asked_for_is_kept(server, path):
    whole = server.post(f"{path}/row", {"query": "m7"})
    assert whole["ids"] == [graph["id"] for graph in GRAPHS]
    some = server.post(f"{path}/row", {"query": "m7", "columns": ["m1099", GRAPHS[3], "m3", "m7"]})
    assert some["values"] == [whole["values"][i] for i in (1099, 3, 3, 7)]
    assert array(server, f"{path}/row", {"query": "m7"}).tolist() == whole["values"]


@pytest.mark.parametrize(("rows", "columns"), [(0, 0), (0, 2), (2, 0)])
@pytest.mark.parametrize("kernel", ["st-mdkv", "wl"])
def test_an_empty_side_gives_an_empty_matrix(server, rows, columns, kernel):
    body = {"rows": GRAPHS[:rows], "columns": GRAPHS[:columns], "kernel": kernel}
    assert server.post("/v1/matrix", body)["values"] == [[]] * rows
    assert array(server, "/v1/matrix", body).shape == (rows, columns)


@pytest.mark.parametrize(
    ("conditions", "holds"),
    [
        ({"class": "active"}, lambda g: g["class"] == "active"),
        ({"vertices": {"gt": 5, "lte": 9}}, lambda g: 5 < len(g["nodes"]) <= 9),
        ({"edges": 3, "class": {"ne": "x"}}, lambda g: len(g["edges"]) == 3),
        ({"meta.mass": {"gte": 40, "lt": 90}}, lambda g: 40 <= g["meta"]["mass"] < 90),
        ({"meta.vendor": {"in": ["c", 1, "a"]}}, lambda g: g["meta"]["vendor"] != "b"),
        ({"meta.vendor": {"not_in": ["c", "a"]}}, lambda g: g["meta"]["vendor"] == "b"),
        ({"meta.vendor": {"gt": 0}}, lambda g: False),
        ({"meta.absent": 1}, lambda g: False),
    ],
)
def test_a_filter_picks_the_columns(server, path, conditions, holds):
    whole = server.post(f"{path}/row", {"query": "m0", "kernel": "wl"})
    row = server.post(f"{path}/row", {"query": "m0", "kernel": "wl", "filter": conditions})
    assert row["ids"] == [graph["id"] for graph in GRAPHS if holds(graph)]
    assert row["values"] == [v for v, g in zip(whole["values"], GRAPHS, strict=True) if holds(g)]


def test_filters_tell_values_apart_as_json_does(server):
    metas = [True, "true", 1, "1", None, 2**60, 2**60 + 1]
    graphs = [{"id": i, "nodes": [], "class": i, "meta": {"k": m}} for i, m in enumerate(metas)]
    path = server.load("typed", graphs)

    def passing(conditions):
        return server.post(f"{path}/matrix", {"filter": conditions})["rows"]

    assert [passing({"meta.k": meta}) for meta in metas] == [[str(i)] for i in range(len(metas))]
    assert passing({"class": 1.0}) == passing({"class": "1"}) == ["1"]
    assert passing({"class": {"gte": 5}}) == ["5", "6"]


@pytest.mark.parametrize(
    ("status", "body", "pointer"),
    [
        (404, {"rows": ["m0", "nope"]}, "/rows/1"),
        (422, {"rows": "m0"}, "/rows"),
        (422, {"colums": []}, "/colums"),
        (422, {"format": "xml"}, "/format"),
        (422, {"task": "regression"}, "/task"),
        (422, {"filter": {"mass": 1}}, "/filter/mass"),
        (422, {"filter": {"edges": {"in": [1, "2"]}}}, "/filter/edges/in/1"),
        (422, {"filter": {}, "rows": [], "columns": []}, "/filter"),
        (422, {"rows": [{"nodes": [[], {}]}]}, "/rows/0/nodes/"),
    ],
)
def test_a_bad_request_is_pointed_at(server, path, status, body, pointer):
    assert server.problem(status, "POST", f"{path}/matrix", body)["pointer"].startswith(pointer)


def test_ids_stay_text_in_a_spreadsheet(server):
    ids = ["=1+1", "@SUM(A1)", "-2+3", " =x", 'a,"b"\nc', "-7"]
    body = {"graphs": [{"id": name, "nodes": []} for name in ids], "format": "csv"}
    header, *lines = csv.reader(io.StringIO(server.send("POST", "/v1/matrix", body).text))
    expected = ["'=1+1", "'@SUM(A1)", "'-2+3", "' =x", 'a,"b"\nc', "-7"]
    assert header[1:] == [line[0] for line in lines] == expected


def with_classes(classes):
    return [{"nodes": ["C"]} | ({} if name is None else {"class": name}) for name in classes]


def libsvm_labels(server, rows, columns, **more):
    body = {"rows": with_classes(rows), "columns": with_classes(columns), "kernel": "wl", **more}
    reply = server.send("POST", "/v1/matrix", body | {"format": "libsvm"})
    return [float(line.split()[0]) for line in reply.raise_for_status().text.splitlines()]


@pytest.mark.parametrize(
    ("classes", "task", "labels"),
    [
        (["+1", "-1", "7", None], None, [1, -1, 7, 0]),
        (["b", "a", "5", None], None, [3, 2, 1, 0]),
        (["01", "1", "2"], None, [3, 1, 2]),
        ([None, "0", "1"], None, [2, 0, 1]),
        (["0.5", "1.5"], None, [0.5, 1.5]),
        (["1.2", "1.7", "2", "3e10", "4e10"], "classification", [1, 3, 2, 4, 5]),
        (["1.2", "1.7", "2", "02", None], "regression", [1.2, 1.7, 2, 2, 0]),
    ],
)
def test_libsvm_labels(server, classes, task, labels):
    assert libsvm_labels(server, classes, classes, **({"task": task} if task else {})) == labels


def test_rows_of_new_classes_change_no_label_and_share_none(server):
    assert libsvm_labels(server, ["a", "b", "c", "d", None], ["b", "d"]) == [3, 1, 4, 2, 0]
    assert libsvm_labels(server, ["1", "01", "x", "5"], ["01"]) == [2, 1, 3, 5]


@pytest.mark.parametrize(
    ("classes", "more"),
    [(["1.2", "1.7"], {}), (["3e10", "4e10"], {}), (["1", "a"], {"task": "regression"})],
)
def test_labels_that_would_mislead_libsvm_are_refused(server, classes, more):
    body = {"graphs": with_classes(classes), "format": "libsvm", **more}
    assert "egression" in server.problem(422, "POST", "/v1/matrix", body)["detail"]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_header_of_ids_claims_its_memory(start_server, form):
    server = start_server("--max-memory", "8M")
    for start in range(0, 45000, 9000):
        path = server.load("c", [{"id": f"{start + i:0200}", "nodes": []} for i in range(9000)])
    row = {"query": {"nodes": []}, "kernel": "wl"}
    assert server.send("POST", f"{path}/row", row | {"format": "npy"}).is_success
    assert (
        server.problem(413, "POST", f"{path}/row", row | {"format": form})["code"] == "memory_limit"
    )
