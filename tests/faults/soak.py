"""Concurrent reads and writes, with every answer checked against one moment of its corpus.

    python -m tests.faults.soak SECONDS

Two corpora have one writer each, which records each state before it asks for it. An answer must be
exactly right for some state from the last one acknowledged before the question to the last one
begun before the answer. The graphs are drawn from a few shapes whose values are known.

A third has several writers at once, whose acknowledged writes are replayed: see contention.py.
"""

import collections
import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.faults.common import FIXED_KERNELS, eventually, export
from tests.faults.contention import ContendedCorpus
from tests.graphs import molecules
from tests.harness import Server

SHAPES = molecules(24, seed=5, size=9)

# More kinds of vectors than the cache keeps, so that it is always evicting.
KERNELS = FIXED_KERNELS + [{"name": "wl", "h": h} for h in range(4, 20)]
READERS, CONTENDERS = 4, 4


def graph_of(key, shape):
    return SHAPES[shape] | {"id": key}


class Corpus:
    """Its states are {id: shape}, in corpus order."""

    def __init__(self, server, name, size):
        self.server, self.size, self.rng = server, size, random.Random(name)
        first = {f"g{i}": i % len(SHAPES) for i in range(size)}
        self.path = server.load(name, list(itertools.starmap(graph_of, first.items())))
        self.lock, self.latest, self.attempted, self.watchers = threading.Lock(), first, first, []

    def next_write(self):
        rng, now = self.rng, self.latest
        choice = rng.random()
        if choice < 0.02:
            return ("PUT", self.path, {"kernel": rng.choice(KERNELS)}), now
        if choice < 0.04:
            return ("POST", f"{self.path}/calibrate", {"kernel": "mdks"}), now
        if choice < 0.4 and len(now) > self.size // 2:
            gone = rng.choice(list(now))
            rest = {key: shape for key, shape in now.items() if key != gone}
            return ("DELETE", f"{self.path}/graphs/{gone}"), rest
        keys = rng.sample(range(self.size), rng.choice([1, 1, 1, 8]))
        put = {f"g{key}": rng.randrange(len(SHAPES)) for key in keys}
        graphs = list(itertools.starmap(graph_of, put.items()))
        return ("POST", f"{self.path}/graphs", graphs), now | put

    def write(self):
        request, state = self.next_write()
        with self.lock:
            self.attempted = state
            for states in self.watchers:
                states.append(state)
        self.server.call(*request)
        self.latest = state

    def check(self, ask, expect):
        with self.lock:
            states = [self.latest, self.attempted]
            self.watchers.append(states)
        answer = ask()
        with self.lock:
            self.watchers = [others for others in self.watchers if others is not states]
        assert any(answer == expect(state) for state in states), f"wrong {ask.__qualname__}"


class Reader:
    def __init__(self, server, corpora, scores, seed):
        self.server, self.corpora, self.scores = server, corpora, scores
        self.rng = random.Random(seed)

    def read(self):
        rng, number = self.rng, self.rng.randrange(len(KERNELS))
        [question] = rng.choices([self.row, self.search, self.job, self.export], [10, 10, 1, 1])
        corpus, shape = rng.choice(self.corpora), rng.randrange(len(SHAPES))
        corpus.check(*question(corpus.path, KERNELS[number], shape, self.scores[number][shape]))

    def row(self, path, kernel, shape, scores):
        def ask():
            reply = self.server.post(f"{path}/row", {"query": SHAPES[shape], "kernel": kernel})
            return list(zip(reply["ids"], reply["values"], strict=True))

        return ask, lambda state: [(key, scores[other][0]) for key, other in state.items()]

    def search(self, path, kernel, shape, scores):
        def ask():
            reply = self.server.post(f"{path}/search", {"query": SHAPES[shape], "kernel": kernel})
            return [(hit["id"], hit["value"], hit["distance"]) for hit in reply["hits"]]

        def expect(state):
            hits = [(key, *scores[other]) for key, other in state.items()]
            return sorted(hits, key=lambda hit: (-hit[1], hit[2]))[:10]

        return ask, expect

    def job(self, path, kernel, shape, scores):
        def ask():
            body = {"rows": [SHAPES[shape]], "kernel": kernel}
            job = f"/v1/jobs/{self.server.post(f'{path}/matrix?async=true', body)['id']}"
            reply = self.server.get(eventually(lambda: self.server.get(job).get("result")))
            self.server.call("DELETE", job)
            return list(zip(reply["columns"], reply["values"][0], strict=True))

        return ask, self.row(path, kernel, shape, scores)[1]

    def export(self, path, *_):
        def ask():
            return export(self.server, path)

        return ask, lambda state: list(itertools.starmap(graph_of, state.items()))


def come_and_go(server):
    """A corpus that is deleted under its readers' feet, and a backup."""
    path = server.load("passing", molecules(70, size=4))
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(server.send, "POST", f"{path}/search", {"query": "m1"})
        server.call("DELETE", path)
    assert reading.result().status_code in (200, 404)
    server.send("GET", "/v1/backup").raise_for_status()
    time.sleep(0.2)


def scores_under(server, kernel):
    """(value, distance) for every two shapes."""
    values, distances = (
        server.post("/v1/matrix", {"graphs": SHAPES, "kernel": kernel, "output": output})["values"]
        for output in ("value", "distance")
    )
    return [list(zip(*rows, strict=True)) for rows in zip(values, distances, strict=True)]


def soak(server, seconds):
    """Gives how often each thing was done, and the server's memory ten times a second."""
    scores = [scores_under(server, kernel) for kernel in KERNELS]
    corpora = [Corpus(server, "small", 40), Corpus(server, "two-segments", 1100)]
    actions = [("writes", corpus.write) for corpus in corpora]
    actions += [("reads", Reader(server, corpora, scores, seed).read) for seed in range(READERS)]
    contended = ContendedCorpus(server, "contended", CONTENDERS)
    actions += [("contended rounds", contended.run_round)]
    actions += [("backups", lambda: come_and_go(server))]
    over, memory, done = threading.Event(), [], collections.Counter()

    def repeat(name, action):
        try:
            for count in itertools.count(1):
                action()
                if over.is_set():
                    return {name: count}
        finally:
            over.set()

    with ThreadPoolExecutor(len(actions)) as threads:
        running = [threads.submit(repeat, *each) for each in actions]
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline and not over.wait(0.1):
                memory.append(server.memory())
        finally:
            over.set()
    for each in running:
        done.update(each.result())
    assert server.metric("graphkin_cache_damaged_total") == 0
    eventually(lambda: server.metric("graphkin_memory_reserved_bytes") == 0)
    return done, memory


def main(seconds):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "soak.db") as server,
    ):
        done, memory = soak(server, seconds)
    fifth = len(memory) // 5
    levels = [statistics.median(memory[i * fifth :][:fifth]) / 1e6 for i in range(5)]
    print(", ".join(f"{count:,} {name}" for name, count in done.items()), "and no wrong answer")
    print("Memory in each fifth of the run:", ", ".join(f"{level:.0f} MB" for level in levels))
    assert levels[-1] <= 1.1 * max(levels[1:3]), "memory is still growing"


if __name__ == "__main__":
    main(float(sys.argv[1]))
