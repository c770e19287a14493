"""The products of exported vectors must reproduce the matrix."""

import io
import json

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file, load_svmlight_files

from tests.graphs import molecules

GRAPHS = molecules(200, seed=5) + [{"id": "empty", "nodes": []}, {"id": "atom", "nodes": ["C"]}]


@pytest.fixture(scope="module")
def path(server):
    return server.load("features", GRAPHS)


def export(server, path, body):
    reply = server.send("POST", f"{path}/features", body)
    assert reply.is_success, reply.text
    assert json.loads(reply.headers["Graphkin-Kernel"])["name"] == body["kernel"]["name"]
    return io.BytesIO(reply.content)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("name", ["lak", "wl", "wl-oa", "shortest-path"])
def test_products_reproduce_the_matrix(server, path, name, normalize):
    body = {"kernel": {"name": name, "normalize": normalize}}
    vectors, classes = load_svmlight_file(export(server, path, body), zero_based=False)
    expected = server.post(f"{path}/matrix", body)["values"]
    np.testing.assert_allclose((vectors @ vectors.T).toarray(), expected, 1e-12 * normalize)
    assert list(classes) == [[None, "active", "inactive"].index(g.get("class")) for g in GRAPHS]


def test_separate_exports_share_their_numbering(server, path):
    kernel = {"kernel": {"name": "wl"}}
    training = {"filter": {"class": "inactive"}}
    test = {"rows": ["m7", *molecules(3, seed=6)]}
    files = [export(server, path, kernel | part) for part in (training, test)]
    known, classes, new, _ = load_svmlight_files(files, zero_based=False)
    expected = server.post(f"{path}/matrix", kernel | training | test)["values"]
    np.testing.assert_allclose((new @ known.T).toarray(), expected, 1e-12)
    assert set(classes) == {2}


@pytest.mark.parametrize("name", ["mdks", "mdkv", "nh", "csnh"])
def test_a_kernel_without_vectors_says_what_to_use(server, path, name):
    problem = server.problem(422, "POST", f"{path}/features", {"kernel": name})
    assert problem["code"] == "no_feature_vectors"
    assert "libsvm" in problem["detail"]


def test_classes_that_libsvm_would_merge_need_a_task(server):
    path = server.load("targets", [{"nodes": ["C"], "class": name} for name in ("1.2", "1.7")])

    def labels(**body):
        reply = server.send("POST", f"{path}/features", {"kernel": "wl", **body})
        return [line.split()[0] for line in reply.text.splitlines()]

    problem = server.problem(422, "POST", f"{path}/features", {"kernel": "wl"})
    assert problem["code"] == "ambiguous_classes"
    assert labels(task="regression") == ["1.2", "1.7"]
    assert labels(task="classification") == ["1", "2"]
    assert labels(task="classification", rows=[{"nodes": ["C"], "class": "new"}]) == ["3"]
