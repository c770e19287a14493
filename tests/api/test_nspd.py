"""What is nspd's own: balls, bins of numbers, explanations of pairs, and search by signatures."""

import random

import networkx as nx
import numpy as np
import pytest

from tests.graphs import molecules, networks
from tests.reference import kernels as reference


def plain(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    return {"nodes": [""] * len(graph), "edges": [list(edge) for edge in graph.edges]}


def value(server, a, b, **parameters):
    kernel = {"name": "nspd", **parameters}
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel})["value"]


@pytest.mark.parametrize(("radius", "distance"), [(1, 6), (0, 0), (0, 1), (3, 31)])
def test_hubs_and_full_balls_equal_the_reference(server, radius, distance):
    shapes = [nx.star_graph(n) for n in (30, 31, 32, 33)]
    shapes += [nx.complete_graph(n) for n in (32, 33)]
    shapes += [nx.path_graph(32), nx.path_graph(70), nx.grid_2d_graph(8, 9)]
    shapes += [nx.barabasi_albert_graph(90, m, seed=m) for m in (1, 2, 3)]
    graphs = [plain(shape) for shape in shapes]
    graphs += [graph | {"edges": [[0, 0], *graph["edges"]]} for graph in graphs[:4]]
    kernel = {"name": "nspd", "radius": radius, "distance": distance}
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
    np.testing.assert_allclose(reply["values"], reference.matrix(kernel, graphs, graphs), 1e-12)


@pytest.mark.parametrize("shape", [nx.star_graph, nx.cycle_graph, nx.ladder_graph])
def test_regular_graphs_score_by_their_sizes(server, shape):
    small, large, larger = (plain(shape(n)) for n in (2000, 4000, 4400))
    assert 0.2 < value(server, small, large) < value(server, large, larger) < 0.92


@pytest.mark.parametrize("measurements", [True, False])
@pytest.mark.parametrize("weights", [True, False])
def test_numbers_equal_the_reference(server, weights, measurements):
    rng, graphs = random.Random(1), networks(16)
    numbers = [0, -0.0, 1, 1.01, -1, 3, 5e-324, 1e30, -2.5]
    for graph in graphs[:8]:
        graph["edge_weights"] = rng.choices(numbers[:6], k=len(graph["edges"]))
        graph["node_attributes"] = [rng.choices(numbers, k=2) for _ in graph["nodes"]]
    kernel = {"name": "nspd", "edge_weights": weights, "node_attributes": measurements}
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
    np.testing.assert_allclose(reply["values"], reference.matrix(kernel, graphs, graphs), 1e-12)
    assert np.linalg.eigvalsh(reply["values"]).min() > 0


@pytest.mark.parametrize("unit", [2.0**-40, 2.0**8])
def test_nearer_numbers_score_higher(server, unit):
    edge = {"nodes": ["a", "b"], "edges": [[0, 1]]}
    for with_number in (
        lambda x: edge | {"edge_weights": [x * unit]},
        lambda x: edge | {"node_attributes": [[x * unit], [0]]},
    ):
        others = (1, 1 + 1e-9, 1.01, 1.1, 1.3, 3, -1)
        values = [value(server, with_number(1), with_number(x)) for x in others]
        assert values[0] == 1 and all(np.diff(values) < 0)
    assert value(server, edge, edge | {"edge_weights": [1], "node_attributes": [[0], [0]]}) == 1


def test_explanations_name_the_pairs_and_the_numbers(server):
    ether = {"nodes": ["C", "O", "C", "N"], "edges": [[0, 1], [1, 2], [2, 3]]}
    ether |= {"edge_weights": [1, 1, 9], "node_attributes": [[0, 0], [0, 5], [0, 0], [0, 0]]}
    other = {"nodes": ["N", "C", "O"], "edges": [[0, 1], [1, 2]]}
    other |= {"edge_weights": [9, 1], "node_attributes": [[0, 0], [0, 0], [0, 5]]}
    body = {"a": ether, "b": other, "kernel": "nspd", "explain": True}
    [level] = server.post("/v1/compare", body)["levels"]

    def shared(labels, **members):
        return [
            feature
            for feature in level["shared"]
            if {feature["label"], feature.get("from", feature["label"])} == set(labels)
            and members.items() <= feature.items()
        ]

    [bonds] = shared("CO", length=1, count_a=2)
    assert (bonds["a"], bonds["b"], bonds["overlap"]) == ([0, 1, 2], [1, 2], 1)
    assert sorted(map(sorted, bonds["pairs_a"])) == [[0, 1], [1, 2]]
    assert {ether["nodes"][start] for start, _ in bonds["pairs_a"]} == {bonds["from"]}
    [amine] = shared("CN", radius=0)
    assert (amine["a"], amine["b"]) == ([2, 3], [0, 1])
    assert [(f["a"], f["b"]) for f in shared("O", measurement=1)] == [([1], [2])] * 6
    assert sorted(f["pairs_a"] for f in shared("CN", weight_scale=5)) == [[[2, 3]], [[3, 2]]]


def test_search_is_exact_under_every_measure_and_changing_calibrations(server):
    graphs = molecules(1300, seed=11) + molecules(3, size=400, prefix="large")
    graphs += [{"id": "empty", "nodes": []}, graphs[7] | {"id": "copy"}]
    path = server.load("signatures", graphs)
    flat = {"other_weight": 9, "keys": "", "weights": ""}
    variants = [{}, {"rarity": False}, {"calibration": flat}, {"similarity": "intersection"}]
    variants += [{"similarity": "dot"}, {"similarity": "intersection", "normalize": False}]
    queries = [graphs[7], graphs[1300], graphs[-2], *molecules(3, seed=12, size=20)]
    for query in queries:
        for variant in variants:
            body = {"query": query, "kernel": {"name": "nspd", **variant}}
            row = np.array(server.post(f"{path}/row", body)["values"], float)
            best = np.sort(row)[::-1]
            found = server.post(f"{path}/search", body | {"k": 10})
            assert [hit["value"] for hit in found["hits"]] == best[:10].tolist()
            if query["nodes"] and not variant:
                assert server.post(f"{path}/search", body | {"min_value": 0.2})["solved"] < 30
            if best[40]:
                found = server.post(f"{path}/search", body | {"k": 1000, "min_value": best[40]})
                assert len(found["hits"]) == (row >= best[40]).sum()
