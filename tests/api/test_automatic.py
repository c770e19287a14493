"""What a request gets when it names no kernel, and what it is told when it names one."""

import json
import random

import networkx as nx
import numpy as np
import pytest

from tests.graphs import molecules, networks

MOLECULES, NETWORKS = molecules(70, seed=2), networks(70, seed=2)
STEPS = {"nodes": ["read", "transform", "write"], "edges": [[0, 1], [1, 2]], "directed": True}
CHANGES = {
    "direction": {"edges": [[1, 0], [2, 1]]},
    "edge_labels": {"edges": [[0, 1, "stream"], [1, 2]]},
    "edge_weights": {"edge_weights": [1, 90]},
    "node_attributes": {"node_attributes": [[1], [2], [9]]},
}


def star(leaves):
    edges = [[0, v + 1] for v in range(leaves)]
    weights = [2 + v % 7 for v in range(leaves)]
    return {"nodes": ["x"] * (leaves + 1), "edges": edges, "edge_weights": weights}


def chosen(reply):
    return reply["kernel"]["name"]


@pytest.mark.parametrize(
    ("graphs", "name"),
    [
        (MOLECULES[:3], "nspd"),
        (NETWORKS[:3], "mdka"),
        (MOLECULES[:2] + NETWORKS[:1], "nspd"),
        ([*NETWORKS[:20], star(1100)], "nspd"),
        ([star(300), star(301)], "nspd"),
    ],
)
def test_the_rule_is_the_same_with_and_without_a_corpus(server, graphs, name):
    server.send("DELETE", "/v1/corpora/rule")
    corpus = server.load("rule", graphs)
    for reply in (
        server.post("/v1/matrix", {"graphs": graphs}),
        server.post("/v1/matrix", {"graphs": graphs, "kernel": "auto"}),
        server.post(f"{corpus}/search", {"query": graphs[0]}),
    ):
        assert chosen(reply) == name and "ignores" not in str(reply["warnings"])
    assert chosen(server.get(corpus)) == name


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("part", CHANGES)
def test_the_automatic_kernel_ignores_nothing(server, part, large):
    base = STEPS | {"edge_weights": [1, 2], "node_attributes": [[1], [2], [3]]}
    graphs = [base, base | CHANGES[part]] + [star(1100)] * large
    reply = server.post("/v1/matrix", {"graphs": graphs})
    assert chosen(reply) == ("nspd" if large else "mdka")
    assert 0.01 < reply["values"][0][1] < 0.99


def test_without_numbers_the_matrix_is_positive_semidefinite(server):
    values = server.post("/v1/matrix", {"graphs": MOLECULES})["values"]
    assert np.linalg.eigvalsh(values).min() > -1e-9


def test_a_corpus_follows_its_graphs_until_a_kernel_is_set(start_server):
    server = start_server()

    def default():
        described = server.get("/v1/corpora/c")
        return chosen(described), described["automatic"]

    corpus = server.load("c", MOLECULES[:5])
    assert default() == ("nspd", True)
    server.load("c", NETWORKS)
    assert default() == ("mdka", True)
    assert chosen(server.post(f"{corpus}/search", {"query": star(1100)})) == "nspd"
    server.call("PUT", corpus, {"kernel": "wl"})
    server.load("c", MOLECULES[5:9])
    assert default() == ("wl", False)
    assert chosen(server.post(f"{corpus}/search", {"query": "n0", "kernel": "auto"})) == "mdka"
    server.call("PUT", corpus, {"kernel": "auto"})
    server.stop()
    server = start_server(db=server.db)
    assert default() == ("mdka", True)
    server.call("PUT", f"{corpus}/graphs/hub", star(1100))
    assert default() == ("nspd", True)
    server.call("DELETE", f"{corpus}/graphs/hub")
    assert default() == ("mdka", True)


@pytest.mark.parametrize("graphs", [MOLECULES, NETWORKS], ids=["nspd", "mdka"])
def test_the_order_of_arrival_hardly_matters(server, graphs):
    def row(name, order):
        server.send("DELETE", f"/v1/corpora/{name}")
        for part in (order[:10], order[10:]):
            reply = server.post(f"{server.load(name, part)}/row", {"query": graphs[0]})
        return [value for _, value in sorted(zip(reply["ids"], reply["values"], strict=True))]

    by_size = sorted(graphs, key=lambda graph: len(graph["nodes"]))
    shuffled = random.Random(1).sample(graphs, len(graphs))
    assert row("by-size", by_size) == pytest.approx(row("shuffled", shuffled), abs=0.02)


