"""Against GraKeL itself, which has no working release for Python 3.13 or later."""

import networkx as nx
import numpy as np
import pytest
from graphkin.sklearn import GraphKernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from tests.graphs import as_grakel, molecules

grakel = pytest.importorskip("grakel")

GRAPHS = list(map(as_grakel, molecules(50)))
TRAIN, TEST = GRAPHS[:40], GRAPHS[40:]

# The rows of docs/grakel.md that give GraKeL's matrix as it is.
PEERS = [
    (grakel.VertexHistogram, {}, {"kernel": "wl", "h": 0}),
    (grakel.WeisfeilerLehman, {"n_iter": 4}, {"kernel": "wl", "h": 4}),
    (grakel.WeisfeilerLehmanOptimalAssignment, {"n_iter": 2}, {"kernel": "wl-oa", "h": 2}),
    (grakel.HadamardCode, {"n_iter": 3}, {"kernel": "lak", "h": 2}),
    (grakel.ShortestPath, {}, {"kernel": "shortest-path"}),
    (grakel.NeighborhoodHash, {"R": 2, "bits": 22, "random_state": 0}, {"kernel": "nh", "h": 2}),
    (
        grakel.NeighborhoodHash,
        {"R": 3, "bits": 22, "random_state": 0, "nh_type": "count_sensitive"},
        {"kernel": "csnh", "h": 3},
    ),
    (grakel.CoreFramework, {}, {"kernel": "core"}),
    (
        grakel.CoreFramework,
        {"base_graph_kernel": (grakel.WeisfeilerLehman, {"n_iter": 2})},
        {"kernel": {"name": "core", "base": {"name": "wl", "h": 2}}},
    ),
    (
        grakel.WeisfeilerLehman,
        {"n_iter": 1, "base_graph_kernel": grakel.ShortestPath},
        {"kernel": {"name": "wl", "base": "shortest-path"}, "h": 1},
    ),
]


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(("peer", "theirs", "ours"), PEERS)
def test_histogram_kernels_equal_grakels(server, peer, theirs, ours, normalize):
    wanted = peer(normalize=normalize, **theirs).fit_transform(GRAPHS)
    kernel = GraphKernel(url=server.url, normalize=normalize, **ours)
    np.testing.assert_allclose(kernel.fit_transform(GRAPHS), wanted, rtol=1e-12)
    np.testing.assert_allclose(kernel.fit(TRAIN).transform(TEST), wanted[40:, :40], rtol=1e-12)


def unnormalized(server, graphs, name, **parameters):
    kernel = GraphKernel({"name": name, **parameters}, url=server.url, normalize=False)
    return kernel.fit_transform(graphs)


def test_edge_histogram_equals_grakels(server):
    graphs = [
        [*as_grakel(graph), {arc: x for u, v, x in graph["edges"] for arc in ((u, v), (v, u))}]
        for graph in molecules(20)
    ]
    wanted = grakel.EdgeHistogram().fit_transform(graphs)
    np.testing.assert_array_equal(unnormalized(server, graphs, "edge-histogram"), wanted)


def dense_graphs(count, size):
    sources = (nx.gnp_random_graph(size, 0.5, seed) for seed in range(count))
    return [as_grakel({"nodes": ("CCN" * size)[:size], "edges": g.edges}) for g in sources]


@pytest.mark.parametrize("size", [3, 4, 5])
def test_graphlet_has_grakels_counts(server, monkeypatch, size):
    """But for two faults of GraKeL's. Its shortcut for undirected graphs misses some subgraphs, and
    it adds 1 to a graph's count of each shape, unless that graph is the first to have it."""
    module = grakel.kernels.graphlet_sampling
    subgraphs = module.ConSubg
    monkeypatch.setattr(module, "ConSubg", lambda graph, k, _: subgraphs(graph, k, False))
    graphs = dense_graphs(6, 8)
    found = grakel.GraphletSampling(k=size).fit(graphs).X
    counts = np.zeros((len(graphs), 21))
    for (graph, shape), count in sorted(found.items()):
        counts[graph, shape] = count - counts[:, shape].any()
    ours = unnormalized(server, graphs, "graphlet", size=size)
    np.testing.assert_array_equal(ours, counts @ counts.T)


def test_pyramid_match_has_grakels_matches(server):
    """GraKeL's level l of L weighs L - l times what the paper gives it."""
    graphs = dense_graphs(8, 15)
    wanted = grakel.PyramidMatch().fit_transform(graphs)
    # Each further level adds its own matches, with its weight, to the sum of those before it.
    sums = [unnormalized(server, graphs, "pyramid-match", levels=n) for n in (1, 2, 3, 4)]
    np.testing.assert_array_equal(sum(sums) / 2**3, wanted)


@pytest.mark.parametrize("measured", [False, True])
def test_propagation_classifies_as_well_as_grakels(server, measured):
    """The classes differ only in whether like vertices are next to each other."""
    rng, graphs, classes = np.random.default_rng(0), [], [0, 1] * 20
    for mixed in classes:
        kinds = rng.permutation([0, 1] * 8) if mixed else np.repeat([0, 1], 8)
        arcs, _ = as_grakel({"nodes": kinds, "edges": nx.cycle_graph(16).edges})
        given = rng.normal(20 * kinds[:, None], 1, (16, 2)) if measured else kinds
        graphs.append([arcs, dict(enumerate(given.tolist()))])
    peer = grakel.PropagationAttr if measured else grakel.Propagation
    theirs, ours = (
        cross_val_score(SVC(kernel="precomputed", C=10), kernel.fit_transform(graphs), classes)
        for kernel in (
            peer(normalize=True, random_state=0),
            GraphKernel("propagation", url=server.url, h=4),
        )
    )
    assert ours.mean() >= max(theirs.mean() - 0.05, 0.9)


def test_grakels_own_objects_are_graphs(corpus):
    labels, source = dict(enumerate("CNOS")), nx.path_graph(3)
    source.add_node(3)
    nx.set_node_attributes(source, labels, "label")
    converted = next(grakel.graph_from_networkx([source], "label"))
    for form in (grakel.Graph(nx.to_numpy_array(source), labels), converted):
        graph = corpus.put("it", form)
        assert (graph["nodes"], sorted(graph["edges"])) == (list("CNOS"), [[0, 1], [1, 2]])
