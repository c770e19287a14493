"""Fails each of a request's allocations in turn, the libraries' own too."""

import contextlib
import gzip
import itertools
import json
import mmap
import subprocess

import httpx
import pytest

from tests.api.uploads import zipped
from tests.harness import ROOT, SANITIZED, TLS
from tests.wire import make_certificate

BODY = gzip.compress(json.dumps({"graphs": [{"nodes": ["C"]}], "kernel": "wl"}).encode())


@pytest.mark.skipif(SANITIZED, reason="a sanitizer replaces malloc itself")
@pytest.mark.parametrize(
    ("secure", "path", "body"),
    [(False, "matrix", BODY), (True, "matrix", BODY), (False, "corpora/c/graphs", zipped())],
    ids=["gzip", "tls", "zip"],
)
def test_the_server_outlives_each_failed_allocation(start_server, tmp_path, secure, path, body):
    source, library = ROOT / "tests/api/preload/library_faults.c", tmp_path / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    (tmp_path / "countdown").write_bytes(b"\xff" * 8)
    with (tmp_path / "countdown").open("r+b") as file:
        countdown = memoryview(mmap.mmap(file.fileno(), 8)).cast("l")
    flags, trust = [], TLS
    if secure:
        certificate, key, trust = make_certificate(tmp_path)
        flags = ["--tls-cert", certificate, "--tls-key", key]
    server = start_server(*flags, env={"LD_PRELOAD": str(library), "COUNTDOWN": file.name})

    def ask():
        url = f"{server.url}/v1/{path}"
        return httpx.post(url, content=body, verify=trust, trust_env=False, timeout=30)

    def answer(reply):
        return reply.json() | {"revision": None}

    ask()
    right = answer(ask())
    for skipped in itertools.count():
        countdown[0] = skipped
        with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            reply = ask()
            assert reply.status_code == 503 or answer(reply) == right
        assert server.process.poll() is None, skipped
        if countdown[0] >= 0:
            break
    countdown[0] = -1
    assert skipped > 5 and answer(ask()) == right
