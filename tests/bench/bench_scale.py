"""Ten million molecules with default settings on two threads. It needs 20 GB of disk.

GRAPHKIN_MOLECULES sets another number.
"""

import os
import random
import time

import numpy as np

from tests.bench.bench_search import CORPUS, timer
from tests.bench.common import curl, dataset, fresh_server, table, wait_until_idle
from tests.harness import Server

COUNT = int(os.environ.get("GRAPHKIN_MOLECULES", 10_000_000))
BATCH = 500_000


def halves(smiles):
    """Cuts a single bond outside any ring or branch, as near the middle as there is one."""
    depth, open_rings, cuts = 0, set(), []
    for i, symbol in enumerate(smiles):
        if i and not depth and not open_rings and symbol in "CNOSc" and smiles[i - 1] not in "=#-":
            cuts.append(i)
        if symbol.isdigit() and "[" not in smiles[:i].rpartition("]")[2]:
            open_rings ^= {symbol}
        depth += (symbol in "([") - (symbol in ")]")
    cut = min(cuts, key=lambda i: abs(2 * i - len(smiles)), default=None)
    return cut and (smiles[:cut], smiles[cut:])


def spliced(molecules, rng):
    """Gives ever more molecules, each the first half of one real one and the second of another."""
    firsts, seconds = zip(*filter(None, map(halves, molecules)), strict=True)
    while True:
        yield rng.choice(firsts) + rng.choice(seconds)


def search(server, queries, **terms):
    timed = timer(server)
    results = [timed("/search", {"query": {"smiles": query}, **terms}) for query in queries]
    return [ms for ms, _ in results], [reply["hits"] for _, reply in results]


def restarted(db, *flags):
    return Server(db, "--threads", 2, *flags)


def rows():
    real = [graph["meta"]["smiles"] for graph in dataset("MOSES")]
    random.Random(0).shuffle(real)
    queries, made = real[:200], spliced(real[200:], random.Random(1))
    with fresh_server("--threads", 2) as server:
        loading = 0
        for first in range(0, COUNT, BATCH):
            lines = (f"{next(made)} m{i}\n" for i in range(first, min(first + BATCH, COUNT)))
            loading += curl(server, f"{CORPUS}/graphs", "".join(lines).encode())
        yield "storing them as SMILES, s", loading, ""
        yield (
            "the first search, which builds the signatures, s",
            search(server, queries[:1])[0][0] / 1e3,
            "",
        )
        wait_until_idle(server)
        times, hits = search(server, queries)
        yield "top 10, median, ms", np.median(times), 50
        yield "top 10, 99th percentile, ms", np.percentile(times, 99), ""
        yield (
            "all above 0.5, median, ms",
            np.median(search(server, queries, min_value=0.5, k=1000)[0]),
            "",
        )
        small = {"vertices": {"lte": 20}}
        yield "filtered, median, ms", np.median(search(server, queries[:50], filter=small)[0]), ""
        yield "memory, GB", server.memory() / 1e9, 4.5
        yield "memory at its peak, GB", server.memory("VmHWM") / 1e9, 4.5
        server.stop()
        size = server.db.stat().st_size
        yield "the database, GB", size / 1e9, ""

        start = time.perf_counter()
        with restarted(server.db) as again:
            search(again, queries[:1])
            yield "a restart, up to its first answer, s", time.perf_counter() - start, 10
            assert search(again, queries)[1] == hits
            yield "memory after it, GB", again.memory() / 1e9, 4.5
        with restarted(server.db, "--max-cache", 0, "--max-memory", size // 100) as tight:
            times, same = search(tight, queries)
            assert same == hits
            yield "the same hits with no cache, median, ms", np.median(times), ""


def main():
    table(f"{COUNT:,} molecules", ["what", "measured", "at most"], rows())
