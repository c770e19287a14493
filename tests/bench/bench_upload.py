"""Uploads: their time against a bare parse, its growth, their memory, and quick refusals."""

import gzip
import io
import json
import subprocess
import tempfile
import venv
import zipfile
from pathlib import Path

from tests.bench.common import MOSES, compiled, curl, fresh_server, require, seconds, table
from tests.graphs import molecules
from tests.harness import Server

PATH = "/v1/corpora/bench/graphs"
GZIP = {"Content-Encoding": "gzip"}
MEGABYTE = 10**6
MUV = MOSES.with_name("muv.smi.gz")


def against_jansson():
    body = require(MOSES).read_bytes()
    program = compiled("tests/bench/jansson_parse.c", "-ljansson")
    done = subprocess.run(program, input=gzip.decompress(body), capture_output=True, check=True)
    parse = float(done.stdout)
    for threads, flags in (("all", ()), ("1", ("--threads", 1))):
        with fresh_server(*flags) as server:
            took = seconds(lambda: server.send("POST", PATH, body, headers=GZIP).raise_for_status())
        yield threads, took, parse, took / parse


FPSIM2 = """
import sys, time
from FPSim2.io import create_db_file
began = time.perf_counter()
create_db_file(sys.argv[1], sys.argv[2], None, "Morgan", {"radius": 2, "fpSize": 2048})
print(time.perf_counter() - began)
"""


def against_fpsim2(count=170_000):
    """FPSim2 pins its own RDKit, so it gets an environment of its own."""
    texts = gzip.decompress(require(MUV).read_bytes()).decode().split()[::2]
    lines = "".join(f"{texts[i % len(texts)]} {i + 1}\n" for i in range(count))
    with fresh_server("--threads", 2) as server:
        stored = seconds(lambda: server.post(PATH, lines))
        query = {"query": {"smiles": texts[0]}}
        searchable = stored + seconds(lambda: server.post("/v1/corpora/bench/search", query))
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        subprocess.run([f"{folder}/bin/pip", "install", "-q", "FPSim2"], check=True)
        Path(folder, "all.smi").write_text(lines)
        command = [f"{folder}/bin/python", "-W", "ignore", "-c", FPSIM2, "all.smi", "all.h5"]
        theirs = float(subprocess.check_output(command, cwd=folder))
    yield f"{count:,}", stored, searchable, theirs, theirs / searchable


def anonymous_lines(count):
    """Graphs without ids, so that the same lines can be sent again and again."""
    return "".join(json.dumps(graph | {"id": None}) + "\n" for graph in molecules(count)).encode()


def growth():
    lines = anonymous_lines(10_000)
    for name, pack in (
        ("JSON Lines", lambda text: text),
        ("one list", lambda text: b"[" + text.strip().replace(b"\n", b",") + b"]"),
    ):
        times = []
        for copies in (2, 20):
            with fresh_server() as server:
                times.append(curl(server, PATH, pack(lines * copies)))
        yield name, *times, times[1] / times[0]


def gigabyte():
    """The corpus's own memory is the lesser of that after the upload and after a restart."""
    lines = anonymous_lines(10_000)
    copies = -(-1000 * MEGABYTE // len(lines))
    with fresh_server() as server:
        spoilt = server.http.post(PATH, content=iter([lines] * copies + [b'{"nodes": 1}']))
        assert spoilt.status_code == 422 and not server.get("/v1/corpora")["corpora"]
        yield "a bad last line: nothing stored", spoilt.elapsed.total_seconds(), "", "", ""
        reply = server.http.post(PATH, content=iter([lines] * copies)).raise_for_status()
        peak, settled = server.memory("VmHWM") / MEGABYTE, server.memory()
        server.stop()
        with Server(server.db) as restarted:
            restarted.post("/v1/corpora/bench/search", {"query": {"nodes": ["C"]}})
            own = min(settled, restarted.memory()) / MEGABYTE
    yield f"{10_000 * copies:,} graphs", reply.elapsed.total_seconds(), peak, own, peak - own


def refusals():
    filler = b"1, 2\n" * (40 * MEGABYTE)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("S_A.txt", filler)
    with fresh_server("--max-body", 100 * MEGABYTE) as server:
        for name, body, headers in (
            ("a zip of 200 MB", packed.getvalue(), {}),
            ("a gzip of 200 MB", gzip.compress(filler), GZIP),
            ("a graph of 90 MB", b'{"nodes": [' + b"1," * (45 * MEGABYTE) + b"1]}", {}),
            ("10¹⁵ nodes declared", b'{"num_nodes": 1000000000000000}', {}),
        ):
            reply = server.send("POST", PATH, body, headers=headers)
            assert reply.status_code == 413, reply.text
            yield name, reply.elapsed.total_seconds()


def main():
    table("Ten times the upload", ["body", "20,000 graphs, s", "200,000, s", "ratio"], growth())
    table(
        "A 1 GB upload (target: under 512 MB above the corpus's own)",
        ["body", "s", "peak MB", "the corpus's own", "difference"],
        gigabyte(),
    )
    table(
        "Storing SMILES on two threads (target: 3 times as fast as FPSim2 builds its file)",
        ["molecules", "stored, s", "and searched, s", "FPSim2, s", "ratio"],
        against_fpsim2(),
    )
    table("Refusals, with --max-body at 100 MB", ["body", "s"], refusals())
    table(
        "Loading moses.jsonl.gz (target: at most 2.5 times jansson's parse on one core)",
        ["threads", "upload, s", "jansson, s", "ratio"],
        against_jansson(),
    )
