"""Reading stays within the memory limit, and survives running out."""

import io
import json
import resource
import zipfile

import pytest

from tests.api.uploads import TU, zipped
from tests.harness import SANITIZED


def many_files(count=150_000, name=""):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for number in range(count):
            archive.writestr(f"{name}{number}", b"")
    return stream.getvalue()


HUGE = {"num_nodes": 1_000_000}
HUNGRY = {
    "rows": ("/v1/matrix", lambda: {"rows": [HUGE] * 150, "columns": [HUGE], "kernel": "wl"}),
    "graphs": ("/v1/corpora/c/graphs", lambda: [HUGE] * 150),
    "vertices": ("/v1/corpora/c/graphs", lambda: {"num_nodes": 50_000_000}),
    "degrees": ("/v1/corpora/c/graphs?node_label=degree", lambda: {"num_nodes": 10_000_000}),
    "lines": ("/v1/corpora/c/graphs", lambda: zipped(TU | {"A": "1,3\n" * 8_000_000})),
    "files": ("/v1/corpora/c/graphs", many_files),
}


@pytest.mark.parametrize("name", HUNGRY)
def test_reading_stays_within_the_memory_limit(start_server, name):
    server = start_server("--max-memory", "16M", "--max-vertices", 50_000_000, "--threads", 2)
    path, body = HUNGRY[name]
    server.reset_peak_memory()
    before = server.memory()
    assert server.problem(413, "POST", path, body())["code"] == "memory_limit"
    if not SANITIZED:  # a sanitizer's own memory would hide the server's
        assert server.memory("VmHWM") - before < 24 << 20


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs unlimited addresses")
def test_the_libraries_survive_running_out_of_memory(start_server):
    server = start_server("--threads", 1)
    bodies = [many_files(4, "é" * 30_000), json.dumps({"nodes": [1 / 3] * 20_000, "edges": 0})]
    server.get("/healthz")  # the connection's thread needs its stack
    codes = set()
    for spare in range(0, 4 << 20, 32 << 10):
        limit = (server.memory("VmData") + spare, resource.RLIM_INFINITY)
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, limit)
        for body in bodies:
            codes.add(server.send("POST", "/v1/corpora/c/graphs", body).json()["code"])
    assert codes == {"out_of_memory", "invalid_dataset", "invalid_value"}


def test_a_long_upload_fits_a_small_memory_limit_on_many_threads(start_server):
    server = start_server("--max-memory", "32M", "--threads", 16)
    reply = server.post("/v1/corpora/c/graphs", '{"nodes": ["C"]}\n' * 70_000)
    assert reply["inserted"] == 70_000
