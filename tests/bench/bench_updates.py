"""Patches, deletions, filters and tables on molecules, at a usual size and ten times that."""

import json
import time
from urllib.parse import urlencode

from tests.bench import common

SIZES = [17_000, 170_000]
ALL = {"id": {"exists": True}}


def listing(route, conditions, **query):
    return "GET", f"{route}?" + urlencode({"filter": json.dumps(conditions), **query}), None


def requests(size):
    """In an order in which each leaves the next something to do."""
    ids = [f"m{i}" for i in range(0, size, 100)]
    patch = {"meta": {"assay": {"ic50": [3.5, 40]}}}
    yield "patch one", "PATCH", "graphs/m1", patch
    yield "patch 1% by id", "POST", "graphs/update", {"ids": ids, **patch}
    yield "patch all", "POST", "graphs/update", {"filter": ALL, "class": "seen", **patch}
    yield "the first search after that", "POST", "search", {"query": "m1"}
    yield "filter on a number", *listing("graphs", {"meta.atoms": {"gt": 99}})
    yield "filter on a path", *listing("graphs", {"meta.assay.ic50": {"gt": 99}})
    yield "filter on text", *listing("graphs", {"text": "aspirin"})
    yield "table of all", *listing("graphs", ALL, format="csv")
    yield "delete 1% by id", "POST", "graphs/delete", {"ids": ids}
    yield "delete all", "POST", "graphs/delete", {"filter": ALL}


def measure(size):
    with common.fresh_server() as server:
        corpus = server.load("bench", common.dataset("MOSES")[:size])
        server.post(f"{corpus}/search", {"query": "m1"})
        common.wait_until_idle(server)
        server.call("PUT", corpus)  # the first write after an upload also tidies up after it
        for name, method, route, body in requests(size):
            common.wait_until_idle(server)
            wall, cpu = time.perf_counter(), common.cpu_seconds(server)
            server.send(method, f"{corpus}/{route}", body).raise_for_status()
            cpu, wall = common.cpu_seconds(server) - cpu, time.perf_counter() - wall
            yield name, size, 1000 * wall, 1000 * cpu


def main():
    rows = (row for size in SIZES for row in measure(size))
    common.table("Updates and filters on MOSES", ["request", "graphs", "ms", "CPU ms"], rows)
