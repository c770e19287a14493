"""Search through HTTP on two threads, with queries that are not in the corpus."""

import http.client
import json
import random
import subprocess
import time

import numpy as np

from tests.bench import common
from tests.harness import Server
from tests.reference import datasets

CORPUS = "/v1/corpora/bench"
KERNELS = ["mdkv", "mdks", "st-mdkv", "wl", "csnh"]


def split(name, queries=200):
    graphs = list(common.dataset(name))
    random.Random(0).shuffle(graphs)
    return graphs[queries:][:170_000], graphs[:queries]


def timer(server):
    """Times requests on one connection, with less overhead than httpx has."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))

    def timed(route, body):
        text = json.dumps(body).encode()
        start = time.perf_counter()
        connection.request("POST", CORPUS + route, text)
        reply = connection.getresponse()
        content = reply.read()
        elapsed = time.perf_counter() - start
        assert reply.status < 300, content
        return 1e3 * elapsed, json.loads(content)

    return timed


def search_each(server, queries, kernel="mdkv"):
    """Milliseconds, and the graphs solved, for each query."""
    timed = timer(server)
    spec = common.without_edge_labels(kernel)
    results = [timed("/search", {"query": query, "kernel": spec}) for query in queries]
    return [ms for ms, _ in results], [reply["solved"] for _, reply in results]


def baseline_scan(corpus, queries, kernel, sample):
    """Milliseconds for the query of median size against a sample, scaled to the whole corpus."""
    query = sorted(queries, key=lambda graph: len(graph["nodes"]))[len(queries) // 2]
    graphs = [query, *corpus[:sample]]
    command = [common.compiled("tests/reference/baseline.c"), kernel, "3", str(len(graphs))]
    text = datasets.baseline_input(graphs)
    done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    pairs, elapsed, _ = done.stdout.split()
    return 1e3 * float(elapsed) / int(pairs) * len(corpus)


def top_ten(name, query_count, sample):
    corpus, queries = split(name, query_count)
    with common.fresh_server("--threads", 2) as server:
        server.load("bench", corpus)
        for kernel in KERNELS:
            [first], _ = search_each(server, queries[:1], kernel)
            times, solved = search_each(server, queries, kernel)
            median, slow = np.percentile(times, [50, 99])
            scan = baseline_scan(corpus, queries, kernel, sample) if kernel in KERNELS[:2] else None
            ratio = scan / median if scan else ""
            yield name, kernel, first, median, slow, float(np.median(solved)), scan or "", ratio


def beyond_the_cache():
    """The default kernel's features stay on disk, and a search reads those of its candidates."""
    corpus, queries = split("MOSES", 50)
    for cache in ["1G", "20M"]:
        with common.fresh_server("--threads", 2, "--max-cache", cache) as server:
            server.call("PUT", CORPUS, {"kernel": common.without_edge_labels("mdkv")})
            server.load("bench", corpus)
            search_each(server, queries[:1])
            times, solved = search_each(server, queries)
            yield cache, *np.percentile(times, [50, 99]), float(np.median(solved))


def beside_a_matrix():
    corpus, queries = split("MOSES", 100)
    with common.fresh_server("--threads", 2) as server:
        server.load("bench", corpus)
        for kernel in ["mdkv", "wl"]:
            search_each(server, queries[:1], kernel)
            idle = np.median(search_each(server, queries, kernel)[0])
            body = json.dumps({"kernel": common.without_edge_labels(kernel), "format": "npy"})
            command = ["curl", "-s", "--noproxy", "*", "-d", body, f"{server.url}{CORPUS}/matrix"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as matrix:
                time.sleep(0.5)
                busy = np.median(search_each(server, queries, kernel)[0])
                assert matrix.poll() is None, "the matrix ended early"
                matrix.terminate()
            yield kernel, idle, busy, busy / idle


def varied(molecules, count):
    """Lines of JSON: the molecules, then copies with one atom changed and perhaps one added."""
    rng = random.Random(1)
    for i in range(count):
        graph = molecules[i % len(molecules)]
        nodes, edges = list(graph["nodes"]), graph["edges"]
        if i >= len(molecules):
            nodes[rng.randrange(len(nodes))] = rng.choice("CNNOOS")
            if rng.random() < 0.5:
                edges = [*edges, [rng.randrange(len(nodes)), len(nodes), "single"]]
                nodes.append(rng.choice("CCNOF"))
        line = graph | {"id": f"v{i}", "nodes": nodes, "edges": edges}
        yield json.dumps(line, separators=(",", ":")).encode()


def a_million(count=1_000_000):
    molecules, queries = split("MOSES", 100)
    body = b"\n".join(varied(molecules, count))
    with common.fresh_server("--threads", 2) as server:
        server.call("PUT", CORPUS, {"kernel": common.without_edge_labels("mdkv")})
        loading = common.curl(server, f"{CORPUS}/graphs", body)
        yield "loading, s", loading, ""
        search_each(server, queries[:1])
        times, _ = search_each(server, queries)
        yield "search, median ms", np.median(times), ""
        yield "search, 99th percentile ms", np.percentile(times, 99), ""
        yield "memory, GB", server.memory() / 1e9, "2"
        yield "peak memory, GB", server.memory("VmHWM") / 1e9, ""

        timed = timer(server)
        both = [
            timed("/graphs", added | {"id": f"added{i}"})[0] + timed("/search", {"query": query})[0]
            for i, (added, query) in enumerate(zip(molecules, queries, strict=False))
        ]
        yield (
            "adding a graph and searching, over searching",
            np.median(both) / np.median(times),
            "2",
        )

        server.stop()
        start = time.perf_counter()
        with Server(server.db, "--threads", 2) as restarted:
            search_each(restarted, queries[:1])
            restart = time.perf_counter() - start
            yield "restart to the first answer, s", restart, ""
            yield "the same, over loading", restart / loading, "0.2"
            yield "memory after the restart, GB", restarted.memory() / 1e9, "2"


def main():
    sets = [("NCI1", 200, 4000), ("ENZYMES", 100, 500), ("MOSES", 200, 10_000), ("DD", 20, 60)]
    header = [
        "set",
        "kernel",
        "first, ms",
        "median, ms",
        "99th, ms",
        "solved",
        "baseline's scan, ms",
    ]
    common.table("Top 10", [*header, "ratio"], (row for each in sets for row in top_ten(*each)))
    header = ["--max-cache", "median, ms", "99th, ms", "solved"]
    common.table("Top 10 of 170,000 under mdkv, by the cache's size", header, beyond_the_cache())
    header = ["kernel", "idle, ms", "busy, ms", "ratio"]
    common.table("Top 10 of 170,000 while a matrix runs", header, beside_a_matrix())
    common.table("A million graphs under mdkv", ["what", "measured", "at most"], a_million())
