"""The transformer keeps scikit-learn's rules, and its histogram kernels are GraKeL's."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from graphkin import GraphkinWarning, ServerError
from graphkin.sklearn import GraphKernel
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from tests.graphs import as_grakel, molecules, networks

GRAPHS = list(map(as_grakel, molecules(50)))
TRAIN, TEST = GRAPHS[:40], GRAPHS[40:]


@pytest.mark.parametrize("name", ["mdks", "mdkv", "st-mdkv"])
def test_calibration_sees_the_training_graphs_only(server, name):
    kernel = GraphKernel(name, server.url)
    square = kernel.fit_transform(iter(TRAIN))
    fitted = server.post("/v1/matrix?edge_label=none", {"graphs": molecules(40), "kernel": name})
    assert kernel.kernel_ == fitted["kernel"] and square.tolist() == fitted["values"]
    assert np.array_equal(kernel.transform(TRAIN), square)
    strangers = ["[Xe]", "C" * 90]
    assert np.array_equal(kernel.transform(TEST + strangers)[:1], kernel.transform(TEST[:1]))


def test_a_pickle_gives_the_same_values_elsewhere(server, start_server):
    """So many labels that the calibration would not fit in a header."""
    graphs = [g | {"nodes": [f"{x}{i}" for x in g["nodes"]]} for i, g in enumerate(molecules(120))]
    kernel = GraphKernel("st-mdkv", server.url).fit(graphs[:100])
    wanted = kernel.transform(graphs[90:])
    script = (
        "import pickle, sys; kernel, graphs = pickle.load(sys.stdin.buffer);"
        "sys.stdout.buffer.write(kernel.set_params(url=sys.argv[1]).transform(graphs).tobytes())"
    )
    command = [sys.executable, "-c", script, start_server().url]
    assert subprocess.check_output(command, input=pickle.dumps((kernel, graphs[90:]))) == (
        wanted.tobytes()
    )


def test_a_grid_search_learns_and_leaves_nothing_behind(server, client):
    chains = ["C" * n for n in range(1, 11)]
    X = [chain + end for end in ("C(=O)O", "c1ccccc1") for chain in chains]
    y = ["acid"] * 10 + ["arene"] * 10
    pipeline = make_pipeline(GraphKernel(url=server.url), SVC(kernel="precomputed", C=10))
    grid = {"graphkernel__kernel": ["mdkv", "wl"], "graphkernel__h": np.arange(1, 3)}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.predict(["CC(C)CC(=O)O", "CCC(C)C1=CC=CC=C1"]).tolist() == ["acid", "arene"]
    assert search.best_estimator_[0].kernel_["h"] == search.best_params_["graphkernel__h"]
    assert client.corpora() == client.jobs() == []


def test_parameters(server):
    kernel = GraphKernel({"name": "mdkv", "h": 5, "sigma": 2}, server.url, h=1).fit(TRAIN)
    assert (kernel.kernel_["h"], kernel.kernel_["sigma"], kernel.kernel["h"]) == (1, 2, 5)
    assert clone(kernel).get_params() == kernel.get_params()
    with pytest.raises(NotFittedError):
        clone(kernel).transform(TEST)
    with pytest.raises(ServerError, match="sigma"):
        GraphKernel({"name": "wl", "sigma": 1}, server.url).fit(TRAIN)
    with pytest.raises(ValueError, match="no graphs"):
        kernel.fit([])


def test_a_grid_may_cover_kernels_that_lack_a_parameter(server):
    pipeline = make_pipeline(GraphKernel(url=server.url, h=2), SVC(kernel="precomputed"))
    search = GridSearchCV(
        pipeline, {"graphkernel__kernel": ["auto", "mdks"]}, cv=2, error_score="raise"
    )
    assert len(search.fit(TRAIN, [0, 1] * 20).cv_results_["params"]) == 2
    fitted = GraphKernel(url=server.url, h=2, bits=9).fit(TRAIN).kernel_
    assert (fitted["name"], fitted["h"]) == ("mdkv", 2)


def test_a_pipeline_can_ask_for_data_frames(server):
    pipeline = make_pipeline(GraphKernel(url=server.url)).set_output(transform="pandas")
    frame = pipeline.fit(TRAIN).transform(TEST)
    assert frame.shape == (10, 40) and frame.columns[39] == "graphkernel39"


def test_the_default_uses_measurements_and_a_named_kernel_warns(server):
    graphs = networks(8)
    assert GraphKernel(url=server.url).fit(graphs).kernel_["name"] == "mdka"
    with pytest.warns(GraphkinWarning):
        kernel = GraphKernel("wl", server.url).fit(graphs)
    with pytest.warns(GraphkinWarning) as caught:
        kernel.transform(graphs[:2])
    assert any("ignores the graphs' node_attributes" in str(each.message) for each in caught)
