"""SMILES in and nearest molecules out, with default settings, beside FPSim2."""

import random

import numpy as np

from tests.bench.bench_search import CORPUS, timer
from tests.bench.common import curl, dataset, fpsim2_seconds, fresh_server, settled_memory, table
from tests.harness import Server

# As in the benchmark of clusters, this stands for a Tanimoto similarity of 0.6.
THRESHOLD = {"min_value": 0.45, "k": 10_000}


def against_fpsim2(count=170_000, query_count=200):
    texts = [graph["meta"]["smiles"] for graph in dataset("MOSES")]
    random.Random(0).shuffle(texts)
    queries = texts[:query_count]
    lines = "".join(f"{text} {i + 1}\n" for i, text in enumerate(texts[query_count:][:count]))
    bodies = [{"query": {"smiles": text}} for text in queries]

    with fresh_server("--threads", 2) as server:
        idle = server.memory()
        stored = curl(server, f"{CORPUS}/graphs", lines.encode())
        searchable = stored + curl(server, f"{CORPUS}/search", bodies[0])
        memory = settled_memory(server)
        server.stop()
        with Server(server.db, "--threads", 1) as restarted:
            timed = timer(restarted)
            timed("/search", bodies[0])
            nearest, within, filtered = (
                [timed("/search", body | terms)[0] for body in bodies]
                for terms in ({}, THRESHOLD, {"filter": {"vertices": {"lte": 21}}})
            )
            searched = restarted.memory()
    build, peer_nearest, peer_within = fpsim2_seconds(lines, queries)

    yield "stored and searched once, on two threads, s", searchable, build, build / searchable
    for what, ours, theirs in (
        ("top 10", nearest, peer_nearest),
        ("all above a threshold", within, peer_within),
        ("top 10 of those that pass a filter", filtered, None),
    ):
        for name, rank in [("median", 50), ("99th percentile", 99)]:
            own = np.percentile(ours, rank)
            peer = theirs and 1e3 * np.percentile(theirs, rank)
            yield f"{what}, one thread, {name}, ms", own, peer or "", peer / own if peer else ""
    yield "bytes a molecule above an empty server, once stored", (memory - idle) / count, "", ""
    yield "the same after a restart and the searches", (searched - idle) / count, "", ""
    yield "the empty server, MB", idle / 1e6, "", ""


def main():
    table("170,000 MOSES molecules", ["what", "graphkin", "FPSim2", "ratio"], against_fpsim2())
