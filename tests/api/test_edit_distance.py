"""The kernels ged and ged-upper, against brute force and NetworkX."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest

from tests.graphs import molecules, renumbered
from tests.reference import edit_distance as reference
from tests.wire import connect, post, wait_until

ETHANOL = {"nodes": ["C", "C", "O"], "edges": [[0, 1], [1, 2]]}
PROPANOL = {"nodes": ["C", "C", "C", "O"], "edges": [[0, 1], [1, 2], [2, 3]]}

# The second breaks the triangle inequality for vertices, and the third for edges.
COSTS = [
    dict(zip(reference.UNIT_COSTS, costs, strict=True))
    for costs in [(1, 1, 1, 1), (0.5, 3, 2, 1), (2.75, 0.825, 0.3, 4), (4, 0, 1, 0)]
]


def tiny_graph(rng, most=5):
    size, directed = rng.randint(0, most), rng.random() < 0.5
    labels = rng.choice([[""], ["", "a"], ["", "a", "b", "c", "d"]])
    share = rng.choice([0.2, 0.5, 1]) / (1 + directed)
    ends = [(u, v) for u in range(size) for v in range(0 if directed else u, size)]
    edges = [[u, v, rng.choice(labels)] for u, v in ends if rng.random() < (share, 0.15)[u == v]]
    return {"nodes": rng.choices("CCN", k=size), "edges": edges, "directed": directed}


def mutated(graph, rng, edits):
    """A renumbered graph that is at most so many edits away."""
    nodes, edges = list(graph["nodes"]), list(graph["edges"])
    for _ in range(edits):
        if edges and rng.random() < 0.5:
            edges.pop(rng.randrange(len(edges)))
        else:
            nodes[rng.randrange(len(nodes))] = rng.choice("CNO")
    return renumbered({"nodes": nodes, "edges": edges}, rng)


def families(count, size, seed):
    """Molecules with four relatives each, of which the first is the same graph."""
    rng = random.Random(seed)
    graphs = [
        mutated(graph, rng, edits) | {"class": graph["class"], "meta": {"edits": edits}}
        for graph in molecules(count, seed, size)
        for edits in (0, 0, 1, 2, 4)
    ]
    rng.shuffle(graphs)
    return [graph | {"id": f"g{i}"} for i, graph in enumerate(graphs)]


def tangle(seed, size=40):
    """Two of these take longer than anyone would wait."""
    edges = [list(edge) for edge in nx.random_regular_graph(3, size, seed).edges]
    return {"id": f"tangle{seed}", "nodes": ["C"] * size, "edges": edges}


def distances(server, graphs, kernel):
    """Rows and columns are sent apart, so that no cell is the mirror image of another."""
    body = {"rows": graphs, "columns": graphs, "kernel": kernel, "output": "distance"}
    return np.array(server.post("/v1/matrix", body)["values"])


def compare(server, a, b, kernel="ged", **keys):
    return server.post("/v1/compare", {"a": a, "b": b, "kernel": kernel, **keys})


def test_ethanol_is_two_edits_from_propanol(server):
    reply = compare(server, ETHANOL, PROPANOL, {"name": "ged", "sigma": 4})
    assert (reply["exact"], reply["distance"], reply["value"]) == (True, 2, math.exp(-0.5))


@pytest.mark.parametrize("costs", COSTS)
def test_distances_are_those_of_brute_force(server, costs):
    rng = random.Random(1)
    graphs = [tiny_graph(rng) for _ in range(16)]
    exact = distances(server, graphs, {"name": "ged"} | costs)
    assert (exact == exact.T).all()
    for i, j in itertools.combinations_with_replacement(range(len(graphs)), 2):
        assert exact[i, j] == pytest.approx(reference.distance(graphs[i], graphs[j], costs))


def test_distances_are_those_of_networkx(server):
    def converted(graph):
        result = nx.Graph((u, v, {"label": label}) for u, v, label in graph["edges"])
        nx.set_node_attributes(result, dict(enumerate(graph["nodes"])), "label")
        return result

    for a, b in zip(molecules(5, 2, size=6), molecules(5, 3, size=7), strict=True):
        expected = nx.graph_edit_distance(converted(a), converted(b), dict.__eq__, dict.__eq__)
        assert compare(server, a, b)["distance"] == expected


def test_the_same_isolated_vertices_in_both_graphs_change_nothing(server):
    """More than 64 vertices take another path through the vector code."""
    graphs = molecules(5, 11, size=9)
    padded = [graph | {"nodes": graph["nodes"] + ["X"] * 60} for graph in graphs]
    assert (distances(server, padded, "ged") == distances(server, graphs, "ged")).all()


def test_an_edge_is_all_that_joins_two_vertices(server):
    def joined(*edges, directed=True):
        return {"nodes": ["x", "y"], "edges": list(edges), "directed": directed}

    edge, arc = joined([0, 1], directed=False), joined([0, 1])
    kernel = {"name": "ged", "edge_label_cost": 0.25}
    others = [joined([0, 1], [1, 0]), arc, joined([1, 0]), joined([0, 1, "a"]), joined()]
    assert distances(server, [edge, *others], kernel)[0].tolist() == [0, 0, 0.25, 0.25, 0.25, 1]
    assert compare(server, arc, joined([1, 0]), kernel)["distance"] == 0.25
    assert compare(server, arc, edge, kernel | {"direction": False})["distance"] == 0
    for edge_labels, expected in [(True, 0.25), ("native", 0.25), (False, 0)]:
        reply = compare(server, arc, joined([0, 1, "a"]), kernel | {"edge_labels": edge_labels})
        assert reply["distance"] == expected


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("name", ["ged", "ged-upper"])
def test_the_path_costs_the_distance_and_turns_one_graph_into_the_other(server, name, costs):
    rng, kernel = random.Random(2), {"name": name} | costs
    for _ in range(30):
        a, b = (tiny_graph(rng, 7 if name == "ged" else 14) for _ in range(2))
        reply = compare(server, a, b, kernel, explain=True)
        explained, [level] = reply["edit_distance"], reply["levels"]
        assert explained["lower"] <= explained["upper"] == reply["distance"] == level["distance"]
        assert reply["distance"] == compare(server, b, a, kernel)["distance"]
        assert reply["distance"] == pytest.approx(reference.path_cost(explained["path"], costs))
        assert reply["distance"] == pytest.approx(sum(cost for *_, cost in level["mapping"]))
        assert reference.turns_into(a, b, explained)


@pytest.mark.parametrize("costs", [{}, {"vertex_cost": 1.65, "edge_label_cost": 0.825}])
def test_threads_and_instruction_sets_change_no_distance(start_server, costs):
    """Several of these pairs are hard enough to be shared among threads."""
    graphs = [*molecules(3, 4, size=16), tangle(1, 14), tangle(2, 14)]
    large = molecules(3, 5, size=90)
    found = [
        (
            distances(each, graphs, {"name": "ged"} | costs),
            distances(each, graphs + large, {"name": "ged-upper"} | costs),
        )
        for each in (
            start_server("--threads", 1, "--simd", "portable"),
            start_server("--threads", 3),
        )
    ]
    (exact, upper), (exact_again, upper_again) = found
    assert (exact == exact_again).all() and (upper == upper_again).all()
    assert (upper == upper.T).all() and not upper.diagonal().any()
    assert (exact <= upper[:5, :5]).all() and (upper[:5, :5] <= 1.3 * exact).all()


@pytest.mark.parametrize(
    ("name", "size"), [("ged", 30), ("ged", 150), ("ged-upper", 3000), ("mdks", 400)]
)
def test_a_large_graph_is_near_its_edited_copy(server, name, size):
    """Each new label takes an edit, so the distance is known."""
    rng, [graph] = random.Random(size), molecules(1, 6, size)
    nodes = list(graph["nodes"])
    for vertex in rng.sample(range(size), 3):
        nodes[vertex] = "X"
    other = renumbered(graph | {"nodes": nodes}, rng)
    reply = compare(server, graph, other, name, explain=True)
    assert 3 <= reply["edit_distance"]["upper"] <= (3 if name == "ged" else size / 50)
    assert reference.turns_into(graph, other, reply["edit_distance"])


def hits_of(reply):
    return [(hit["distance"], int(hit["id"][1:])) for hit in reply["hits"]]


@pytest.mark.parametrize(
    "kernel", [{"name": "ged"} | costs for costs in COSTS] + ["ged-upper", "mdks", "wl"], ids=str
)
def test_search_and_pairs_give_what_the_matrix_does(server, kernel):
    rng = random.Random(3)
    graphs = families(8, 8, seed=7)
    graphs += [tiny_graph(rng) | {"id": f"g{40 + i}", "meta": {"edits": 9}} for i in range(10)]
    path = server.load("families", graphs)
    table, values = (
        np.array(
            server.post(f"{path}/matrix", {"kernel": kernel, "output": output})["values"], float
        )
        for output in ("distance", "value")
    )
    for query, rank in itertools.product([0, 7, 43, 48], [0, 4, 30]):
        most = sorted(table[query])[rank]
        ranked = sorted(range(50), key=lambda i: (-values[query, i], table[query, i]))
        ranked = [(table[query, i], i) for i in ranked if i != query]
        within = [hit for hit in ranked if hit[0] <= most]
        least = sorted(values[query])[-1 - rank]
        for keys, expected in [
            ({"max_distance": most}, within),
            ({"max_distance": most, "k": 3}, within[:3]),
            ({"k": rank + 1}, ranked[: rank + 1]),
            ({"k": 99, "min_value": least}, [h for h in ranked if values[query, h[1]] >= least]),
            (
                {"max_distance": most, "filter": {"meta.edits": {"gt": 0}}},
                [hit for hit in within if graphs[hit[1]]["meta"]["edits"]],
            ),
        ]:
            reply = server.post(f"{path}/search", {"query": f"g{query}", "kernel": kernel} | keys)
            assert hits_of(reply) == expected and reply.get("complete", True)
    for most in (0, sorted(table[0])[3]):
        reply = server.post(f"{path}/pairs", {"kernel": kernel, "max_distance": most})
        found = {(int(pair["a"][1:]), int(pair["b"][1:])) for pair in reply["pairs"]}
        assert found == {(i, j) for i, j in np.argwhere(table <= most) if i < j}


def test_duplicates_are_found_without_comparing_every_pair(server):
    """Colour refinement cannot tell a ring of six from two of three."""
    rings = [nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))]
    graphs = families(300, 20, seed=8)
    graphs += [
        {"id": f"r{i}", "nodes": ["C"] * 6, "edges": [*rings[i % 2].edges]} for i in range(5)
    ]
    path, body = server.load("duplicates", graphs), {"kernel": "ged", "max_distance": 0}
    reply = server.post(f"{path}/pairs", body)
    assert reply["pairs"] == server.post(f"{path}/pairs", body | {"max_distance": 0.5})["pairs"]
    assert reply["considered"] == math.comb(len(graphs), 2)
    assert 300 < len(reply["pairs"]) == reply["solved"] - 6
    for keys in ({"k": 1}, {"filter": {"meta.edits": {"lt": 2}}}):
        quick, slow = (
            server.post(f"{path}/pairs", body | keys | {"max_distance": most}) for most in (0, 0.5)
        )
        assert (quick["pairs"], quick["considered"]) == (slow["pairs"], slow["considered"])


def test_a_block_with_very_many_labels_loses_no_hit(server):
    graphs = [{"id": f"g{i}", "nodes": [f"{i // 2}", "C"], "edges": [[0, 1]]} for i in range(700)]
    body = {"query": "g698", "kernel": "ged", "max_distance": 0}
    assert hits_of(server.post(f"{server.load('labels', graphs)}/search", body)) == [(0, 699)]


@pytest.mark.parametrize("name", ["ged", "ged-upper"])
def test_learning_and_the_map_work(server, name):
    graphs = families(6, 7, seed=9)
    path = server.load("learning", graphs)
    assert len(server.post(f"{path}/embedding", {"kernel": name})["points"]) == len(graphs)
    server.call("PUT", f"{path}/models/{name}", {"kernel": name, "folds": 3})
    reply = server.post(f"{path}/models/{name}/predict", {"queries": graphs})
    right = [
        each["class"] == g["class"] for each, g in zip(reply["predictions"], graphs, strict=True)
    ]
    assert np.mean(right) > 0.8


def test_each_diverse_pick_is_the_furthest_from_those_before(server):
    graphs = families(6, 7, seed=9)
    table = distances(server, graphs, "ged")
    picks = server.post(f"{server.load('diverse', graphs)}/diverse", {"kernel": "ged", "k": 9})
    positions = [int(pick["id"][1:]) for pick in picks["picks"]]
    for count, pick in list(enumerate(picks["picks"]))[1:]:
        assert pick["distance"] == table[positions[:count]].min(axis=0).max()


# ---- When time runs out ----

BRIEFLY = {"kernel": "ged", "time_limit": 0.05}


@pytest.mark.parametrize("explain", [False, True])
def test_a_comparison_gives_bounds(server, explain):
    a, b = tangle(1), tangle(2)
    reply = compare(server, a, b, explain=explain, **BRIEFLY)
    assert (reply["exact"], reply["value"], reply["distance"]) == (False, None, None)
    assert 0 <= reply["bounds"]["lower"] < reply["bounds"]["upper"] < 60
    if explain:
        explained = reply["edit_distance"]
        assert reply["bounds"].items() <= explained.items()
        assert reply["levels"][0]["distance"] is None
        assert len(explained["path"]) == explained["upper"]
        assert reference.turns_into(a, b, explained)


def test_the_bounds_hold_wherever_the_search_is_cut(server):
    a, b = molecules(2, 10, size=20)
    exact = compare(server, a, b)["distance"]
    replies = [compare(server, a, b, time_limit=seconds) for seconds in (1e-9, 1e-3, 1e-2)]
    assert not replies[0]["exact"]
    for reply in replies:
        bounds = reply.get("bounds") or dict.fromkeys(["lower", "upper"], reply["distance"])
        assert bounds["lower"] <= exact <= bounds["upper"]


def test_a_search_says_how_far_it_is_complete(server):
    near = tangle(1) | {"id": "g1", "edges": tangle(1)["edges"][1:]}
    path = server.load("tangles", [tangle(1), near, tangle(2)])
    body = {"kernel": "ged", "time_limit": 1}
    reply = server.post(f"{path}/search", body | {"query": "tangle1"})
    assert (reply["complete"], hits_of(reply)) == (False, [(1, 1)])
    assert (
        1 <= reply["complete_to"] < compare(server, tangle(1), tangle(2), "ged-upper")["distance"]
    )
    assert server.post(f"{path}/search", body | {"query": "tangle1", "k": 1})["complete"]
    reply = server.post(f"{path}/search", body | {"queries": ["tangle1"], "time_limit": 1e-9})
    [result] = reply["results"]
    assert (reply["complete"], result["complete"], result["complete_to"]) == (False, False, None)


@pytest.mark.parametrize(
    ("route", "keys"),
    [
        *(("matrix", {"format": name}) for name in ("json", "csv", "npy", "libsvm")),
        ("row", {"query": "tangle1"}),
        ("pairs", {"k": 1}),
        ("clusters", {"min_value": 0.01}),
        ("diverse", {"k": 2}),
        ("embedding", {}),
        ("evaluate", {"folds": 2, "inner_folds": 2}),
    ],
)
def test_other_routes_fail_and_name_the_pair(server, route, keys):
    path = server.load("hard", [tangle(seed) | {"class": seed % 2} for seed in range(8)])
    problem = server.problem(413, "POST", f"{path}/{route}", BRIEFLY | keys)
    assert problem["code"] == "time_limit"
    assert problem["detail"].count('"tangle') == 2 and "ged-upper" in problem["detail"]


@pytest.mark.parametrize("form", ["npy", "csv"])
def test_a_long_reply_is_whole_or_an_error(start_server, form):
    """The hard pair comes after more cells than a reply's first piece holds."""
    server, dot = start_server("--threads", 1), {"nodes": ["C"], "edges": []}
    body = {"rows": [dot] * 400, "columns": [dot] * 999 + [tangle(2)], "format": form}
    whole = server.send("POST", "/v1/matrix", body | {"kernel": "ged"})
    assert whole.is_success and int(whole.headers["content-length"]) > 800_000
    body |= {"rows": body["rows"] + [tangle(1)], "kernel": "ged", "time_limit": 1}
    assert server.problem(413, "POST", "/v1/matrix", body)["code"] == "time_limit"


