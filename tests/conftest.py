"""Starts real servers for the tests. GRAPHKIN_PROGRAM names the build to test."""

import sys

import pytest

from tests.harness import PACKAGE, Server

# Here, so that the process that gathers the workers' reports can import the package's warnings.
sys.path.insert(0, str(PACKAGE))


@pytest.fixture
def start_server(tmp_path):
    """start_server(*flags, db=..., env=...) gives a running server, stopped after the test."""
    started = []

    def start(*flags, db=None, env=None):
        started.append(Server(db or tmp_path / f"{len(started)}.db", *flags, env=env))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server for a whole file, whose tests keep to corpora of their own."""
    with Server(tmp_path_factory.mktemp("server") / "graphkin.db") as running:
        yield running
