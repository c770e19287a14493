"""Direction, weights and measurements: each format fills them, and they are stored whole."""

import json
import random

import networkx as nx
import pytest

from tests.api.uploads import one, refused, stored, warnings, zipped

LABELS, WEIGHTS, ROWS = ["C", "N", "O"], [0.5, 9], [[0.1, 2], [0.3, 1], [0, 7.5]]
PLAIN = {"nodes": LABELS, "edges": [[0, 1], [1, 2]]}
WHOLE = PLAIN | {"edge_weights": WEIGHTS, "node_attributes": ROWS}

NODES = [{"label": label, "features": row} for label, row in zip(LABELS, ROWS, strict=True)]
LINKS = [{"source": v, "target": v + 1, "weight": weight} for v, weight in enumerate(WEIGHTS)]
BOTH_ARCS = [[0, 1, 1, 2], [1, 0, 2, 1]]
TU = {
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n",
    "graph_indicator": "1\n1\n1\n",
    "node_labels": "C\nN\nO\n",
    "node_attributes": " 0.1,  2.0\n0.3,1\n0, 7.5e0\n",
    "edge_attributes": "0.5\n0.5\n9\n9\n",
}
FORMATS = {
    "native": WHOLE,
    "node-link": {"nodes": NODES, "links": LINKS},
    "d3": {
        "nodes": [node | {"x": 0.5, "y": 1.5, "vx": 0.25} for node in NODES],
        "links": [{"source": v, "target": v + 1, "value": w} for v, w in enumerate(WEIGHTS)],
    },
    "jgf": {
        "graph": {
            "directed": False,
            "nodes": {v: {"metadata": node} for v, node in enumerate(NODES)},
            "edges": LINKS,
        }
    },
    "graphology": {
        "nodes": [
            {"key": v, "attributes": node | {"x": 0.5, "y": 2}} for v, node in enumerate(NODES)
        ],
        "edges": [link | {"undirected": True} for link in LINKS],
    },
    "cytoscape": [
        {"data": node | {"id": v}, "position": {"x": 0.5, "y": 2}, "classes": ""}
        for v, node in enumerate(NODES)
    ]
    + [{"data": link} for link in LINKS],
    "tudataset": zipped(TU),
}


def parts(server, body, **params):
    return {key: value for key, value in one(server, body, **params).items() if key != "node_ids"}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_fills_the_parts_from_its_own_fields(server, name):
    assert parts(server, FORMATS[name]) == WHOLE
    assert warnings(server, FORMATS[name]) == []


@pytest.mark.parametrize("name", FORMATS)
def test_parts_that_are_turned_off_are_reported(server, name):
    off = {"edge_weight": "none", "node_attributes": "none"}
    assert parts(server, FORMATS[name], **off) == PLAIN
    (said,) = warnings(server, FORMATS[name], **off)
    assert 'dropped (1 graph: "node_attributes", "edge_weight")' in said


def test_the_parts_survive_a_restart_and_change_the_digest(start_server):
    numbers = [5e-324, -1e30, 0.1 + 0.2, 2**53 - 1]
    graph = {"id": "g", **WHOLE, "directed": True, "node_attributes": [numbers] * 3}
    server = start_server()
    digests = set()
    for left_out in ("directed", "edge_weights", "node_attributes", None):
        corpus = server.load("c", {key: graph[key] for key in graph if key != left_out})
        digests.add(server.get(corpus)["digest"])
    assert len(digests) == 4
    server.stop()
    assert start_server(db=server.db).get("/v1/corpora/c/graphs/g") == graph


def test_empty_parts_are_no_parts(server):
    empty = {"directed": False, "edge_weights": [1, 1.0], "node_attributes": [[], [], []]}
    corpora = [server.load(f"empty{len(more)}", {"id": 1, **PLAIN} | more) for more in ({}, empty)]
    assert len({server.get(corpus)["digest"] for corpus in corpora}) == 1


@pytest.mark.parametrize("directed", [False, True])
def test_merging_agrees_with_networkx(server, directed):
    rng = random.Random(1)
    sent = []
    for _ in range(50):
        edges = [[rng.randrange(4), rng.randrange(4), rng.choice("ab")] for _ in range(12)]
        weights = [rng.randrange(2, 9) / 4 for _ in edges]
        sent.append({"nodes": [""] * 4, "edges": edges, "edge_weights": weights})
    found, _ = stored(server, [graph | {"directed": directed} for graph in sent])
    for given, graph in zip(sent, found, strict=True):
        wanted = nx.MultiDiGraph() if directed else nx.MultiGraph()
        for edge, weight in zip(given["edges"], given["edge_weights"], strict=True):
            wanted.add_edge(
                *edge, total=wanted.get_edge_data(*edge, {"total": 0})["total"] + weight
            )
        assert len(graph["edges"]) == wanted.number_of_edges()
        assert graph["edge_weights"] == [wanted.edges[edge]["total"] for edge in graph["edges"]]


