"""SMILES in and nearest molecules out, with default settings, beside FPSim2."""

import random

import numpy as np

from tests.bench.bench_search import CORPUS, timer
from tests.bench.common import curl, dataset, fpsim2_seconds, fresh_server, table
from tests.harness import Server


def against_fpsim2(count=170_000, query_count=200):
    texts = [graph["meta"]["smiles"] for graph in dataset("MOSES")]
    random.Random(0).shuffle(texts)
    queries = texts[:query_count]
    lines = "".join(f"{text} {i + 1}\n" for i, text in enumerate(texts[query_count:][:count]))
    bodies = [{"query": {"smiles": text}} for text in queries]

    with fresh_server("--threads", 2) as server:
        stored = curl(server, f"{CORPUS}/graphs", lines.encode())
        searchable = stored + curl(server, f"{CORPUS}/search", bodies[0])
        server.stop()
        with Server(server.db, "--threads", 1) as restarted:
            timed = timer(restarted)
            timed("/search", bodies[0])
            ours = [timed("/search", body)[0] for body in bodies]
            memory = restarted.memory()
    build, searches = fpsim2_seconds(lines, queries)

    yield "stored and searched once, on two threads, s", searchable, build, build / searchable
    for name, rank in [("median", 50), ("99th percentile", 99)]:
        own, peer = np.percentile(ours, rank), 1e3 * np.percentile(searches, rank)
        yield f"top 10 on one thread, {name}, ms", own, peer, peer / own
    yield "resident bytes a molecule", memory / count, "", ""


def main():
    table("170,000 MOSES molecules", ["what", "graphkin", "FPSim2", "ratio"], against_fpsim2())
