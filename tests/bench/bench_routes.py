"""Small requests beside /healthz, text formats beside their floor, and how every route grows."""

import json
import subprocess

from tests.bench.bench_http import requests_a_second
from tests.bench.common import best_curl, compiled, curl, dataset, fresh_server, table
from tests.harness import ROOT


def small_requests():
    with fresh_server() as server:
        path, script = server.load("MUTAG", dataset("MUTAG")), server.db.with_suffix(".lua")

        def rate(route, body=None):
            post = f"wrk.method = 'POST'; wrk.body = '{json.dumps(body)}'"
            script.write_text(post if body else "")
            return requests_a_second(server.url + route, script)

        cases = [("compare", {"a": "1", "b": "2", "kernel": k}) for k in ("mdkv", "mdks", "wl")]
        cases += [("row", {"query": "1", "kernel": k}) for k in ("mdkv", "mdks", "wl")]
        for route, body in [*cases, ("search", {"query": "1", "kernel": "mdkv"})]:
            health, ours = rate("/healthz"), rate(f"{path}/{route}", body)
            yield [f"{route}, {body['kernel']}", ours, health, ours / health]


def text_formats():
    """What a text format adds to npy, over what std::to_chars alone takes for the same numbers."""
    program = compiled("tests/bench/format_numbers.c", ROOT / "server/json/number.cpp", "-lstdc++")
    with fresh_server("--threads", 1) as server:
        for name, kernel in [("ENZYMES", "wl"), ("NCI1", "wl"), ("ENZYMES", "mdks")]:
            path, body = f"{server.load(name, dataset(name))}/matrix", {"kernel": kernel}
            cells = server.send("POST", path, body | {"format": "npy"}).content[128:]
            runs = [subprocess.check_output([program], input=cells) for _ in range(3)]
            floor = min(map(float, runs))
            npy, *texts = (
                best_curl(server, path, body | {"format": form}, budget=3)
                for form in ("npy", "json", "csv", "libsvm")
            )
            yield [f"{name}, {kernel}", floor * 1e3, *((text - npy) / floor for text in texts)]


def route_seconds(graphs):
    """(route, how many times its job grows with ten times the graphs, seconds)"""
    query, few = dataset("MOSES")[-1], graphs[: len(graphs) // 50]
    classed = [graph | {"class": str("S" in graph["nodes"])} for graph in few]
    with fresh_server() as server:
        path, small = "/v1/corpora/large", server.load("small", classed)
        lines = "\n".join(map(json.dumps, graphs)).encode()
        yield "upload", 10, curl(server, f"{path}/graphs", lines)
        yield "describe", 10, curl(server, path)
        grid = {"kernel": "wl", "grid": {"h": [2], "C": [1]}}
        server.call("PUT", f"{small}/models/m", grid)
        for name, growth, route, body in [
            ("export", 10, f"{path}/export", None),
            ("a page of graphs", 1, f"{path}/graphs", None),
            ("add one graph", 1, f"{path}/graphs", query),
            ("compare", 1, f"{path}/compare", {"a": "m0", "b": query}),
            ("calibrate", 10, f"{path}/calibrate", {}),
            ("row", 10, f"{path}/row", {"query": query}),
            ("row, wl", 10, f"{path}/row", {"query": query, "kernel": "wl"}),
            ("row, filtered", 10, f"{path}/row", {"query": query, "filter": {"meta.atoms": 20}}),
            ("search", 10, f"{path}/search", {"query": query}),
            ("features", 10, f"{path}/features", {"kernel": "wl"}),
            ("embedding", 10, f"{path}/embedding", {"kernel": "wl"}),
            ("backup", 10, "/v1/backup", None),
            ("matrix", 100, f"{small}/matrix", {}),
            ("matrix, nothing stored", 100, "/v1/matrix", {"graphs": few}),
            ("pairs", 100, f"{small}/pairs", {"k": 5}),
            ("evaluate", 100, f"{small}/evaluate", grid),
            ("predict", 100, f"{small}/models/m/predict", {"queries": few}),
        ]:
            curl(server, route, body)  # a kernel's first use relabels
            yield name, growth, best_curl(server, route, body, budget=0.5)


def growth():
    small, large = (list(route_seconds(dataset("MOSES")[:count])) for count in (10_000, 100_000))
    for (name, job, before), (_, _, after) in zip(small, large, strict=True):
        yield [name, before * 1e3, after * 1e3, after / before, job]


def main():
    table("Requests a second, on MUTAG", ["request", "rate", "/healthz", "ratio"], small_requests())
    header = ["matrix", "formatting alone, ms", "json ÷ that", "csv ÷ that", "libsvm ÷ that"]
    table("What a text format adds to npy, one thread", header, text_formats())
    header = ["route", "small, ms", "ten times larger, ms", "growth", "its job's growth"]
    table("10,000 and 100,000 molecules (200 and 2,000 where the job is square)", header, growth())
