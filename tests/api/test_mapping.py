"""The mapping distance kernels on graphs with edge labels, direction, weights and measurements."""

import random

import numpy as np
import pytest

from tests.graphs import molecules
from tests.reference import kernels as reference
from tests.reference import mapping
from tests.reference.graphs import view

PAPER_KERNELS = ["mdks", "mdkv", "st-mdkv"]


def typed_graph(rng, most=9):
    """With loops, unlabeled edges, and pairs that are listed twice or both ways round."""
    size = rng.randint(1, most)
    edges = [
        [rng.randrange(size), rng.randrange(size), *rng.choice([[], ["a"], ["b"]])]
        for _ in range(rng.randint(0, 2 * size))
    ]
    return {"nodes": rng.choices("CCNO", k=size), "edges": edges, "directed": rng.random() < 0.6}


def values(server, graphs, kernel):
    reply = server.post("/v1/matrix", {"graphs": graphs, "kernel": kernel})
    return np.array(reply["values"]), reply["kernel"]


def distance(server, a, b, kernel):
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel})["distance"]


@pytest.mark.parametrize("direction", [False, True])
@pytest.mark.parametrize("edge_labels", [False, True, "native"])
@pytest.mark.parametrize("name", PAPER_KERNELS)
def test_typed_graphs_match_the_reference_and_keep_their_values(
    server, name, edge_labels, direction
):
    rng = random.Random(1)
    graphs = [typed_graph(rng) for _ in range(14)]
    asked = {"name": name, "edge_labels": edge_labels, "direction": direction}
    found, kernel = values(server, graphs, asked)
    assert found == pytest.approx(reference.matrix(kernel, graphs, graphs), 1e-3, 1e-9)
    again, same = values(server, graphs[:5], kernel)
    assert same == kernel and (again == found[:5, :5]).all()


@pytest.mark.parametrize("name", PAPER_KERNELS)
def test_opposite_arcs_are_an_edge_and_one_arc_is_not(server, name):
    edges = [[0, 1, "a"], [1, 2]]
    path = {"nodes": ["C", "N", "O"], "edges": edges}
    back = [[v, u, *label] for u, v, *label in edges]
    forth, reverse, both = (
        path | {"edges": arcs, "directed": True} for arcs in (edges, back, edges + back)
    )
    assert distance(server, path, both, name) == 0
    assert distance(server, forth, reverse, name) > 0
    assert distance(server, forth, path, name) > 0
    assert distance(server, forth, reverse, {"name": name, "direction": False}) == 0


def test_a_calibration_names_each_type_of_edge_once(server):
    graph = {"nodes": ["f", "g"], "edges": [[0, 1, "calls"]], "directed": True}
    _, kernel = values(server, [graph], {"name": "st-mdkv", "h": 1})
    types = kernel["calibration"]["edge_types"]
    moments = {"mean": [0.5], "deviation": [0.5]}
    assert sorted(types, key=lambda each: not each["out"]) == [
        {"out": "calls", "in": None, **moments},
        {"out": None, "in": "calls", **moments},
    ]
    for wrong in ([types[0]] * 2, [moments], [{"out": "", "in": "", **moments}], [{"out": 1}], {}):
        body = {"graphs": [graph], "kernel": kernel | {"calibration": {"edge_types": wrong}}}
        assert "edge_types" in str(server.problem(422, "POST", "/v1/matrix", body))


MDKA = {"name": "mdka", "h": 3, "edge_weights": True, "node_attributes": True}


def attributed_graph(rng, columns=None, weights=(-2, 0, 0.25, 1, 3.7, 40)):
    """Its columns are a small number, a large one with a small spread, and a constant."""
    graph = typed_graph(rng)
    columns = rng.randint(0, 3) if columns is None else columns
    if rng.random() < 0.8:
        graph["edge_weights"] = [rng.choice(weights) for _ in graph["edges"]]
    if columns:
        rows = [[rng.gauss(0, 1e-3), rng.gauss(1e6, 1), 5] for _ in graph["nodes"]]
        graph["node_attributes"] = [row[:columns] for row in rows]
    return graph


