"""POST .../embedding, against the kernel's own neighbours, kernel PCA and scaling in NumPy."""

import random

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.decomposition import KernelPCA

from tests.graphs import KERNELS, molecules
from tests.harness import ROOT

GRAPHS = molecules(150, seed=7)


@pytest.fixture(scope="module")
def corpus(server):
    return server.load("embedded", GRAPHS)


def drug_pairs(count):
    """Real molecules of many sizes and families: the sample's, alone and mixed two by two."""
    lines = (ROOT / "server/dashboard/sample.csv").read_text().splitlines()[1:]
    smiles, rng = [line.split(",")[-1] for line in lines], random.Random(0)
    mixtures = {".".join(sorted(rng.sample(smiles, 2))) for _ in range(count)}
    return [{"smiles": each} for each in smiles + sorted(mixtures)]


@pytest.fixture(scope="module")
def drugs(server):
    return server.load("drugs", drug_pairs(300))


def neighbours_kept(reply, pairs):
    """The share of each graph's ten nearest in the kernel that are its ten nearest on the map."""
    near = KDTree(reply["points"]).query(reply["points"], 11)[1]
    position = {id: i for i, id in enumerate(reply["ids"])}
    return np.mean([position[pair["b"]] in near[position[pair["a"]]] for pair in pairs])


@pytest.mark.parametrize("kernel", ["auto", "mdkv"])
def test_the_map_keeps_neighbours_and_no_axis_is_size(server, drugs, kernel):
    sizes = [len(each["nodes"]) for each in server.get(f"{drugs}/graphs?limit=1000")["graphs"]]
    pairs = server.post(f"{drugs}/pairs", {"kernel": kernel, "k": 10})["pairs"]
    asked = {"kernel": kernel, "landmarks": 16}
    reply = server.post(f"{drugs}/embedding", asked)
    scaled = server.post(f"{drugs}/embedding", asked | {"method": "scaling"})
    assert neighbours_kept(reply, pairs) > max(0.5, neighbours_kept(scaled, pairs) + 0.1)
    assert max(abs(np.corrcoef(sizes, np.transpose(reply["points"]))[0, 1:])) < 0.6
    assert 0 < sum(reply["explained"]) < sum(scaled["explained"])


def test_neighbours_are_found_among_more_graphs_than_are_searched_at_once(server, drugs):
    pairs = server.post(f"{drugs}/pairs", {"kernel": "wl-oa", "k": 10})["pairs"]
    whole, halved = (
        neighbours_kept(
            server.post(f"{drugs}/embedding", {"kernel": "wl-oa", "landmarks": count}), pairs
        )
        for count in (7, 6)  # a search covers 64 graphs for each landmark
    )
    assert halved > 0.8 * whole


def assert_same_up_to_signs(points, expected):
    signs = np.sign((points * expected).sum(axis=0))
    np.testing.assert_allclose(points, expected * signs, atol=1e-7 * np.abs(expected).max())


@pytest.mark.parametrize("kernel", ["wl", "wl-oa", {"name": "lak", "normalize": False}])
def test_with_every_graph_a_landmark_it_is_kernel_pca(server, corpus, kernel):
    reply = server.post(
        f"{corpus}/embedding", {"kernel": kernel, "landmarks": len(GRAPHS), "dimensions": 4}
    )
    gram = np.array(server.post(f"{corpus}/matrix", {"kernel": kernel})["values"])
    pca = KernelPCA(kernel="precomputed", eigen_solver="dense")
    assert_same_up_to_signs(np.array(reply["points"]), pca.fit_transform(gram)[:, :4])
    assert reply["explained"] == pytest.approx(pca.eigenvalues_[:4] / pca.eigenvalues_.sum())
    assert reply["ids"] == reply["landmarks"] == [graph["id"] for graph in GRAPHS]
    assert reply["classes"] == [graph["class"] for graph in GRAPHS]


@pytest.mark.parametrize("kernel", KERNELS)
def test_other_graphs_are_placed_by_their_distances_to_the_landmarks(server, corpus, kernel):
    reply = server.post(
        f"{corpus}/embedding", {"kernel": kernel, "landmarks": 20, "method": "scaling"}
    )
    asked = {"kernel": reply["kernel"], "columns": reply["landmarks"], "output": "distance"}
    squares = np.array(server.post(f"{corpus}/matrix", asked)["values"]) ** 2
    among = squares[[reply["ids"].index(landmark) for landmark in reply["landmarks"]]]
    centring = np.eye(20) - 1 / 20
    values, vectors = np.linalg.eigh(-centring @ among @ centring / 2)
    axes = (vectors[:, -2:] / np.sqrt(values[-2:]))[:, ::-1]
    assert_same_up_to_signs(np.array(reply["points"]), (among.mean(axis=0) - squares) @ axes / 2)


def test_a_filter_applies_before_the_sample(server, corpus):
    active = [graph["id"] for graph in GRAPHS if graph["class"] == "active"]
    asked = {"filter": {"class": "active"}, "limit": 30, "landmarks": 10}
    reply = server.post(f"{corpus}/embedding", asked)
    assert reply["considered"] == len(active)
    assert len(reply["ids"]) == len(reply["points"]) == 30
    assert reply["ids"] == [each for each in active if each in reply["ids"]] != active[:30]
    assert set(reply["landmarks"]) < set(reply["ids"])
    assert server.post(f"{corpus}/embedding", asked | {"seed": 1})["ids"] != reply["ids"]


def test_the_reply_is_the_same_at_any_thread_count(start_server):
    graphs, replies = molecules(1100, seed=2, size=5), []
    for threads in (1, 3):
        server = start_server("--threads", threads)
        replies.append(server.post(server.load("many", graphs) + "/embedding", {"landmarks": 9}))
    assert replies[0] == replies[1]
    assert len(replies[0]["points"]) == 1100


@pytest.mark.parametrize("count", [0, 1, 5, 12])
def test_graphs_that_span_nothing_lie_at_the_origin(server, count):
    path = f"/v1/corpora/alike{count}"
    server.call("PUT", path)
    for number in range(count):
        server.call("PUT", f"{path}/graphs/{number}", {"nodes": ["C", "O"], "edges": [[0, 1]]})
    reply = server.post(f"{path}/embedding", {})
    assert reply["points"] == [[0, 0]] * count
    assert reply["classes"] == [None] * count
    assert reply["explained"] == [0, 0]


def test_two_graphs_lie_on_a_line_at_their_distance(server):
    path = server.load("two", [{"id": "empty", "nodes": []}, GRAPHS[0]])
    (x1, y1), (x2, y2) = server.post(f"{path}/embedding", {})["points"]
    distance = server.post(f"{path}/compare", {"a": "empty", "b": "m0"})["distance"]
    assert (abs(x1 - x2), y1, y2) == (pytest.approx(distance), 0, 0)


@pytest.mark.parametrize(
    "key, value",
    [
        ("landmarks", 0),
        ("landmarks", 513),
        ("dimensions", 17),
        ("limit", 0),
        ("seed", "x"),
        ("method", "pca"),
    ],
)
def test_a_bad_option_is_named(server, corpus, key, value):
    assert server.problem(422, "POST", f"{corpus}/embedding", {key: value})["pointer"] == f"/{key}"
