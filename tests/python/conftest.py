"""Says where the package and the program are, for the processes that the tests start."""

import os

import pytest

from tests.harness import PACKAGE, PROGRAM


@pytest.fixture(scope="module", autouse=True)
def environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(PACKAGE), prepend=os.pathsep)
        patch.setenv("GRAPHKIN_PROGRAM", str(PROGRAM))
        patch.delenv("GRAPHKIN_URL", raising=False)
        patch.delenv("GRAPHKIN_API_KEY", raising=False)
        yield


@pytest.fixture
def client(server):
    from graphkin import Client

    with Client(server.url) as connected:
        yield connected


@pytest.fixture
def corpus(client, request):
    """A corpus of this test's own, not yet created."""
    return client.corpus(request.node.name.replace("/", "-")[:150])
