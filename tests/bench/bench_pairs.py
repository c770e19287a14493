"""Near-duplicates: all pairs of molecules with a value of at least 0.95, on two threads.

No time includes making features. CPU seconds count every thread.
"""

import csv
import gzip
import time

from tests.bench import common
from tests.bench.bench_search import varied

CORPUS = "/v1/corpora/bench"
KERNELS = ("nspd", "mdkv")


def moses(count):
    """Past its 176,074 molecules come copies with an atom changed."""
    return b"\n".join(varied(common.dataset("MOSES"), count)), ""


def muv():
    with gzip.open(common.require(common.DATA / "molecules/muv.smi.gz")) as lines:
        return lines.read(), "?format=smi"


def hiv():
    with gzip.open(common.require(common.DATA / "molecules/HIV.csv.gz"), "rt") as lines:
        smiles = "\n".join(row["smiles"] for row in csv.DictReader(lines))
    return smiles.encode(), "?format=smi&on_error=skip"


def measure(name, body, options):
    with common.fresh_server("--threads", 2) as server:
        server.post(f"{CORPUS}/graphs{options}", body, timeout=None)
        count = server.get(CORPUS)["graphs"]
        for kernel in KERNELS:
            asked = {"kernel": kernel, "query": {"nodes": ["C"]}}
            server.post(f"{CORPUS}/search", asked, timeout=None)  # fills the cache
            common.wait_until_idle(server)
            asked = {"kernel": kernel, "min_value": 0.95}
            wall, cpu = time.perf_counter(), common.cpu_seconds(server)
            reply = server.send("POST", f"{CORPUS}/pairs", asked, timeout=None)
            cpu, wall = common.cpu_seconds(server) - cpu, time.perf_counter() - wall
            yield name, count, kernel, len(reply.json()["pairs"]), wall, cpu


def rows():
    for count in (10_000, 100_000):
        yield from measure("MOSES", *moses(count))
    yield from measure("MUV", *muv())
    yield from measure("HIV", *hiv())
    yield from measure("MOSES, varied", *moses(1_000_000))


def main():
    header = ["molecules of", "graphs", "kernel", "pairs", "seconds", "CPU seconds"]
    common.table("Pairs with a value of at least 0.95", header, rows())