def distances(server, graphs, kernel):
    body = {"graphs": graphs, "kernel": kernel, "output": "distance"}
    return np.array(server.post("/v1/matrix", body)["values"], dtype=float)


def plain_distances(kernel, graphs, corpus=None):
    prepare, _ = reference.kernel_function(kernel, corpus or graphs, graphs)
    levels = list(map(prepare, graphs))
    return np.array([[sum(map(mapping.md2, a, b)) for b in levels] for a in levels])


def renumbered(graph, rng):
    order = rng.sample(range(len(graph["nodes"])), len(graph["nodes"]))
    shuffled = rng.sample(range(len(graph["edges"])), len(graph["edges"]))
    by_vertex = {key: order for key in ("nodes", "node_attributes")}
    by_edge = {key: shuffled for key in ("edges", "edge_weights")}
    moved = {k: [graph[k][i] for i in at] for k, at in (by_vertex | by_edge).items() if k in graph}
    moved["edges"] = [[order.index(u), order.index(v), *rest] for u, v, *rest in moved["edges"]]
    return graph | moved


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"h": 0},
        {"h": 12},
        {"edge_labels": True},
        {"edge_labels": False, "direction": False},
        {"edge_weights": False},
        {"node_attributes": False},
    ],
)
def test_mdka_matches_the_reference(server, options):
    rng = random.Random(2)
    graphs = [*(attributed_graph(rng) for _ in range(16)), {"nodes": [], "edges": []}]
    found, kernel = values(server, graphs, MDKA | options)
    assert kernel["form"] == "laplacian"
    for key, fitted in mapping.fit_scaler([view(graph, kernel) for graph in graphs]).items():
        assert kernel["calibration"][key] == pytest.approx(fitted, 1e-9)
    apart = distances(server, graphs, kernel)
    assert apart == pytest.approx(plain_distances(kernel, graphs), 1e-5)
    assert (apart == apart.T).all()
    again, same = values(server, graphs[::-3], kernel)
    assert same == kernel and (again == found[::-3, ::-3]).all()


def test_without_weights_and_measurements_mdka_is_mdkv(server):
    rng = random.Random(3)
    graphs = [*molecules(20), *(typed_graph(rng) for _ in range(20))]
    for h in (3, 20):
        ours, papers = (distances(server, graphs, {"name": k, "h": h}) for k in ("mdka", "mdkv"))
        assert (ours == papers).all()


def test_renumbered_graphs_are_at_distance_zero(server):
    rng = random.Random(4)
    for _ in range(60):
        graph = attributed_graph(rng, weights=[rng.uniform(-1, 3) for _ in range(9)])
        assert distance(server, graph, renumbered(graph, rng), MDKA | {"h": 20}) == 0


@pytest.mark.parametrize("factor", [1e-200, 1e-3, 1e20])
def test_units_do_not_matter(server, factor):
    rng = random.Random(5)
    graphs = [attributed_graph(rng, 3) for _ in range(20)]
    graphs = [graph for graph in graphs if len({*graph.get("edge_weights", [])}) > 1]
    converted = [
        graph
        | {
            "edge_weights": [factor * weight for weight in graph["edge_weights"]],
            "node_attributes": (factor * (np.array(graph["node_attributes"]) + 32)).tolist(),
        }
        for graph in graphs
    ]
    assert values(server, converted, MDKA)[0] == pytest.approx(
        values(server, graphs, MDKA)[0], 1e-4
    )


def test_each_arc_has_its_own_weight(server):
    def pair(forth, back):
        arcs = {"edges": [[0, 1], [1, 0]], "edge_weights": [forth, back], "directed": True}
        return {"nodes": ["a", "b"], **arcs}

    edge = {"nodes": ["a", "b"], "edges": [[0, 1]], "edge_weights": [2]}
    assert distance(server, pair(2, 2), edge, MDKA) == 0
    apart = distances(server, [pair(1, 3), pair(3, 1), pair(2, 2), pair(1, 4), pair(2, 3)], MDKA)
    assert (apart + np.eye(5) > 0).all()


