"""A client that openapi-python-client generates from the served spec, used with no changes.

The generator cannot take these, each of which has a form that means the same:

    an array without "items"                 "items": {}
    an enum of mixed types                   anyOf, with an enum for each type
    "const" within anyOf                     an enum of one
    "patternProperties"                      "propertyNames" and "additionalProperties"
    a reply that is neither JSON nor text/*  application/octet-stream beside it
    a request that is not JSON               application/octet-stream in its place
"""

import importlib
import io
import json
import re
import subprocess
import sys
import typing

import pytest

from tests.api.test_openapi import each_operation, example_body, existing  # noqa: F401
from tests.harness import ROOT, TLS
from tests.wire import wait_until

KEY = "the-only-key"


class Generated:
    """The package's models, and its endpoints by their operationId."""

    def __init__(self, folder):
        self.folder = folder
        self.package = importlib.import_module(folder.name)
        self.models = importlib.import_module(f"{folder.name}.models")
        self.types = importlib.import_module(f"{folder.name}.types")

    def endpoint(self, operation_id):
        name = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), operation_id)
        found = list(self.folder.glob(f"api/*/{name}.py"))
        assert found, f"{operation_id} was not generated"
        return importlib.import_module(f"{self.folder.name}.api.{found[0].parent.name}.{name}")

    def connect(self, server):
        return self.package.AuthenticatedClient(
            server.url, KEY, verify_ssl=TLS, httpx_args={"trust_env": False}
        )


@pytest.fixture(scope="module")
def generation(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "spec.json").write_bytes(server.send("GET", "/openapi.json").content)
    (folder / "config.json").write_text('{"post_hooks": []}')  # they only reformat the code
    command = (
        "generate --path spec.json --config config.json --meta none --output-path graphkin_api"
    )
    result = subprocess.run(
        [sys.executable, "-m", "openapi_python_client", *command.split(), "--fail-on-warning"],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    return folder, result


@pytest.fixture(scope="module")
def generated(generation):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(generation[0])
        yield Generated(generation[0] / "graphkin_api")


def test_the_generator_gives_no_warning(generation):
    _, result = generation
    assert result.returncode == 0, result.stdout + result.stderr


@each_operation
def test_every_endpoint_sends_its_example_and_reads_the_reply(
    server,
    generated,
    operation,
    existing,  # noqa: F811
):
    endpoint = generated.endpoint(operation.definition.raw["operationId"])
    example, arguments = example_body(operation.path, operation.method), {}
    if example:
        declared = typing.get_type_hints(endpoint.sync_detailed)["body"]
        model = (typing.get_args(declared) or [declared])[0]
        arguments["body"] = model.from_dict(example)
        assert arguments["body"].to_dict().keys() >= example.keys()
    path_values = [existing[name] for name in re.findall(r"{(\w+)}", operation.path)]
    with generated.connect(server) as client:
        reply = endpoint.sync_detailed(*path_values, client=client, **arguments)
    assert reply.status_code < 300, reply.content
    if hasattr(reply.parsed, "to_dict"):
        assert reply.parsed.to_dict().keys() == json.loads(reply.content).keys()
    elif isinstance(reply.parsed, generated.types.File):
        assert reply.parsed.payload.read() == reply.content
    else:
        assert reply.parsed == reply.content.decode()


def test_the_steps_of_the_readme(start_server, generated):
    server = start_server("--api-key", KEY)
    server.http.headers["Authorization"] = f"Bearer {KEY}"
    corpus, models = "/v1/corpora/demo", generated.models
    wl = models.KernelName.WL

    def call(operation_id, *path_values, **arguments):
        parsed = generated.endpoint(operation_id).sync(*path_values, client=client, **arguments)
        assert not isinstance(parsed, models.Problem), parsed
        return parsed

    with generated.connect(server) as client:
        sample = io.BytesIO((ROOT / "server/dashboard/sample.csv").read_bytes())
        assert call("addGraphs", "demo", body=generated.types.File(sample)).inserted == 96
        ethanol = models.Graph(id="ethanol", nodes=["C", "C", "O"], edges=[[0, 1], [1, 2]])
        stored = call("addGraphs", "demo", body=models.AddGraphsJsonBody(graphs=[ethanol]))
        assert stored.ids == ["ethanol"]
        assert call("getGraph", "demo", "ethanol") == ethanol

        large = {"vertices": {"gt": 20}}
        asked = models.SearchRequest(query="caffeine", k=3, kernel=wl)
        for body in [{}, {"filter": large}]:
            hits = call("search", "demo", body=asked).hits
            body |= {"query": "caffeine", "k": 3, "kernel": "wl"}
            assert [hit.to_dict() for hit in hits] == server.post(f"{corpus}/search", body)["hits"]
            asked.filter_ = models.Filter.from_dict(large)

        mdks = models.KernelName.MDKS
        asked = models.CompareRequest(a="caffeine", b="theobromine", kernel=mdks, explain=True)
        comparison = call("compare", "demo", body=asked)
        assert comparison.to_dict() == server.post(f"{corpus}/compare", asked.to_dict())
        asked.kernel = comparison.kernel
        assert call("compare", "demo", body=asked).value == comparison.value

        methanol = models.Graph(nodes=["C", "O"], edges=[[0, 1]])
        row = call("row", "demo", body=models.RowRequest(query=methanol, kernel=wl))
        assert len(row.ids) == len(row.values) == 97

        # The generator reads a route's replies as one type, here JSON. A job's result is bytes.
        asked = models.MatrixRequest(kernel=wl, format_=models.MatrixRequestFormat.CSV)
        job = call("matrix", "demo", body=asked, async_=True)
        wait_until(lambda: call("getJob", job.id).state == "succeeded")
        direct = server.send("POST", f"{corpus}/matrix", {"kernel": "wl", "format": "csv"})
        assert call("getJobResult", job.id).payload.read() == direct.content

        evaluation = call("evaluate", "demo", body=models.LearningRequest(kernel=wl, folds=5))
        direct = server.post(f"{corpus}/evaluate", {"kernel": "wl", "folds": 5})
        assert evaluation.accuracy == direct["accuracy"]

        problem = generated.endpoint("getGraph").sync("demo", "absent", client=client)
        assert (problem.status, problem.code) == (404, "graph_not_found")


@pytest.mark.parametrize("path", ["/v1/backup", "/v1/corpora/bytes/export"])
def test_a_download_is_plain_bytes_for_a_client_that_prefers_them(server, path):
    server.load("bytes", [{"nodes": ["C"]}])
    usual = server.send("GET", path)
    plain = server.send("GET", path, headers={"Accept": "application/octet-stream"})
    assert usual.headers["content-type"] in ("application/vnd.sqlite3", "application/x-ndjson")
    assert plain.headers["content-type"] == "application/octet-stream"
    assert plain.content[:16] == usual.content[:16]
