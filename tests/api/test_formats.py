"""One molecule, as each tool writes it and as people save it, must be one graph."""

import gzip
import json

import networkx as nx
import pytest

from tests.api.uploads import TU, fresh, one, refused, stored, warnings, zipped

IDS, LABELS = ["a", "b", "ç"], ["C", "C", "Ö"]
BONDS = [(0, 1, "single"), (1, 2, "double")]
NATIVE = {"nodes": LABELS, "node_ids": IDS, "edges": [list(bond) for bond in BONDS]}
BY_POSITION = {"nodes": LABELS, "edges": NATIVE["edges"]}

ATOMS = list(zip(IDS, LABELS, strict=True))
NODES = [{"id": i, "label": label} for i, label in ATOMS]
LINKS = [{"source": IDS[u], "target": IDS[v], "label": label} for u, v, label in BONDS]
NUMBERED = [{"source": u, "target": v, "label": label} for u, v, label in BONDS]
RELATIONS = [{"source": IDS[u], "target": IDS[v], "relation": label} for u, v, label in BONDS]
ELEMENTS = {
    "nodes": [{"data": node, "position": {"x": 1, "y": 2}} for node in NODES],
    "edges": [{"data": link, "selected": False} for link in LINKS],
}


def networkx_graph(kind=nx.Graph):
    graph = kind()
    graph.add_nodes_from((i, {"label": label}) for i, label in ATOMS)
    graph.add_edges_from((IDS[u], IDS[v], {"label": label}) for u, v, label in BONDS)
    return graph


def graphology(kind="undirected", **edge):
    return {
        "options": {"type": kind, "multi": False, "allowSelfLoops": True},
        "attributes": {},
        "nodes": [{"key": i, "attributes": {"label": label}} for i, label in ATOMS],
        "edges": [
            {"key": label, "source": IDS[u], "target": IDS[v], "attributes": {"label": label}}
            | edge
            for u, v, label in BONDS
        ],
    }


WITH_IDS = {
    "native": NATIVE,
    "networkx-links": nx.node_link_data(networkx_graph(), edges="links"),
    "networkx-edges": nx.node_link_data(networkx_graph(), edges="edges"),
    "networkx-multigraph": nx.node_link_data(networkx_graph(nx.MultiGraph), edges="edges"),
    "networkx-cytoscape": nx.cytoscape_data(networkx_graph()),
    "d3-simulated": {
        "nodes": [node | {"index": i, "x": 0.5, "y": 1, "vx": 0} for i, node in enumerate(NODES)],
        "links": [{"source": NODES[u], "target": NODES[v], "label": b} for u, v, b in BONDS],
    },
    "d3-sankey": {"nodes": [{"name": i, "label": label} for i, label in ATOMS], "links": LINKS},
    "jgf-1": {"graph": {"directed": False, "nodes": NODES, "edges": RELATIONS}},
    "jgf-1-list": {"graphs": [{"directed": False, "nodes": NODES, "edges": RELATIONS}]},
    "jgf-2": {
        "graph": {
            "nodes": {i: {"label": label} for i, label in ATOMS},
            "edges": RELATIONS,
            "directed": False,
        }
    },
    "cytoscape": {"elements": ELEMENTS, "style": [{"selector": "node"}], "zoom": 1},
    "cytoscape-bare": ELEMENTS,
    "cytoscape-flat": ELEMENTS["edges"] + ELEMENTS["nodes"],
    "cytoscape-flat-elements": {"elements": ELEMENTS["nodes"] + ELEMENTS["edges"]},
    "cyjs": {"format_version": "1.0", "generated_by": "x", "data": {}, "elements": ELEMENTS},
    "graphology": graphology(),
    "graphology-mixed": graphology("mixed", undirected=True),
}
WITHOUT_IDS = {
    "d3-positions": {"nodes": [{"label": label} for label in LABELS], "links": NUMBERED},
    "hugging-face": {
        "edge_index": [[0, 1, 1, 2], [1, 0, 2, 1]],
        "node_feat": [[label] for label in LABELS],
        "edge_attr": [["single"], ["single"], ["double"], ["double"]],
        "num_nodes": 3,
    },
    "geometric": {
        "x": LABELS,
        "edge_index": [[0, 1, 1, 2], [1, 2, 0, 1]],
        "edge_attr": ["single", "double"] * 2,
    },
}
FORMATS = WITH_IDS | WITHOUT_IDS


def as_floats(value):
    return json.loads(json.dumps(value), parse_int=float)


def with_nulls(value):
    return value if isinstance(value, list) else {"class": None, "meta": None, "id": None} | value