@pytest.mark.parametrize("kernel", ["auto", "mdkv", "mdks", "st-mdkv", "mdka"])
def test_one_or_two_graphs_give_graded_values(server, kernel):
    [graph] = molecules(1, seed=4, size=20)
    near = graph | {"nodes": [*graph["nodes"][:-1], "P"]}
    [far] = molecules(1, seed=5, size=9)

    def values(other):
        return [
            server.post("/v1/compare", {"a": graph, "b": other, "kernel": kernel})["value"],
            *(
                server.post("/v1/matrix", sides | {"kernel": kernel})["values"][0][-1]
                for sides in (
                    {"graphs": [graph, other]},
                    {"graphs": [graph, graph, other]},
                    {"rows": [graph], "columns": [other]},
                    {"rows": [other], "columns": [graph]},
                )
            ),
        ]

    assert max(values(far)) < 0.4 < min(values(near)) <= max(values(near)) < 1


def test_every_route_says_what_a_named_kernel_ignores(server):
    graphs = [graph | {"class": i % 2} for i, graph in enumerate(NETWORKS[:12])]
    corpus = server.load("told", graphs)
    training = {"folds": 2, "inner_folds": 2, "kernel": "wl"}
    server.call("PUT", f"{corpus}/models/m", training)
    server.call("PUT", corpus, {"kernel": "wl"})
    replies = [
        server.post("/v1/compare", {"a": graphs[0], "b": graphs[1], "kernel": "wl"}),
        server.post("/v1/matrix", {"graphs": graphs, "kernel": "wl"}),
        server.post(f"{corpus}/graphs", graphs),
        server.post(f"{corpus}/evaluate", training),
        server.post(f"{corpus}/models/m/predict", {"queries": ["n1"]}),
        *(server.post(f"{corpus}/{route}", {"query": "n1"}) for route in ("search", "row")),
        *(server.post(f"{corpus}/{route}", {}) for route in ("matrix", "embedding")),
        server.post(f"{corpus}/pairs", {"k": 1}),
    ]
    streams = [
        server.send("POST", f"{corpus}/matrix", {"format": "npy"}),
        server.send("POST", f"{corpus}/features", {}),
    ]
    for warnings in [reply["warnings"] for reply in replies] + [
        json.loads(reply.headers["Graphkin-Warnings"]) for reply in streams
    ]:
        ignored = [each for each in warnings if each.startswith("The kernel wl ignores")]
        assert len(ignored) == 2, warnings
        assert "edge_weights" in ignored[0] and "node_attributes" in ignored[1]
    turned_off = {"name": "mdka", "edge_weights": False}
    assert server.post(f"{corpus}/matrix", {"kernel": turned_off})["warnings"] == []


def test_graphs_that_are_written_out_get_an_uploads_warnings_and_refusals(server):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, "C", "label")
    nx.set_edge_attributes(graph, "red", "colour")
    sent = nx.node_link_data(graph, edges="links")
    uploaded = server.post("/v1/corpora/said/graphs", [sent, sent])["warnings"]
    assert uploaded and server.post("/v1/matrix", {"graphs": [sent, sent]})["warnings"] == uploaded
    misspelt = server.problem(422, "POST", "/v1/compare?edge_label=color", {"a": sent, "b": sent})
    assert '"color"' in misspelt["detail"]

    # An attribute that the corpus names is no misspelling, so a query may lack it.
    server.post("/v1/corpora/coloured/graphs?edge_label=colour", [sent])
    plain = sent | {"links": [{"source": 0, "target": 1, "width": "thin"}]}
    [warning] = server.post("/v1/corpora/coloured/search", {"query": plain})["warnings"]
    assert '"colour"' in warning


def test_a_replys_kernel_gives_the_same_values_anywhere_on_the_server(server):
    source, other = server.load("source", MOLECULES), server.load("other", MOLECULES[:9])
    pair = {"a": MOLECULES[0], "b": MOLECULES[1]}
    first = server.post(f"{source}/compare", pair)
    assert isinstance(first["kernel"]["calibration"], str)
    server.load("source", molecules(70, seed=8))
    assert server.post(f"{source}/compare", pair)["value"] != first["value"]
    for path in (source, other, "/v1"):
        again = server.post(f"{path}/compare", pair | {"kernel": first["kernel"]})
        assert again["value"] == first["value"]
    server.call("PUT", "/v1/corpora/copy", {"kernel": first["kernel"]})
    server.call("DELETE", source)
    assert server.post("/v1/corpora/copy/compare", pair)["value"] == first["value"]


def test_a_key_cannot_use_the_calibration_of_a_corpus_that_it_may_not_see(start_server, tmp_path):
    keys = [{"name": name, "key": name * 16, "rights": "write", "corpora": [name]} for name in "ab"]
    (tmp_path / "keys.json").write_text(json.dumps(keys))
    server = start_server("--keys-file", tmp_path / "keys.json")
    a, b = ({"headers": {"Authorization": f"Bearer {name * 16}"}} for name in "ab")
    server.post("/v1/corpora/a/graphs", MOLECULES, **a)
    pair = {"a": MOLECULES[0], "b": MOLECULES[1]}
    pair["kernel"] = server.post("/v1/corpora/a/compare", pair, **a)["kernel"]
    server.post("/v1/compare", pair, **a)
    assert server.problem(422, "POST", "/v1/compare", pair, **b)["code"] == "unknown_calibration"
