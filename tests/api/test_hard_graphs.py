"""graphlet, pyramid-match and propagation on dense, symmetric and very large graphs."""

import random
from math import comb

import networkx as nx
import numpy as np
import pytest

from tests.graphs import molecules, renumbered
from tests.reference import kernels as reference


def written(source):
    source = nx.convert_node_labels_to_integers(source)
    return {"nodes": [""] * len(source), "edges": list(map(list, source.edges))}


def check_reference(server, kernel, graphs):
    kernel = kernel | {"normalize": False}
    shuffled = [renumbered(graph, random.Random(0)) for graph in graphs]
    reply = server.post("/v1/matrix", {"rows": shuffled, "columns": graphs, "kernel": kernel})
    np.testing.assert_array_equal(reply["values"], reference.matrix(kernel, graphs, graphs))


def shapes(server, source, size):
    graph, kernel = written(source), {"name": "graphlet", "size": size}
    reply = server.post("/v1/compare", {"a": graph, "b": graph, "kernel": kernel, "explain": True})
    return {each["shape"]: each["count_a"] for each in reply["levels"][0]["shared"]}


@pytest.mark.parametrize(("size", "shape_count"), [(3, 2), (4, 6), (5, 21)])
def test_every_shape_is_counted(server, size, shape_count):
    sources = [nx.gnp_random_graph(11, share / 10, seed=share) for share in range(2, 10)]
    check_reference(server, {"name": "graphlet", "size": size}, list(map(written, sources)))
    assert len(shapes(server, nx.disjoint_union_all(sources), size)) == shape_count


def test_hubs_and_cliques_are_counted_without_listing_them(server):
    assert shapes(server, nx.star_graph(15000), 5) == {2: comb(15000, 4)}
    assert shapes(server, nx.complete_graph(70), 5) == {20: comb(70, 5)}
    assert shapes(server, nx.complete_graph(140), 4) == {5: comb(140, 4)}
    assert shapes(server, nx.complete_bipartite_graph(2, 3000), 5) == {
        2: 2 * comb(3000, 4),
        11: comb(3000, 3),
    }


def test_graphs_past_the_limits_of_graphlet_are_refused(server):
    for source, cause in (nx.star_graph(18000), "hub"), (nx.complete_graph(302), "dense"):
        body = {"a": written(source), "b": {"nodes": []}, "kernel": "graphlet"}
        assert cause in server.problem(413, "POST", "/v1/compare", body)["detail"]
        body["kernel"] = {"name": "graphlet", "size": 3}
        assert server.post("/v1/compare", body)["value"] == 0


def test_graphlet_counts_are_not_written_in_unary(server):
    path, base = (
        server.load("unary", molecules(2)),
        {"name": "graphlet", "similarity": "intersection"},
    )
    for kernel in (base, {"name": "core", "base": base}):
        problem = server.problem(422, "POST", f"{path}/features", {"kernel": kernel})
        assert problem["code"] == "no_feature_vectors"


SYMMETRIC = [
    nx.empty_graph(9),
    nx.star_graph(60),
    nx.complete_graph(16),
    nx.cycle_graph(16),
    nx.path_graph(90),
    nx.petersen_graph(),
    nx.hypercube_graph(6),
    nx.grid_2d_graph(10, 10),
    nx.balanced_tree(3, 4),
    nx.barbell_graph(12, 30),
    nx.disjoint_union_all([nx.path_graph(2)] * 30),
    nx.disjoint_union_all([nx.barabasi_albert_graph(35, 2, seed=0)] * 3),
]


@pytest.mark.parametrize(
    "kernel",
    [
        {"name": "pyramid-match"},
        {"name": "pyramid-match", "levels": 10, "dimensions": 13},
        {"name": "pyramid-match", "dimensions": 1},
        {"name": "propagation", "width": 1e-3},
    ],
    ids=str,
)
def test_symmetric_graphs_have_the_references_values_in_any_order(server, kernel):
    check_reference(server, kernel, list(map(written, SYMMETRIC)))


def test_eigenvalues_may_differ_by_many_orders_of_magnitude(server):
    """One heavy edge leaves the rest of the spectrum in a matrix of tiny numbers."""
    graphs = [
        graph | {"edge_weights": [10.0**power] + [1] * (len(graph["edges"]) - 1)}
        for power in range(17)
        for graph in molecules(3, seed=power, size=60)
    ]
    values = server.post("/v1/matrix", {"graphs": graphs, "kernel": "pyramid-match"})["values"]
    assert (np.diagonal(values) == 1).all()


@pytest.mark.parametrize("name", ["pyramid-match", "propagation"])
def test_extreme_numbers_give_a_value(server, name):
    square = written(nx.cycle_graph(4))
    graphs = [
        square | {"edge_weights": weights, "node_attributes": [[x] for x in weights]}
        for weights in ([0] * 4, [1e30, -1e30, 1e-300, 1], [5e-324] * 4, [1, -1, 1, -1])
    ]
    values = np.array(server.post("/v1/matrix", {"graphs": graphs, "kernel": name})["values"])
    assert (values.diagonal() == 1).all() and ((values >= 0) & (values <= 1)).all()