def test_a_graph_without_weights_gains_none_by_merging(server):
    assert one(server, PLAIN | {"edges": [[0, 1], [1, 0], [1, 2]]}) == PLAIN


def test_two_opposite_arcs_count_as_one_pair(server):
    graph = {"nodes": ["a", "b"], "edges": [[0, 1], [1, 0]], "directed": True}
    assert one(server, graph) == graph
    assert warnings(server, graph) == []
    assert server.get(server.load("cycle", graph))["edges"] == 1


def test_an_undirected_edge_among_arcs_becomes_both_arcs(server):
    loop = {"source": 0, "target": 0, "weight": 3}
    graph = one(server, {"nodes": NODES, "edges": [LINKS[0], loop, LINKS[1] | {"directed": True}]})
    assert graph["directed"]
    assert graph["edges"] == [[0, 1], [1, 0], [0, 0], [1, 2]]
    assert graph["edge_weights"] == [0.5, 0.5, 3, 9]


@pytest.mark.parametrize(
    ("change", "weights_ignoring"),
    [
        ({"edge_weight": [0.5, 0.5, 9, 8]}, [0.5, 17]),
        ({"edge_weight": [0.5, 0.5, 9, 9], "edge_attr": list("aabc")}, [0.5, 9, 9]),
        ({"edge_weight": [0.5, 0.5, 9], "edge_index": [[0, 1, 1], [1, 0, 2]]}, [0.5, 9]),
    ],
)
def test_arcs_without_an_equal_opposite_make_a_directed_graph(server, change, weights_ignoring):
    body = {"x": LABELS, "edge_index": BOTH_ARCS} | change
    graph = one(server, body)
    assert (graph["directed"], graph["edge_weights"]) == (True, change["edge_weight"])
    assert "read as directed" in warnings(server, body)[0]
    assert refused(server, 422, body, direction="refuse")["code"] == "directed_graph"
    for graph in (one(server, body, direction="ignore"), one(server, body | {"directed": False})):
        assert ("directed" in graph, graph["edge_weights"]) == (False, weights_ignoring)


def test_real_features_are_numbers_and_whole_ones_are_labels(server):
    real = {"x": ROWS, "edge_index": BOTH_ARCS, "edge_attr": [[0.5], [0.5], [9], [9]]}
    whole = {"x": [[1.0, 0], [0, 1], [0, 1]], "edge_index": BOTH_ARCS, "edge_attr": [1, 1, 2, 2]}
    assert one(server, real) == WHOLE | {"nodes": [""] * 3}
    assert one(server, whole) == {
        "nodes": ["1,0", "0,1", "0,1"],
        "edges": [[0, 1, "1"], [1, 2, "2"]],
    }
    assert warnings(server, real) == warnings(server, whole) == []
    nodes, edges = warnings(server, [real, whole, real])
    assert '(1 graph: "x")' in nodes
    assert '(1 graph: "edge_attr")' in edges

    named = {"node_attributes": "x", "edge_weight": "edge_attr"}
    assert warnings(server, [real, whole], **named) == []
    graph = one(server, whole, **named)
    assert (graph["nodes"], graph["node_attributes"]) == ([""] * 3, whole["x"])
    assert (graph["edges"], graph["edge_weights"]) == (PLAIN["edges"], [1, 2])
    assert "node_attributes" not in one(server, real, node_label="x")
    assert "look like measurements" in warnings(server, real, node_label="x")[0]


ROADS = {
    "nodes": [
        {"label": "a", "x": 0.5, "y": 1, "size": [2, 3]},
        {"label": "b", "x": 4, "y": 5, "size": [6, 7]},
    ],
    "links": [{"source": 0, "target": 1, "label": "road", "km": 12.5}],
}


def test_options_name_other_fields_and_what_is_left_is_reported(server):
    edges, nodes = warnings(server, ROADS)
    assert '"km"' in edges
    assert '(2 values: "size")' in nodes
    named = {"edge_weight": "km", "node_attributes": "y,size"}
    graph = one(server, ROADS, **named)
    assert (graph["edge_weights"], graph["node_attributes"]) == ([12.5], [[1, 2, 3], [5, 6, 7]])
    assert warnings(server, ROADS, **named) == []
    assert "edge_weights" not in one(server, FORMATS["node-link"], edge_label="weight")


def test_cytoscapes_classes_can_be_the_label(server):
    body = [{"data": {"id": "a"}, "classes": "gene"}, {"data": {"id": "b"}, "classes": ["drug"]}]
    assert one(server, body, node_label="classes")["nodes"] == ["gene", "drug"]


