"""The geometry of the drawings."""

import json

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

BRIDGED = {"alpha-pinene", "atropine", "camphor", "cocaine", "codeine", "morphine", "quinine"}


@pytest.fixture
def lay_out(page, visit):
    visit("api")
    script = """async (text) => {
      const { layout } = await import("./dashboard/layout.js");
      return JSON.stringify(JSON.parse(text).map((graph) => layout(graph).points));
    }"""
    return lambda *graphs: [
        np.array(points, float) for points in json.loads(page.evaluate(script, json.dumps(graphs)))
    ]


def edge_lengths(graph, points):
    return np.array([np.linalg.norm(points[u] - points[v]) for u, v, *_ in graph["edges"]])


def test_molecules_have_regular_rings_and_room_for_every_atom(lay_out, server, sample):
    molecules = server.get(f"{sample}/graphs")["graphs"]
    flat = [molecule for molecule in molecules if molecule["id"] not in BRIDGED]
    for molecule, points in zip(flat, lay_out(*flat), strict=True):
        assert pdist(points).min() > 0.55, molecule["id"]
        assert np.median(edge_lengths(molecule, points)) == pytest.approx(1), molecule["id"]
        for ring in nx.chordless_cycles(nx.Graph([edge[:2] for edge in molecule["edges"]]), 6):
            radii = np.linalg.norm(points[ring] - points[ring].mean(axis=0), axis=1)
            assert radii == pytest.approx(0.5 / np.sin(np.pi / len(ring))), molecule["id"]


def test_a_chain_zigzags_from_left_to_right(lay_out):
    [points] = lay_out({"nodes": ["C"] * 9, "edges": [[v, v + 1] for v in range(8)]})
    assert np.abs(points[2:] - points[:-2]) == pytest.approx(np.tile([3**0.5, 0], (7, 1)), abs=1e-6)


@pytest.mark.parametrize("side", [8, 50])
def test_a_grid_comes_out_flat_and_the_same_each_time(lay_out, side):
    grid = nx.grid_2d_graph(side, side)
    edges = list(nx.convert_node_labels_to_integers(grid).edges)
    first, second = lay_out(*[{"nodes": [""] * len(grid), "edges": edges}] * 2)
    assert (first == second).all()
    assert np.corrcoef(pdist(first), pdist(np.array(grid.nodes)))[0, 1] > 0.98
