"""The spec against the running server. tests/unit/test_routes.c holds it to the route table.

GRAPHKIN_EXAMPLES=500 makes the generated requests a longer search.
"""

import os
import tempfile

import openapi_spec_validator
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.harness import Server
from tests.wire import wait_until

# The server adds the kernels' schemas to the file, so only it has the whole spec.
with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/spec.db") as asked:
    SPEC = asked.get("/openapi.json")
OPERATIONS = [each.ok() for each in schemathesis.openapi.from_dict(SPEC).get_all_operations()]
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
GRAPHS = [{"id": "ethanol", "nodes": ["C", "C", "O"], "edges": [[0, 1], [1, 2]], "class": "O"}] + [
    {"id": i, "nodes": ["C"] * i + ["ON"[i % 2]], "edges": [[0, i]], "class": "ON"[i % 2]}
    for i in range(1, 24)
]

each_operation = pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.label)


def example_body(path, method):
    body = SPEC["paths"][path][method].get("requestBody")
    return body and body["content"]["application/json"]["example"]


@pytest.fixture
def existing(server, operation):
    """Values for the operation's path that name things which exist."""
    values = {name: each.get("example") for name, each in SPEC["components"]["parameters"].items()}
    server.send("DELETE", f"/v1/corpora/{values['corpus']}")
    corpus = server.load(values["corpus"], GRAPHS)
    if "{model}" in operation.path:
        training = example_body("/v1/corpora/{corpus}/models/{model}", "put")
        server.call("PUT", f"{corpus}/models/{values['model']}", training)
    if "/calibrations" in operation.path:
        fitted = server.post(f"{corpus}/calibrate", {"kernel": "st-mdkv"})
        values["id"] = fitted["kernel"]["calibration"]["id"]
    if "/jobs" in operation.path:
        values["job"] = server.post(f"{corpus}/matrix?async=true", {})["id"]
        wait_until(lambda: server.get(f"/v1/jobs/{values['job']}")["state"] == "succeeded")
    return {name: value for name, value in values.items() if f"{{{name}}}" in operation.path}


def test_the_served_spec_is_valid_and_current(server):
    openapi_spec_validator.validate(SPEC)
    assert SPEC["info"]["version"] == server.get("/healthz")["version"]
    kernels, schemas = server.get("/v1/kernels")["kernels"], SPEC["components"]["schemas"]
    names = {name for each in kernels for name in [each["name"], *each["aliases"]]}
    parameters = {name for each in kernels for name in each["parameters"]}
    assert set(schemas["KernelName"]["enum"]) == names
    assert set(schemas["KernelObject"]["properties"]) == parameters | {"name"}


@each_operation
def test_the_example_succeeds(server, operation, existing):
    body = example_body(operation.path, operation.method)
    sent = {"body": body, "media_type": "application/json"} if body else {}
    case = operation.Case(path_parameters=existing, **sent)
    assert case.call_and_validate(server.url, checks=CHECKS).status_code < 300


@each_operation
def test_generated_requests_get_the_replies_that_the_spec_promises(server, operation, existing):
    modes = map(operation.as_strategy, schemathesis.GenerationMode)

    @settings(
        max_examples=int(os.environ.get("GRAPHKIN_EXAMPLES", 12)),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(case=strategies.one_of(*modes), stray=strategies.integers(0, 4))
    def check(case, stray):
        if stray < 4:
            case.path_parameters = existing
        case.call_and_validate(server.url, checks=CHECKS)

    check()
