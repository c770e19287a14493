"""The transformer's quick ways to write graphs give the graphs that the plain way gives."""

import json
import random

import networkx as nx
import numpy as np
import pytest
from graphkin import GraphkinError, as_graph, memo
from graphkin._graph_json import from_parts
from graphkin.batch import encode_batch
from graphkin.wire import encode

ODD_LABELS = [True, 1.0, 0.5, None, "é", 'a"b', "a\\", "a\n", "\ud800", -7, 2**70, (1, 2), "1"]


def random_graph(rng):
    """Names, labels, arcs and their labels. About half have something out of the ordinary."""
    count = rng.randint(1, 6)
    names = rng.choice([range(9), range(300, 309), range(-2, 7), [5, 3, 9, 1, 0, 2], "abcdef"])
    labels = {name: rng.choice(["C", "N", 8]) for name in names[:count]}
    edges = {(u, v): rng.choice([1, "x"]) for u in labels for v in labels if u < v}
    edges = dict(rng.sample(list(edges.items()), rng.randint(0, len(edges))))
    arcs = edges | {(v, u): label for (u, v), label in edges.items()}
    u, v, oddity = rng.choice(list(labels)), rng.choice(list(labels)), rng.randrange(10)
    if oddity == 0:
        labels[u] = rng.choice(ODD_LABELS)
    elif oddity == 1:
        arcs[u, v] = rng.choice(ODD_LABELS)
    elif oddity == 2:
        arcs.pop((u, v), None)
    elif oddity == 3:
        arcs[u, u] = arcs[v, v] = 1
    elif oddity == 4:
        arcs[u, names[5]] = arcs[names[5], u] = 1
    return labels, arcs


def outcome(action):
    try:
        return action()
    except GraphkinError as error:
        return type(error)


def test_grakels_forms():
    rng, shortened = random.Random(0), 0
    for _ in range(3000):
        labels, arcs = random_graph(rng)
        if rng.random() < 0.3:
            row = rng.choice([list, tuple, np.array] * 5 + [set])
            numbers = [rng.gauss(0, 1) for _ in range(50)] + [2.0, 3, 1e-300, 1.2e20, np.nan]
            labels = {v: row(rng.sample(numbers, rng.choice([0] + [2] * 30))) for v in labels}
        weight = rng.choice([1, 1, 1.0, 2])
        forms = [
            set(arcs),
            [*arcs, *list(arcs)[: rng.randrange(2)]],
            dict.fromkeys(arcs, weight),
            {u: {v: weight for w, v in arcs if w == u} for u in labels},
            np.array([[weight * ((u, v) in arcs) for v in labels] for u in labels]),
        ]
        edge_labels = rng.choice([None, {}, arcs, arcs, dict(list(arcs.items())[1:])])
        source = [rng.choice(forms), labels, edge_labels]
        shortened += bool(from_parts(*source))
        wanted = outcome(lambda source=source: [json.loads(encode(as_graph(source)))])
        assert outcome(lambda source=source: json.loads(encode_batch([source], {})[0])) == wanted
    assert shortened > 900


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"node_label": "kind", "edge_label": "kind"},
        {"edge_label": "label"},
        {"node_label": "id"},
    ],
)
def test_networkx_graphs(client, reading):
    """The server reads both forms, and must say the same of them, down to its warnings."""

    def read(text):
        def graphs_and_warnings(reply):
            found = json.loads(reply.read())
            for graph in found["graphs"]:
                graph.pop("node_ids", None)
                graph["edges"] = sorted([*sorted(e[:2]), *e[2:]] for e in graph["edges"])
            return found["graphs"], found["warnings"]

        path = "/v1/corpora/c/convert"
        return outcome(
            lambda: client._session.send("POST", path, graphs_and_warnings, text, reading)
        )

    def networkx_graph(rng):
        labels, arcs = random_graph(rng)
        graph = rng.choice([nx.Graph] * 9 + [nx.DiGraph, nx.MultiGraph])()
        node, edge = (
            rng.choice([reading.get(option, "label")] * 12 + ["weight", None])
            for option in ("node_label", "edge_label")
        )
        graph.add_nodes_from((v, {node: label} if node else {}) for v, label in labels.items())
        graph.add_edges_from((*arc, {edge: label} if edge else {}) for arc, label in arcs.items())
        return graph

    rng, shortened = random.Random(1), 0
    for _ in range(100):
        graphs = [networkx_graph(rng) for _ in range(3)]
        text, _ = encode_batch(graphs, reading)
        shortened += text.count(b'"edges"')
        assert read(text) == read(encode(list(map(as_graph, graphs))))
    assert shortened > 20 or reading == {"node_label": "id"}


def test_a_graph_is_converted_again_only_if_it_has_changed(monkeypatch):
    converted = []
    monkeypatch.setattr(memo, "as_graph", lambda it: converted.append(1) or as_graph(it))
    rows, weights = np.array([[0.5], [2.5]]), np.array([[0, 3.0], [3, 0]])
    graph = nx.DiGraph([(0, 1, {"label": [1]})])
    sources = [[weights, rows], graph]
    changes = [
        (lambda: None, 2),
        (lambda: graph.edges(data=True), 0),
        (lambda: rows.fill(0.25), 1),
        (lambda: weights.__imul__(2), 1),
        (lambda: graph[0][1]["label"].append(2), 1),
        (lambda: graph.nodes[0].update(label=1), 1),
        (lambda: graph.nodes[0].update(label=True), 1),
        (lambda: graph.nodes[0].update(label=object()), 1),
        (lambda: graph.nodes[0].update(label=object()), 1),
    ]
    memo.forget()
    for change, conversions in changes:
        change()
        converted.clear()
        assert encode_batch(sources, {}) == (encode(list(map(as_graph, sources))), 2)
        assert len(converted) == conversions