def test_default_fields_that_do_not_fit_are_left_out_with_a_warning(server):
    body = {
        "nodes": [*NODES[:2], {"label": "O", "features": [1]}],
        "links": [link | {"weight": "heavy"} for link in LINKS],
    }
    assert one(server, body) == PLAIN
    edges, nodes = warnings(server, body)
    assert '(2 values: "weight")' in edges
    assert '(3 values: "features")' in nodes
    (said,) = warnings(server, {"nodes": [{"label": "C", "features": ["n/a", 2]}]})
    assert '"features"' in said
    wide = zipped(TU | {"edge_attributes": "1, 2\n" * 4})
    assert "edge_weights" not in one(server, wide)
    assert '(4 values: "attributes")' in warnings(server, wide)[0]


@pytest.mark.parametrize(
    ("body", "params", "words", "pointer"),
    [
        (PLAIN | {"edge_weights": [1]}, {}, "as long as", "/edge_weights"),
        (PLAIN | {"edge_weights": [1, "2"]}, {}, "one number", "/edge_weights/1"),
        (PLAIN | {"edge_weights": [1, -2e30]}, {}, "-2e+30", "/edge_weights/1"),
        (PLAIN | {"edges": [[0, 1]] * 2, "edge_weights": [1e30] * 2}, {}, "sum", None),
        (PLAIN | {"node_attributes": [[1], [2]]}, {}, "as long as", "/node_attributes"),
        (PLAIN | {"node_attributes": [[], [2], [3]]}, {}, "the first has 0", "/node_attributes/1"),
        (PLAIN | {"node_attributes": [[1], [None], [3]]}, {}, "null", "/node_attributes/1"),
        (PLAIN | {"node_attributes": [[1], [2], [1e31]]}, {}, "1e+31", "/node_attributes/2"),
        ({"x": [[0.5], [1, 2]], "edge_index": []}, {}, "the first has 1", "/x/1"),
        ({"x": [[0.5], [None]], "edge_index": []}, {}, "null", "/x/1"),
        (ROADS, {"edge_weight": "mk"}, "edge_weight=km", None),
        (ROADS, {"edge_weight": "km,label"}, "one attribute", None),
        (ROADS, {"edge_weight": "label"}, '"road"', "/links/0"),
        (ROADS, {"node_attributes": "szie"}, "node_attributes=size", None),
        (ROADS, {"node_attributes": "x,szie"}, '"szie"', "/nodes/0"),
        ({"x": ROWS, "edge_index": []}, {"node_attributes": "pos"}, "node_attributes=x", None),
        (zipped(TU | {"node_attributes": "1\nnan\n3"}), {}, '"nan"', "/S_node_attributes.txt"),
        (zipped(TU | {"node_attributes": "1\n2,3\n4"}), {}, "found 2", "/S_node_attributes.txt"),
        (zipped(TU | {"edge_attributes": "1\n"}), {}, "4 lines", "/S_edge_attributes.txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_numbers_and_misspelt_names_are_refused(server, body, params, words, pointer):
    problem = refused(server, 422, body, **params)
    assert words in problem["detail"]
    assert problem.get("pointer") == pointer


def test_too_many_measurements_are_refused(server):
    body = {"nodes": [""], "node_attributes": [[0] * 65536]}
    assert refused(server, 413, body)["code"] == "too_many_measurements"


@pytest.mark.parametrize("option", ["edge_weight", "node_attributes"])
def test_an_option_is_remembered_until_it_is_emptied(start_server, option):
    key = {"edge_weight": "edge_weights"}.get(option, option)
    server = start_server()
    server.post(f"/v1/corpora/c/graphs?{option}=none", PLAIN)
    server.stop()
    server = start_server(db=server.db)
    assert server.get("/v1/corpora/c")[option] == "none"
    assert key not in server.call("PUT", "/v1/corpora/c/graphs/g", WHOLE)
    assert key in server.call("PUT", f"/v1/corpora/c/graphs/g?{option}=", WHOLE)


def test_direction_is_remembered(start_server):
    body, server = json.dumps(PLAIN | {"directed": True}), start_server()
    for rule in ("ignore", "refuse"):
        server.post(f"/v1/corpora/{rule}/graphs?direction={rule}", PLAIN)
    server.stop()
    server = start_server(db=server.db)
    assert "directed" not in server.call("PUT", "/v1/corpora/ignore/graphs/g", body)
    server.problem(422, "PUT", "/v1/corpora/refuse/graphs/g", body)
    for rule in ("ignore", "refuse"):
        assert server.call("PUT", f"/v1/corpora/{rule}/graphs/g?direction=keep", body)["directed"]