def test_a_client_that_leaves_stops_a_hard_pair(start_server):
    server = start_server("--threads", 2)
    body = {"a": tangle(1), "b": tangle(2), "kernel": "ged", "time_limit": 3600}
    with connect(server, post("/v1/compare", body)):
        wait_until(lambda: server.metric("graphkin_http_requests_open") == 2)
    wait_until(lambda: server.metric("graphkin_http_requests_open") == 1)


@pytest.mark.parametrize(
    ("keys", "pointer"),
    [
        ({"time_limit": 0}, "/time_limit"),
        ({"time_limit": 3601}, "/time_limit"),
        ({"max_distance": -1}, "/max_distance"),
        ({"kernel": {"name": "ged", "edge_cost": 0}}, "/kernel/edge_cost"),
        ({"kernel": {"name": "ged", "vertex_label_cost": 1 / 3}}, "/kernel/vertex_label_cost"),
    ],
)
def test_bad_numbers_are_refused(server, keys, pointer):
    path, body = server.load("one", [ETHANOL]), {"query": ETHANOL, "kernel": "ged"} | keys
    assert server.problem(422, "POST", f"{path}/search", body)["pointer"] == pointer


def test_costs_too_fine_for_the_graphs_are_refused(server):
    kernel = {"name": "ged", "vertex_cost": 100, "edge_cost": 0.001}
    large = {"nodes": ["C"] * 700, "edges": []}
    body = {"a": large, "b": large, "kernel": kernel}
    assert server.problem(413, "POST", "/v1/compare", body)["code"] == "edit_cost_limit"
