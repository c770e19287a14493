"""The transformer on its private server, with parameters that it has never heard of."""

import copy
import os
import pickle
import re
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from graphkin import Client, InputError, ServerError, columns
from graphkin.sklearn import GraphKernel
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import InputTags, estimator_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from tests.graphs import KERNELS, as_grakel, molecules, networks
from tests.harness import PROGRAM, Server

GRAPHS = list(map(as_grakel, molecules(40)))
TRAIN, TEST = GRAPHS[:30], GRAPHS[30:]


@pytest.fixture
def private():
    """A client of a fresh private server."""
    columns._forget_private_server()
    return Client._of(columns.private_server().session)


def results(kernel, train, test):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        square, fitted = kernel.fit_transform(train).tolist(), kernel.kernel_
        assert kernel.fit(train).kernel_ == fitted
        values = kernel.transform(test).tolist()
    # A warning counts the graphs of one request, and the two ways group them differently.
    return square, values, fitted, {re.sub(r"\d+", "", str(each.message)) for each in caught}


@pytest.mark.parametrize("kernel", ["auto", {"name": "st-mdkv", "sigma": 2}, *KERNELS])
def test_stored_and_sent_graphs_give_the_same_numbers_and_warnings(server, kernel):
    many_labels = [g | {"nodes": [f"{x}{g['id']}" for x in g["nodes"]]} for g in molecules(70)]
    for graphs in (many_labels, networks(12)):
        wanted = results(GraphKernel(kernel, server.url), graphs, graphs)
        assert results(GraphKernel(kernel), graphs, graphs) == wanted


@pytest.mark.parametrize("count", [1, 64, 65, 700])
def test_a_mirrored_triangle_is_the_whole_matrix(count):
    kernel, graphs = GraphKernel("wl"), list(map(as_grakel, molecules(count)))
    assert np.array_equal(kernel.fit_transform(graphs), kernel.transform(graphs))


def test_a_grid_search_sends_each_fold_once(private):
    pipeline = make_pipeline(GraphKernel(), SVC(kernel="precomputed"))
    grid = {"graphkernel__kernel": ["wl", "mdks"], "graphkernel__h": [1, 2], "svc__C": [1, 9]}
    GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(TRAIN, [0, 1] * 15)
    assert sorted(corpus["graphs"] for corpus in private.corpora()) == [20, 20, 20, 30]


def test_changed_graphs_are_new_graphs_and_a_fit_keeps_the_old(server):
    graphs = copy.deepcopy(TRAIN)
    kernel = GraphKernel("wl").fit(graphs)
    before = kernel.transform(TEST)
    graphs[0][1][0] = "Xe"
    assert np.array_equal(kernel.transform(TEST), before)
    after = clone(kernel).fit(graphs).transform(TEST)
    assert np.array_equal(after, GraphKernel("wl", server.url).fit(graphs).transform(TEST))
    assert not np.array_equal(after, before)


def test_a_repeated_id_is_two_columns_and_a_bad_graph_is_named(private):
    first, second = molecules(2)
    assert GraphKernel("wl").fit_transform([first, second, first])[0, 2] == 1
    with pytest.raises(InputError, match="cannot be read.*/1"):
        GraphKernel().fit(["C", "C1"])
    assert private.corpora() == []


def test_the_server_may_die_and_may_forget(private, monkeypatch):
    kernel = GraphKernel("mdkv").fit(TRAIN)
    wanted = kernel.transform(TEST)
    os.kill(columns.private_server().address.pid, signal.SIGKILL)
    assert np.array_equal(kernel.transform(TEST), wanted)

    monkeypatch.setattr(columns, "MOST_SETS", 1)
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(lambda n: GraphKernel(kernel.kernel_).fit(TRAIN[:n]), range(20, 31))
        for part in threads.map(lambda fitted: fitted.transform(TEST), parts):
            assert np.array_equal(part, wanted[:, : part.shape[1]])
    GraphKernel().fit(TEST)
    assert len(Client._of(columns.private_server().session).corpora()) == 1


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_other_processes_start_their_own(backend):
    kernel = GraphKernel("mdkv").fit(TRAIN)
    calls = (joblib.delayed(kernel.transform)(part) for part in (TEST[:4], TEST[4:]))
    parts = joblib.Parallel(2, backend=backend)(calls)
    assert np.array_equal(np.vstack(parts), kernel.transform(TEST))
    assert columns.private_server().address.api_key.encode() not in pickle.dumps(kernel)


def test_a_named_server_needs_only_a_read_key(start_server, monkeypatch, private):
    monkeypatch.setenv("GRAPHKIN_URL", start_server("--read-key", "reader").url)
    assert GraphKernel(api_key="reader", h=1).fit(TRAIN).transform(TEST).shape == (10, 30)
    with pytest.raises(ServerError, match="401"):
        GraphKernel().fit(TRAIN)
    assert private.corpora() == []


def test_any_kernel_and_parameter_that_the_server_lists(tmp_path):
    with Server(tmp_path / "a.db", program=Path(f"{PROGRAM}-extended")) as server:

        def fitted(*kernel, **parameters):
            estimator = clone(GraphKernel(*kernel, url=server.url).set_params(**parameters))
            return estimator.fit(TRAIN).kernel_

        sized, nested = {"name": "size", "edge_worth": 4}, {"name": "core", "base": "size"}
        assert fitted("size", edge_worth=np.int64(4), h=2, base__h=1) == sized
        assert fitted("core", base="size", base__edge_worth=4, base__h=1)["base"] == sized
        assert fitted("core", base=GraphKernel("size", edge_worth=4))["base"] == sized
        assert fitted({"name": "core", "base": "wl"}, base__h=1)["base"]["h"] == 1
        assert fitted("core", base=nested, base__base__edge_worth=4)["base"]["base"] == sized
        assert fitted("mdka", direction=False)["direction"] is False
        for name in ("edge_wroth", "base__hh", "h__h", "fit", "kernel_"):
            with pytest.raises(InputError, match=f"No kernel has the parameter '{name}'"):
                fitted("core", **{name: 1})

        pipeline = make_pipeline(GraphKernel("core", server.url), SVC(kernel="precomputed"))
        grid = {"graphkernel__base": ["wl", "size"], "graphkernel__base__h": [1, 2]}
        search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TRAIN, [0, 1] * 15)
        assert search.best_estimator_[0].kernel_["base"]["name"] in grid["graphkernel__base"]


class RowKernel(GraphKernel):
    """scikit-learn's checks bring rows of numbers, and this makes a graph of each."""

    def fit(self, X, y=None):
        return super().fit(self.graphs(X))

    def fit_transform(self, X, y=None):
        return super().fit_transform(self.graphs(X))

    def transform(self, X):
        check_is_fitted(self)
        return super().transform(self.graphs(X, reset=False))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags

    def graphs(self, X, reset=True):
        rows = validate_data(self, X, reset=reset, dtype=float).round().astype(int)
        return [{"nodes": row} for row in rows.tolist()]


@estimator_checks.parametrize_with_checks([RowKernel("wl", h=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_scikit_learns_checks_of_set_output():
    estimator_checks.check_set_output_transform("RowKernel", RowKernel("wl"))
    kernel = GraphKernel("wl").set_output(transform="pandas")
    frame = clone(kernel).fit_transform(pd.Series(["C", "CO"], index=["a", "b"]))
    assert (list(frame.index), list(frame)) == (["a", "b"], ["graphkernel0", "graphkernel1"])