def test_measurements_that_the_calibration_lacks_are_taken_as_they_are(server):
    rng = random.Random(6)
    corpus = [attributed_graph(rng, 1) for _ in range(5)]
    graphs = [*corpus, attributed_graph(rng, 3), attributed_graph(rng, 3)]
    _, kernel = values(server, corpus, MDKA)
    expected = plain_distances(kernel, graphs, corpus)
    assert distances(server, graphs, kernel) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("columns", [70, 700])
def test_many_measurements_match_the_reference(server, columns):
    rng, numbers = random.Random(7), np.random.default_rng(7)
    graphs = [typed_graph(rng, 40) for _ in range(5)]
    for graph, count in zip(graphs, [columns, columns, columns, columns - 9, 1], strict=True):
        graph["node_attributes"] = numbers.normal(size=(len(graph["nodes"]), count)).tolist()
    assert distances(server, graphs, MDKA) == pytest.approx(plain_distances(MDKA, graphs), 1e-5)


EXTREME_CALIBRATIONS = [
    None,
    {"weight_unit": 1e-300, "mean": [1e300], "deviation": [1e-300]},
    {"weight_unit": 1e300, "mean": [0], "deviation": [1e300]},
]


@pytest.mark.parametrize("calibration", EXTREME_CALIBRATIONS)
@pytest.mark.parametrize("h", [2, 20])
def test_extreme_numbers_give_finite_values_and_exact_searches(server, h, calibration):
    rng = random.Random(8)
    extremes = [0, 5e-324, 1e-300, -1, 1, 1e28, -1e28]
    graphs = [attributed_graph(rng, 0, rng.sample(extremes, 2)) for _ in range(30)]
    for graph in graphs:
        graph["node_attributes"] = [rng.choices(extremes, k=2) for _ in graph["nodes"]]
    found, kernel = values(server, graphs, MDKA | {"h": h, "calibration": calibration})
    assert np.isfinite(distances(server, graphs, kernel)).all()
    assert ((found >= 0) & (found <= 1)).all() and (found.diagonal() == 1).all()
    path = server.load("extreme", [graph | {"id": str(i)} for i, graph in enumerate(graphs)])
    for graph, row in zip(graphs, found, strict=True):
        hits = server.post(f"{path}/search", {"query": graph, "k": 3, "kernel": kernel})["hits"]
        assert [hit["value"] for hit in hits] == sorted(row, reverse=True)[:3]


def test_mdka_explains_each_level_by_a_mapping(server):
    rng = random.Random(9)
    for _ in range(20):
        pair = attributed_graph(rng), attributed_graph(rng)
        body = {"a": pair[0], "b": pair[1], "kernel": MDKA, "explain": True}
        reply = server.post("/v1/compare", body)
        prepare, _ = reference.kernel_function(MDKA, pair)
        for level, x, y in zip(reply["levels"], *map(prepare, pair), strict=True):
            for u, v, cost in level["mapping"]:
                gap = (0 if u is None else x[u]) - (0 if v is None else y[v])
                assert cost == pytest.approx(np.linalg.norm(gap), 1e-5, 1e-7)
        total = sum(level["distance"] for level in reply["levels"])
        assert total == pytest.approx(reply["distance"], 1e-12)


@pytest.mark.parametrize(
    "wrong, key",
    [
        ({"weight_unit": 0}, "weight_unit"),
        ({"mean": [1]}, "deviation"),
        ({"mean": 1}, "mean"),
        ({"mean": ["1"], "deviation": [1]}, "mean"),
        ({"mean": [1], "deviation": [0]}, "deviation"),
    ],
)
def test_a_wrong_scaler_is_refused(server, wrong, key):
    body = {"graphs": molecules(1), "kernel": MDKA | {"calibration": wrong}}
    assert key in str(server.problem(422, "POST", "/v1/matrix", body))
