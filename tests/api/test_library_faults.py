"""Fails each of a request's allocations in turn, those of libmicrohttpd, zlib and GnuTLS too."""

import contextlib
import gzip
import itertools
import json
import mmap
import subprocess

import httpx
import pytest

from tests.harness import PROGRAM, ROOT, TLS
from tests.wire import make_certificate

BODY = gzip.compress(json.dumps({"graphs": [{"nodes": ["C"]}], "kernel": "wl"}).encode())


@pytest.mark.skipif(b"san.so" in PROGRAM.read_bytes(), reason="a sanitizer replaces malloc itself")
@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_server_outlives_each_failed_allocation(start_server, tmp_path, scheme):
    source, library = ROOT / "tests/api/preload/library_faults.c", tmp_path / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    (tmp_path / "countdown").write_bytes(b"\xff" * 8)
    with (tmp_path / "countdown").open("r+b") as file:
        countdown = memoryview(mmap.mmap(file.fileno(), 8)).cast("l")
    flags, trust = [], TLS
    if scheme == "https":
        # Not ECDSA: libtasn1 encodes its signatures, and crashes on a failed allocation.
        certificate, key, trust = make_certificate(tmp_path, "rsa:2048")
        flags = ["--tls-cert", certificate, "--tls-key", key]
    server = start_server(*flags, env={"LD_PRELOAD": str(library), "COUNTDOWN": file.name})

    def ask():
        url = f"{server.url}/v1/matrix"
        return httpx.post(url, content=BODY, verify=trust, trust_env=False, timeout=30)

    right = ask().json()
    for skipped in itertools.count():
        countdown[0] = skipped
        with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            reply = ask()
            assert reply.status_code == 503 or reply.json() == right
        assert server.process.poll() is None, skipped
        if countdown[0] >= 0:
            break
    countdown[0] = -1
    assert skipped > 5 and ask().json() == right