SAVED = {
    "plain": lambda value: json.dumps(value).encode(),
    "utf-8": lambda value: json.dumps(value, ensure_ascii=False).encode(),
    "notepad": lambda value: f"\n{json.dumps(value, indent=2)}\n\n".replace("\n", "\r\n").encode(
        "utf-8-sig"
    ),
    "powershell": lambda value: json.dumps(value, indent=4, ensure_ascii=False).encode("utf-16"),
    "unindented": lambda value: json.dumps(value, indent=0).encode(),
    "sorted": lambda value: json.dumps(value, sort_keys=True).encode(),
    "floats": lambda value: json.dumps(as_floats(value)).encode(),
    "nulls": lambda value: json.dumps(with_nulls(value)).encode(),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_gives_the_same_graph_however_it_is_saved(server, name):
    for way, save in SAVED.items():
        expected = NATIVE if name in WITH_IDS else BY_POSITION
        assert one(server, save(FORMATS[name])) == expected, way
    assert warnings(server, FORMATS[name]) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_taken_wherever_a_graph_is(server, name):
    kernel = {"name": "wl", "edge_labels": True}
    reply = server.post("/v1/compare", {"a": FORMATS[name], "b": NATIVE, "kernel": kernel})
    assert reply["distance"] == 0


def test_formats_mix_in_one_body(server):
    values = list(FORMATS.values())
    texts = [json.dumps(value) for value in values]
    for body in ("\n".join(texts), "".join(texts), values, {"graphs": values}):
        graphs, _ = stored(server, body)
        assert [(g["nodes"], g["edges"]) for g in graphs] == [(LABELS, NATIVE["edges"])] * len(
            texts
        )


def test_an_export_comes_back_as_it_was(server):
    meta = {"big": 2**63 - 1, "tiny": 5e-324, "no": False, "none": None, "deep": {"a": [1, "é\n"]}}
    graph = {"id": 'a "b"/𝄞', **NATIVE, "class": "", "meta": meta}
    assert stored(server, graph)[0] == [graph]


def test_numbers_and_their_text_are_one_name(server):
    (graph,), _ = stored(server, {"id": 7.0, "nodes": [6, 6.0, "6", 0.5], "class": 100000.0})
    assert graph == {"id": "7", "nodes": ["6", "6", "6", "0.5"], "edges": [], "class": "100000"}


def test_what_is_said_of_a_graph_becomes_its_id_class_and_meta(server):
    said = {"id": "g", "class": 1, "name": "ethanal", "mass": 44.05}
    for body in (
        {"graph": said, "nodes": NODES, "links": []},
        {"graph": list(said.items()), "nodes": NODES, "links": []},
        {
            "graph": {
                "id": "g",
                "metadata": {"class": 1, "mass": 44.05},
                "name": "ethanal",
                "nodes": {},
            }
        },
        {"attributes": said, "nodes": []},
        {"data": said, "elements": []},
        {"id": "g", "y": [1], "name": "ethanal", "mass": 44.05, "num_nodes": 1},
    ):
        (graph,), _ = stored(server, body)
        assert (graph["id"], graph["class"]) == ("g", "1")
        assert graph["meta"] == {"name": "ethanal", "mass": 44.05}
    assert one(server, {"num_nodes": 1, "y": [[0.5, 1]]})["meta"] == {"y": [0.5, 1]}


def test_measured_targets_stay_together_when_some_are_whole(server):
    graphs, _ = stored(server, [{"num_nodes": 1, "y": [y]} for y in (-2.5, -2.0, 0.125)])
    assert [graph["class"] for graph in graphs] == ["-2.5", "-2", "0.125"]


def test_old_networkx_gives_ends_by_position(server):
    nodes = [{"id": 2 - i, "label": label} for i, label in enumerate(LABELS)]
    for body in ({"graph": [], "nodes": nodes}, {"graph": {}, "nodes": NODES}):
        assert one(server, body | {"links": NUMBERED})["edges"] == NATIVE["edges"]
        assert "positions" in warnings(server, body | {"links": NUMBERED})[0]
    by_id = one(server, {"graph": {}, "nodes": nodes, "links": NUMBERED})
    assert by_id["edges"] == [[2, 1, "single"], [1, 0, "double"]]


@pytest.mark.parametrize("write", [nx.node_link_data, nx.cytoscape_data])
def test_networkx_tuples_are_ids(server, write):
    graph = one(server, write(nx.grid_2d_graph(2, 3)))
    assert (graph["nodes"], graph["node_ids"][1], len(graph["edges"])) == ([""] * 6, "0,1", 7)


def test_networkx_joins_cytoscape_nodes_by_value_whatever_their_ids(server):
    graph = nx.Graph([(1, 2), (2, 3)])
    nx.set_node_attributes(graph, {1: 2, 2: 3, 3: 1}, "id")
    assert one(server, nx.cytoscape_data(graph), node_label="degree")["nodes"] == ["1", "2", "1"]


def test_networkx_adjacency_data_is_named(server):
    assert "node_link_data" in refused(server, 422, nx.adjacency_data(nx.path_graph(3)))["detail"]


ATTRIBUTED = {
    "nodes": [
        {"id": 1, "element": "C", "charge": 0, "x": [1.0, 0], "info": {"ring": True}},
        {"id": 2, "element": "O,", "charge": -1.0, "x": [0, 1], "info": {"ring": False}},
        {"id": 3, "element": "O", "x": [0, 1], "info": {"ring": False}},
    ],
    "links": [
        {"source": 1, "target": 2, "order": 2, "weight": 0.5},
        {"source": 2, "target": 1, "order": 2},
        {"source": 2, "target": 2, "order": 1},
    ],
}


@pytest.mark.parametrize(
    ("option", "labels"),
    [
        ("element", ["C", "O,", "O"]),
        ("element,charge", ["C,0", "O\\,,-1", "O,"]),
        ("x", ["1,0", "0,1", "0,1"]),
        ("info.ring", ["true", "false", "false"]),
        ("id", ["1", "2", "3"]),
        ("degree", ["1", "2", "0"]),
        ("none", ["", "", ""]),
    ],
)
def test_node_label_chooses_the_label(server, option, labels):
    assert one(server, ATTRIBUTED, node_label=option)["nodes"] == labels


def test_edge_label_chooses_the_label(server):
    graph = one(server, ATTRIBUTED, node_label="none", edge_label="order")
    assert graph["edges"] == [[0, 1, "2"], [1, 1, "1"]]
    assert one(server, NATIVE, edge_label="none")["edges"] == [[0, 1], [1, 2]]


@pytest.mark.parametrize(
    ("body", "params", "words"),
    [
        (ATTRIBUTED, {}, ['"element"', '"charge"', '"x"', "node_label="]),
        (ATTRIBUTED, {"node_label": "elment"}, ['"elment"', '"element"']),
        (ATTRIBUTED, {"node_label": "element,chrage"}, ['"chrage"', '"charge"']),
        (ATTRIBUTED, {"node_label": "none", "edge_label": "ordre"}, ['"order"', "edge_label="]),
        ({"nodes": [{"id": 1}]}, {"node_label": "element"}, ['"element"']),
        ({"edge_index": [[], []], "z": [6, 8]}, {}, ['"z"', "node_label="]),
        ([{"data": {"id": "a", "kind": "k"}}], {}, ['"kind"']),
        ([{"data": {"id": "a"}, "classes": "gene"}], {}, ["node_label=classes"]),
    ],
)
def test_a_label_is_never_guessed(server, body, params, words):
    detail = refused(server, 422, body, **params)["detail"]
    assert [word for word in words if word not in detail] == []


def test_nodes_with_only_ids_and_positions_are_unlabeled(server):
    for body in (
        {"nodes": [{"id": 1, "x": 0.5, "y": 2}, {"id": 2, "pos": [0, 1]}]},
        nx.cytoscape_data(nx.path_graph(2)),
        {"edge_index": [[0, 1], [1, 0]], "pos": [[0, 0], [1, 1]]},
    ):
        assert one(server, body)["nodes"] == ["", ""]


def test_a_remembered_attribute_serves_queries_in_any_format(server):
    corpus = fresh()
    params = {"node_label": "element", "edge_label": "order"}
    server.post(f"{corpus}/graphs", ATTRIBUTED, params=params)
    for query in (ATTRIBUTED, {"nodes": ["C", "O,", "O"], "edges": [[0, 1, 2], [1, 1, 1]]}):
        body = {"query": query, "kernel": {"name": "wl", "edge_labels": True}, "output": "distance"}
        assert server.post(f"{corpus}/row", body)["values"] == [0]


@pytest.mark.parametrize(
    "body",
    [
        NATIVE | {"directed": True},
        nx.node_link_data(networkx_graph(nx.DiGraph), edges="links"),
        nx.cytoscape_data(networkx_graph(nx.DiGraph)),
        {"graph": {"nodes": NODES, "edges": LINKS}},
        {"graphs": [{"nodes": NODES, "edges": LINKS}]},
        {"nodes": {i: {"label": label} for i, label in ATOMS}, "edges": LINKS},
        {"nodes": NODES, "edges": [link | {"directed": True} for link in LINKS]},
        graphology("directed"),
        graphology("mixed"),
        graphology() | {"options": None},
    ],
)
def test_direction_is_kept_unless_an_option_says_otherwise(server, body):
    assert one(server, body) == NATIVE | {"directed": True}
    assert refused(server, 422, body, direction="refuse")["code"] == "directed_graph"
    assert one(server, body, direction="ignore") == NATIVE
    assert "Direction was ignored (1 graph)" in warnings(server, body, direction="ignore")[0]


def test_a_direction_beside_a_list_is_never_lost_silently(server):
    body = {"graphs": [NATIVE], "directed": True}
    assert "into each graph" in refused(server, 422, body)["detail"]
    assert one(server, body, direction="ignore") == NATIVE
    assert '"directed"' in warnings(server, body | {"directed": False})[0]


def test_each_warning_is_said_once_with_its_count(server):
    said = warnings(server, [ATTRIBUTED] * 300, node_label="charge")
    expected = [
        "merged (300 edges",
        '900 values: "order"',
        'Numeric node attributes were not used (900 values: "x"',
        "300 nodes",
        "weighs the others (600 edges",
    ]
    assert len(said) == len(expected)
    assert all(words in warning for words, warning in zip(expected, said, strict=True))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("option", ["node_label=none", "node_label=degree", "edge_label=none"])
def test_a_remembered_option_never_drops_labels_silently(server, name, option):
    graphs = f"{fresh()}/graphs"
    assert server.post(f"{graphs}?{option}", {"nodes": [""]})["warnings"] == []
    said = server.post(graphs, FORMATS[name])["warnings"]
    assert any("dropped" in warning and option.split("=")[0] in warning for warning in said)


def test_labels_that_never_repeat_are_reported(server):
    names = [f"n{i}" for i in range(40)]
    for body in ({"nodes": names}, [{"nodes": [name]} for name in names]):
        (said,) = warnings(server, body)
        assert "nearly all different" in said
    assert warnings(server, [{"nodes": ["C", "N", "O"]}] * 40) == []


@pytest.mark.parametrize(
    ("body", "code", "pointer", "marker"),
    [
        (
            {"nodes": NODES, "links": [{"source": "a", "target": "z"}]},
            "missing_vertex",
            "/links/0/target",
            '"z"',
        ),
        ({"nodes": [{"id": 7}, {"id": "7"}]}, "duplicate_vertex", "/nodes/1/id", '"7"'),
        ({"nodes": NODES, "egdes": LINKS}, "unknown_key", "/egdes", "egdes"),
        ({"nodes": ["C"], "egdes": []}, "unknown_key", "/egdes", "egdes"),
        ({"node_feat": [1], "edge_idx": [[0], [0]]}, "unknown_key", "/edge_idx", "edge_idx"),
        ({"x": [1], "edge_index": [[0], [9]]}, "missing_vertex", "/edge_index/1/0", "9"),
        ({"x": [1], "edge_index": [], "num_nodes": 2}, "invalid_value", "/x", '"x"'),
        ({"graph": {"nodes": {"a": 55}}}, "invalid_value", "/graph/nodes/a", "55"),
        (
            {"elements": [{"data": {"source": "q", "target": "r"}}]},
            "missing_vertex",
            "/elements/0/data/source",
            '"q"',
        ),
    ],
)
def test_an_error_has_its_line_and_pointer(server, body, code, pointer, marker):
    text = json.dumps([{"nodes": []}, body], indent=1)
    line = next(n for n, content in enumerate(text.splitlines(), 1) if marker in content)
    problem = refused(server, 422, text)
    assert (problem["code"], problem["pointer"], problem["line"]) == (code, "/1" + pointer, line)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (json.dumps({"nodes": [float("nan")]}), "NaN"),
        (json.dumps({"nodes": [-float("inf")]}), "Infinity"),
        ('{"nodes": ["é"]}'.encode("latin-1"), "UTF-8"),
        ('{"nodes": []}'.encode("utf-16-be"), "UTF-16"),
        (str({"nodes": ["C"]}), "double quotes"),
        ('{"nodes": [], "nodes": []}', "repeats a key"),
        ('{"meta": ' + "[" * 5000 + "]" * 5000 + "}", "nested"),
        ('--x\r\nContent-Disposition: form-data\r\n\r\n{"nodes": []}\r\n--x--', "--data-binary"),
        ('{"nodes": ["C",]}', "comma"),
        ('[{"nodes": []},]', "comma"),
        ('// from the lab\n{"nodes": []}', "comments"),
        ('```json\n{"nodes": []}\n```', "Markdown"),
        ("", "empty"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_unreadable_text_is_named(server, body, word):
    assert word in refused(server, 400, body)["detail"]


def test_skipping_stores_the_rest(server):
    lines = ['{"id": 1, "nodes": []}', '{"id": 2, "nodes": [', '{"id": 3, "nodes": []}', "oops"]
    lines += [
        '{"id": 1, "nodes": ["C"]}',
        '{"nodes": [], "edges": [[0, 0]]}',
        '{"id": 7, "nodes": []}',
    ]
    assert refused(server, 400, "\n".join(lines))["line"] == 2
    graphs, reply = stored(server, "\n".join(lines), on_error="skip")
    assert [graph["id"] for graph in graphs] == ["1", "3", "7"]
    assert [error["line"] for error in reply["errors"]] == [2, 4, 5, 6]


def test_gzip_holds_any_format(server):
    corpus = fresh()
    body = gzip.compress(json.dumps(FORMATS["jgf-2"]).encode())
    reply = server.post(f"{corpus}/graphs", body, headers={"Content-Encoding": "gzip"})
    assert server.get(f"{corpus}/graphs/{reply['ids'][0]}")["node_ids"] == IDS


def test_each_limit_is_named(start_server):
    server = start_server("--max-body", 100000, "--max-graph-bytes", 1000, "--max-vertices", 2)
    bomb = zipped(TU | {"A": "1, 3\n" * 100000})
    understated = bomb.replace((500000).to_bytes(4, "little"), (50).to_bytes(4, "little"))
    for body, flag in (
        ({"nodes": ["C"], "meta": {"a": "b" * 1000}}, "--max-graph-bytes"),
        (NATIVE, "--max-vertices"),
        (FORMATS["jgf-2"], "--max-vertices"),
        (FORMATS["cytoscape-flat"], "--max-vertices"),
        ({"num_nodes": 10**15}, "--max-vertices"),
        ({"edge_index": [[0], [2**63 - 1]]}, "--max-vertices"),
        (zipped(), "--max-vertices"),
        (bomb, "--max-body"),
    ):
        assert flag in refused(server, 413, body)["detail"]
    # libarchive 3.8 itself refuses a file that passes its stated size. Earlier versions do not.
    problem = server.send("POST", f"{fresh()}/graphs", understated).json()
    assert problem["code"] in ("invalid_zip", "body_too_large")
    assert "size" in problem["detail"]
    assert len(stored(server, [{"nodes": ["C", "O"]}] * 1000)[0]) == 1000


def test_meta_keeps_its_reals_while_filters_and_targets_go_by_value(server):
    meta = '{"a":1.0,"b":100000.0,"c":[2.0,{"d":-0.0,"e":3}],"f":0.0001,"g":1e+16,"h":100000}'
    corpus = fresh()
    server.post(f"{corpus}/graphs", f'{{"id":"g","nodes":[],"meta":{meta}}}')
    assert meta in server.send("GET", f"{corpus}/graphs/g").text

    graphs = [{"nodes": ["CO"[y > 1]], "meta": {"y": y}} for y in (1, 1.0, 2, 2.0) * 2]
    corpus = server.load("reals", graphs)
    for y in (1, 1.0):
        body = {"query": {"nodes": ["C"]}, "filter": {"meta.y": y}}
        assert len(server.post(f"{corpus}/search", body)["hits"]) == 4
    body = {"target": "meta.y", "kernel": "wl", "folds": 2, "inner_folds": 2}
    assert server.post(f"{corpus}/evaluate", body)["classes"] == ["1", "2"]


@pytest.mark.parametrize("padding", ["", "x", "xx"])
def test_a_shortened_text_ends_between_characters(server, padding):
    long = padding + "分" * 200
    for body in (
        [{"id": long, "nodes": []}] * 2,
        {"nodes": [], long: 1},
        {"nodes": [], "edges": long},
        {"nodes": [{"id": long}] * 2},
        {"nodes": [{"id": 1}], "links": [{"source": long, "target": 1}]},
        {"nodes": [{"id": 1, long: 2}]},
        {"nodes": [{"id": 1}], long: [[]]},
        zipped(TU | {"A": long}, prefix=long),
        zipped(TU | {"copy_A": ""}, prefix=long),
    ):
        detail = server.send("POST", f"{fresh()}/graphs", body).json()["detail"]
        assert "分" in detail
        assert "\ufffd" not in detail
    (said,) = warnings(server, {"nodes": NODES, "links": [], long: [1]})
    assert "分" in said
    assert "\ufffd" not in said
