"""What the tests of uploaded files share."""

from tests.harness import ROOT

FILES = ROOT / "tests/files"


def read(server, body, **params):
    """The graphs that a body becomes, and its warnings as one text."""
    reply = server.post("/v1/corpora/none/convert", body, params=params)
    return reply["graphs"], " ".join(reply["warnings"])


def refused(server, status, body, **params):
    """The problem with an upload, which must leave no corpus."""
    problem = server.problem(status, "POST", "/v1/corpora/refused/graphs", body, params=params)
    server.problem(404, "GET", "/v1/corpora/refused")
    return problem
