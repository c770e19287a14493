"""The edit distance through HTTP, beside the better of AStar-BMao and AStar-LSa.

Their times were taken once, on one AVX2 core, and are kept in yardsticks: the time of one pair in
the plain C baseline. Timing the baseline here scales them to this machine.
"""

import gzip
import json
import statistics
import subprocess

from tests.bench.common import (
    DATA,
    best,
    compiled,
    dataset,
    fresh_server,
    geometric_mean,
    require,
    seconds,
    table,
)
from tests.reference import datasets
from tests.wire import connect, post

FOLDER = DATA / "edit-distance"
PEER_SEARCHES, PEER_PAIRS = {3: 9_500, 5: 74_000, 7: 580_000}, 69_000


def yardstick():
    command = [compiled("tests/reference/baseline.c"), "mdks", "3", "11"]
    text = datasets.baseline_input(dataset("NCI1")[::4])
    done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    pairs, elapsed, _ = done.stdout.split()
    return float(elapsed) / int(pairs)


def read_gspan(path):
    graphs = []
    with gzip.open(require(path), "rt") as lines:
        for kind, *words in filter(None, map(str.split, lines)):
            if kind == "t":
                graphs.append({"id": words[1], "nodes": [], "edges": []})
            elif kind == "v":
                graphs[-1]["nodes"].append(words[1])
            else:
                graphs[-1]["edges"].append([int(words[0]), int(words[1]), words[2]])
    return graphs


def ask_each(server, path, bodies):
    """The replies, and the best time for all of them, one after another on one connection. An HTTP
    library would take longer than the server does."""
    requests, replies = [post(path, body) for body in bodies], []
    with connect(server) as connection, connection.makefile("rb") as incoming:

        def run():
            replies.clear()
            for request in requests:
                connection.sendall(request)
                lines = list(iter(incoming.readline, b"\r\n"))
                length = next(line for line in lines if line.startswith(b"Content-Length"))
                replies.append(incoming.read(int(length.split()[1])))

        elapsed = best(run, budget=3)
    return list(map(json.loads, replies)), elapsed


def time_search(server, path, answers, most):
    keys = {"kernel": "ged", "max_distance": most, "include_self": True}
    bodies = [keys | {"query": answer["query"]} for answer in answers]
    replies, elapsed = ask_each(server, f"{path}/search", bodies)
    for reply, answer in zip(replies, answers, strict=True):
        found = {hit["id"]: hit["distance"] for hit in reply["hits"]}
        assert found == {id: apart for id, apart in answer["hits"].items() if apart <= most}
    return elapsed


def time_pairs(server, path, pairs, kernel):
    """The time, and by how much each distance is too high."""
    bodies = [{"a": a, "b": b, "kernel": kernel} for a, b, _ in pairs]
    replies, elapsed = ask_each(server, f"{path}/compare", bodies)
    excess = [reply["distance"] - int(pair[2]) for reply, pair in zip(replies, pairs, strict=True)]
    assert min(excess) == 0
    return elapsed, excess


def against_the_peer(server):
    path = server.load("aids", read_gspan(FOLDER / "aids.txt.gz"))
    answers = list(map(json.loads, require(FOLDER / "aids-hits.jsonl").read_text().splitlines()))
    pairs = list(map(str.split, require(FOLDER / "aids-pairs.tsv").read_text().splitlines()[1:]))
    server.post(f"{path}/search", {"query": "0", "kernel": "ged", "k": 1, "include_self": True})

    unit, times = yardstick(), []
    for most, peer in PEER_SEARCHES.items():
        ours = time_search(server, path, answers, most)
        times.append((f"{len(answers)} searches within {most}", ours, peer * unit))
    ours, excess = time_pairs(server, path, pairs, "ged")
    assert not any(excess)
    times.append((f"{len(pairs)} pairs", ours, PEER_PAIRS * unit))
    rows = [[work, ours * 1e3, peer * 1e3, peer / ours, 3] for work, ours, peer in times]
    rows.append(["geometric mean", "", "", geometric_mean([row[3] for row in rows]), 10])
    title = f"ged on the AIDS screen, one thread; a yardstick is {unit * 1e6:.1f} µs"
    table(title, ["work", "ms", "the peer's ms", "ratio", "least ratio wanted"], rows)

    # A graph against itself takes next to no solving, which leaves the cost of a request.
    ours, excess = time_pairs(server, path, pairs, "ged-upper")
    idle, _ = time_pairs(server, path, [(a, a, 0) for a, _, _ in pairs], "ged-upper")
    rows = [
        ["exact, %", 100 * excess.count(0) / len(pairs), "at least 90"],
        ["µs a request", ours / len(pairs) * 1e6, ""],
        ["µs a pair", (ours - idle) / len(pairs) * 1e6, "under 100"],
    ]
    table("ged-upper on the same pairs", ["", "measured", "wanted"], rows)


def on_moses(server):
    graphs = dataset("MOSES")
    path = server.load("moses", graphs)

    def ask(route, **keys):
        return seconds(lambda: server.post(f"{path}/{route}", {"kernel": "ged"} | keys))

    first = ask("search", query=graphs[0]["id"])
    times = [ask("search", query=graph["id"], k=10) for graph in graphs[1::1777]]
    rows = [
        ["the first search, which builds the features", first * 1e3, ""],
        ["the 10 nearest, median", statistics.median(times) * 1e3, 100],
        ["the 10 nearest, worst", max(times) * 1e3, ""],
        ["all duplicates", ask("pairs", max_distance=0) * 1e3, ""],
    ]
    table(f"ged on {len(graphs):,} MOSES molecules, two threads", ["", "ms", "wanted"], rows)


def main():
    with fresh_server("--threads", 1) as server:
        against_the_peer(server)
    with fresh_server("--threads", 2) as server:
        on_moses(server)
