"""The measures and the rarity weights that every histogram kernel takes."""

import io
import random

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from tests.graphs import molecules
from tests.reference import kernels as reference

NAMES = ["lak", "wl", "wl-oa", "nh", "csnh", "nspd", "shortest-path"]
MEASURES = ["own", "dot", "intersection", "minmax"]
GRAPHS = molecules(18, seed=8) + [{"id": "empty", "nodes": []}, {"id": "atom", "nodes": ["Xe"]}]
A, B = GRAPHS[:2]


@pytest.fixture(scope="module")
def path(server):
    return server.load("rarity", GRAPHS)


def values_of(server, path, kernel, **more):
    return np.array(server.post(f"{path}/matrix", {"kernel": kernel, **more})["values"])


def calibration_of(server, path, kernel):
    named = server.post(f"{path}/row", {"query": A, "columns": [B], "kernel": kernel})["kernel"]
    return server.get(f"{path}/calibrations/{named['calibration']}")


@pytest.mark.parametrize("rarity", [False, True])
@pytest.mark.parametrize("similarity", MEASURES)
@pytest.mark.parametrize("name", NAMES)
def test_values_distances_explanations_and_vectors_agree(server, path, name, similarity, rarity):
    for normalize in (True, False):
        kernel = {"name": name, "similarity": similarity, "rarity": rarity, "normalize": normalize}
        values = values_of(server, path, kernel)
        expected = reference.matrix(kernel, GRAPHS[-4:], GRAPHS)
        np.testing.assert_allclose(values[-4:], expected, 1e-12)
        own = values.diagonal()
        distances = values_of(server, path, kernel, output="distance")
        np.testing.assert_allclose(distances**2, own[:, None] + own - 2 * values, 1e-12, 1e-12)

        exported = server.send("POST", f"{path}/features", {"kernel": kernel})
        if similarity == "minmax" or (similarity == "own" and name in ("nh", "csnh", "nspd")):
            assert exported.json()["code"] == "no_feature_vectors"
        else:
            vectors, _ = load_svmlight_file(io.BytesIO(exported.content), zero_based=False)
            np.testing.assert_allclose((vectors @ vectors.T).toarray(), values, 1e-12)

    for i, j in [(0, 1), (2, 2), (3, 18), (18, 18)]:
        pair = {"a": GRAPHS[i], "b": GRAPHS[j], "kernel": kernel, "explain": True}
        reply = server.post(f"{path}/compare", pair)
        assert (reply["value"], reply["distance"]) == (values[i, j], distances[i, j])
        assert sum(level["value"] for level in reply["levels"]) == pytest.approx(reply["value"])


def test_only_the_commonest_features_are_listed(server):
    """These graphs have more common features than a calibration lists."""
    kinds = molecules(8, seed=9, size=45)
    graphs = [graph for i, graph in enumerate(kinds) for _ in range(5 + i)]
    body = {"rows": kinds, "columns": graphs, "kernel": "nspd"}
    reply = server.post("/v1/matrix", body)
    calibration = reply["kernel"]["calibration"]
    assert 3000 < len(calibration["weights"]) / 2 <= 4096
    assert calibration["other_weight"] < len(graphs) // 5
    expected = reference.matrix({"name": "nspd"}, kinds, graphs[-1:], graphs)
    np.testing.assert_allclose(np.array(reply["values"])[:, -1:], expected, 1e-12)


def test_without_rarity_nothing_is_fitted(server, path):
    for kernel in ("wl", {"name": "nspd", "rarity": False}):
        for route in ("/v1", path):
            reply = server.post(f"{route}/compare", {"a": A, "b": B, "kernel": kernel})
            assert "calibration" not in reply["kernel"]
            assert not reply.keys() & {"provisional", "fitted"}
    kernel = {"name": "wl", "calibration": calibration_of(server, path, "nspd")}
    problem = server.problem(422, "POST", "/v1/compare", {"a": A, "b": B, "kernel": kernel})
    assert (problem["code"], problem["pointer"]) == ("conflicting_keys", "/kernel/calibration")


@pytest.mark.parametrize(("name", "digits"), [("nspd", 8), ("wl", 16)])
def test_a_calibration_gives_the_same_bits_anywhere(server, start_server, path, name, digits):
    kernel = {"name": name, "rarity": True}
    whole = calibration_of(server, path, kernel)
    assert len(whole["keys"]) == digits * len(whole["weights"]) / 2
    other = start_server("--threads", 1, env={"GRAPHKIN_SIMD": "portable"})
    body = {"rows": GRAPHS, "columns": GRAPHS[:3], "kernel": kernel | {"calibration": whole}}
    reply = other.post("/v1/matrix", body)
    assert reply["kernel"]["calibration"] == whole
    assert reply["values"] == values_of(server, path, kernel)[:, :3].tolist()


def test_the_fit_ignores_order_and_ids_and_samples_copies_in_proportion(server):
    copies = [{"nodes": [label]} for label in "ab" for _ in range(4000)]
    graphs = molecules(1000, seed=10, size=4) + copies
    fits = []
    for seed in (0, 1):
        random.Random(seed).shuffle(graphs)
        path = server.load(f"order{seed}", [g | {"id": f"g{i}"} for i, g in enumerate(graphs)])
        fits.append(calibration_of(server, path, "nspd"))
    assert fits[0] == fits[1]
    kernel = {"name": "nspd", "similarity": "intersection", "normalize": False}
    for copy in (copies[0], copies[-1]):
        reply = server.post(f"{path}/compare", {"a": copy, "b": copy, "kernel": kernel})
        assert reply["value"] == 3 * (9000 // 4000)


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"other_weight": None}, "other_weight"),
        ({"other_weight": 65}, "other_weight"),
        ({"keys": 7}, "keys"),
        ({"keys": "0000000g00000002"}, "keys"),
        ({"keys": "00000001"}, "keys"),
        ({"keys": "0000000200000001"}, "keys"),
        ({"weights": "010"}, "weights"),
        ({"weights": "0100"}, "weights"),
        ({"weights": "0141"}, "weights"),
        ({"keys": "0" * 8 * 4097, "weights": "01" * 4097}, "weights"),
        ({"mean": 1}, "mean"),
    ],
)
def test_a_damaged_calibration_is_refused(server, change, key):
    good = {"other_weight": 2, "keys": "0000000100000002", "weights": "0140"}
    pair = {"a": A, "b": B}
    server.post("/v1/compare", pair | {"kernel": {"name": "nspd", "calibration": good}})
    body = pair | {"kernel": {"name": "nspd", "calibration": good | change}}
    assert key in str(server.problem(422, "POST", "/v1/compare", body))


def test_a_grid_fits_the_weights_at_each_depth(server):
    path = server.load("rarity-grid", GRAPHS[:18])
    body = {"kernel": {"name": "wl", "rarity": True}, "grid": {"h": [1, 2], "C": [1]}, "folds": 3}
    chosen = server.post(f"{path}/evaluate", body)["kernel"]
    afresh = {key: value for key, value in chosen.items() if key != "calibration"}
    assert (values_of(server, path, chosen) == values_of(server, path, afresh)).all()
