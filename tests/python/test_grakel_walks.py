"""Each row of the table in docs/walk-kernels.md, against GraKeL itself."""

import numpy as np
import pytest
from graphkin.sklearn import GraphKernel

from tests.graphs import molecules

grakel = pytest.importorskip("grakel")

# GraKeL's walks warn of its own use of NumPy.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

GRAPHS = [
    {"nodes": graph["nodes"], "edges": [edge[:2] for edge in graph["edges"]]}
    for size in (3, 8, 9)
    for graph in molecules(2, seed=size, size=size)
]
RAW_UNITS = {"weight_unit": 1, "mean": [], "deviation": []}


def theirs(peer, labels):
    lists = []
    for graph, own in zip(GRAPHS, labels, strict=True):
        matrix = np.zeros((len(own), len(own)))
        for u, v in graph["edges"]:
            matrix[u, v] = matrix[v, u] = 1
        lists.append([matrix, dict(enumerate(own))])
    return peer.fit_transform(lists)


def ours(server, graphs, **kernel):
    return GraphKernel(kernel | {"normalize": False}, server.url).fit_transform(graphs)


@pytest.mark.parametrize("labeled", [False, True])
@pytest.mark.parametrize(
    ("given", "mapped"),
    [
        ({}, {"steps": 100}),
        ({"lamda": 0.5, "p": 3}, {"lambda": 0.5, "steps": 3}),
        ({"kernel_type": "exponential"}, {"series": "exponential", "steps": 20}),
    ],
)
def test_random_walk(server, labeled, given, mapped):
    peer = grakel.RandomWalkLabeled if labeled else grakel.RandomWalk
    wanted = theirs(peer(method_type="baseline", **given), [graph["nodes"] for graph in GRAPHS])
    values = ours(server, GRAPHS, name="random-walk", node_labels=labeled, **mapped)
    if labeled:  # GraKeL also counts each two vertices with different labels, as walks of no edges
        nodes = [graph["nodes"] for graph in GRAPHS]
        values += [[np.not_equal.outer(a, b).sum() for b in nodes] for a in nodes]
    np.testing.assert_allclose(values, wanted, 1e-9)


@pytest.mark.parametrize(
    ("given", "mapped"),
    [
        ("linear", {"vertex_kernel": "linear"}),
        (("gaussian", 0.125), {"sigma": 2, "calibration": RAW_UNITS}),
    ],
)
def test_graph_hopper(server, given, mapped):
    rng = np.random.default_rng(0)
    rows = [rng.normal(size=(len(graph["nodes"]), 3)) for graph in GRAPHS]
    graphs = [g | {"node_attributes": own.tolist()} for g, own in zip(GRAPHS, rows, strict=True)]
    values = ours(server, graphs, name="graph-hopper", node_labels=False, **mapped)
    np.testing.assert_allclose(values, theirs(grakel.GraphHopper(kernel_type=given), rows), 1e-9)


def test_graph_hopper_on_labels_is_grakels_on_their_one_hot_vectors(server):
    rows = [np.equal.outer(graph["nodes"], list("CNOS")).astype(float) for graph in GRAPHS]
    values = ours(server, GRAPHS, name="graph-hopper")
    np.testing.assert_array_equal(values, theirs(grakel.GraphHopper(), rows))
