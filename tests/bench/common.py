"""What the benchmarks share: data, fresh servers, timers and tables.

Each tests/bench/bench_*.py has a `main()` that prints its tables. `make bench` runs them all.
"""

import contextlib
import ctypes
import functools
import gzip
import importlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from tests.harness import ROOT, Server
from tests.reference import datasets

# Holds tu/NAME.zip from TUDataset, and molecules/moses.jsonl.gz.
DATA = Path(os.environ.get("GRAPHKIN_DATA", "data"))
MOSES = DATA / "molecules/moses.jsonl.gz"


class MissingData(Exception):
    """Skips the benchmark that raised it."""


def require(path):
    if not path.exists():
        raise MissingData(f"{path} is missing; set DATA to the folder that holds it")
    return path


@functools.cache
def dataset(name):
    """A TUDataset by name, "MOSES", or "random" for the paper's random graphs."""
    if name == "random":
        return datasets.synthetic()
    if name == "MOSES":
        with gzip.open(require(MOSES)) as lines:
            return [json.loads(line) for line in lines]
    return datasets.read_tu(require(DATA / f"tu/{name}.zip"))


@contextlib.contextmanager
def fresh_server(*flags, env=None):
    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
        Server(Path(folder) / "bench.db", *flags, env=env) as server,
    ):
        yield server


def without_edge_labels(name):
    """The kernel as the baseline and GraKeL compute it."""
    return {"name": name, "edge_labels": False}


FPSIM2 = """
import json, sys, time
from FPSim2 import FPSim2Engine
from FPSim2.io import create_db_file

def seconds(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began

build = seconds(create_db_file, "all.smi", "all.h5", None, "Morgan", {"radius": 2, "fpSize": 2048})
engine = FPSim2Engine("all.h5")
queries = json.load(sys.stdin)
nearest = [seconds(engine.top_k, query, 10, 0, n_workers=1) for query in queries]
within = [seconds(engine.similarity, query, 0.6, n_workers=1) for query in queries]
print(json.dumps([build, nearest, within]))
"""


def fpsim2_seconds(lines, queries):
    """To build its file of ECFP4 from these SMILES lines, to find each query's top 10, and to find
    all with a Tanimoto similarity of at least 0.6.

    FPSim2 pins its own RDKit, so it gets an environment of its own."""
    home = ROOT / "build/fpsim2"
    if not home.exists():
        venv.create(home, with_pip=True)
    subprocess.run([home / "bin/pip", "install", "-q", "FPSim2"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.smi").write_text(lines)
        command = [home / "bin/python", "-W", "ignore", "-c", FPSIM2]
        asked = json.dumps(queries).encode()
        return json.loads(subprocess.check_output(command, cwd=folder, input=asked))


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def cpu_seconds(server):
    """What all of the server's threads have used so far."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def wait_until_idle(server):
    """Lets the write-back thread finish, so that its work is not put down to the next request."""
    used = -1
    while (now := cpu_seconds(server)) - used > 0.005:
        used = now
        time.sleep(0.3)


def settled_memory(server):
    time.sleep(15)  # the server gives freed memory back every few seconds
    return server.memory()


def least(measure, budget, most):
    """The least of as many measurements, in seconds, as fit in the budget."""
    times = [measure()]
    while len(times) < most and sum(times) + times[-1] < budget:
        times.append(measure())
    return min(times)


def best(action, budget=1.0, most=20):
    return least(lambda: seconds(action), budget, most)


def curl(server, path, body=None):
    """Seconds from curl's connecting to its last byte."""
    command = ["curl", "-sSf", "--noproxy", "*", "-o", os.devnull, "-w", "%{time_total}"]
    command += [] if body is None else ["--data-binary", "@-"]
    sent = body if isinstance(body, bytes) else json.dumps(body).encode()
    done = subprocess.run(
        [*command, server.url + path], input=sent, capture_output=True, check=True
    )
    return float(done.stdout)


def best_curl(server, path, body=None, budget=1.0, most=20):
    return least(lambda: curl(server, path, body), budget, most)


@functools.cache
def compiled(source, *flags):
    """A helper program, built for this very processor."""
    program = ROOT / "build" / Path(source).stem
    options = ["-O3", "-march=native", "-fno-math-errno", "-fopenmp-simd", f"-I{ROOT}"]
    subprocess.run(["cc", *options, ROOT / source, *flags, "-lm", "-o", program], check=True)
    return program


def baseline_pair_seconds(graphs, kernel="mdkv", h=3, budget=0.5):
    """What the plain C baseline takes a pair, over as many whole rows as fit in the budget."""
    program, text = compiled("tests/reference/baseline.c"), datasets.baseline_input(graphs)

    def run(stride):
        command = [program, "mdks" if kernel == "mdks" else "mdkv", str(h), str(stride)]
        done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
        pairs, elapsed, _ = done.stdout.split()
        return float(elapsed) / int(pairs)

    whole = run(len(graphs)) * len(graphs) ** 2 / 2
    return run(min(math.ceil(whole / budget), max(len(graphs) // 8, 1)))


def geometric_mean(values):
    return math.exp(sum(map(math.log, values)) / len(values))


def table(title, header, rows):
    """Prints Markdown, a row as soon as it is measured."""

    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def run_topics(package):
    """Calls main() in each module tests/PACKAGE/PACKAGE_TOPIC.py, or in those of the arguments."""
    modules = sorted((ROOT / "tests" / package).glob(f"{package}_*.py"))
    for topic in sys.argv[1:] or [path.stem.removeprefix(f"{package}_") for path in modules]:
        try:
            importlib.import_module(f"tests.{package}.{package}_{topic}").main()
        except (MissingData, ModuleNotFoundError) as missing:
            print(f"\nSkipped the rest of {topic}: {missing}")
