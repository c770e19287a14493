"""Each kernel's matrix beside GraKeL's, from GraKeL's own lists to a NumPy array, on one thread.

GraKeL runs on a sample of the set. Its time is scaled in proportion to the graphs, but for the part
that it spends on one pair after another, which is scaled by the pairs. That favours GraKeL
where it multiplies dense matrices of features, which for `wl` over paths outgrow the memory.
"""

import functools
import json
import random
import sys
import warnings
from typing import NamedTuple

from tests.bench.common import DATA, best, best_curl, fresh_server, require, seconds, table
from tests.graphs import as_grakel
from tests.harness import PACKAGE

sys.path.insert(0, str(PACKAGE))

from graphkin.sklearn import GraphKernel  # noqa: E402


class Contest(NamedTuple):
    kernel: dict
    peer: str  # a class of GraKeL's
    samples: dict[str, int]  # for each set, how many graphs GraKeL gets
    options: dict = {}  # noqa: RUF012
    by_pairs: bool = False  # GraKeL loops over the pairs in Python
    given: str = "labels"  # or "edge labels" or "measurements"


CONTESTS = [
    Contest({"name": "edge-histogram"}, "EdgeHistogram", {"AIDS": 2000}, given="edge labels"),
    Contest({"name": "graphlet"}, "GraphletSampling", {"NCI1": 40, "ENZYMES": 12}),
    Contest({"name": "pyramid-match"}, "PyramidMatch", {"NCI1": 150, "DD": 120}, by_pairs=True),
    Contest({"name": "propagation", "h": 4}, "Propagation", {"NCI1": 200, "DD": 60}, by_pairs=True),
    Contest(
        {"name": "propagation", "h": 4},
        "PropagationAttr",
        {"AIDS": 200, "Letter-high": 300},
        by_pairs=True,
        given="measurements",
    ),
    Contest({"name": "core"}, "CoreFramework", {"NCI1": 1000, "IMDB-BINARY": 60}),
    Contest(
        {"name": "wl", "base": "shortest-path"},
        "WeisfeilerLehman",
        {"NCI1": 100, "ENZYMES": 60},
        {"n_iter": 3, "base_graph_kernel": "ShortestPath"},
    ),
]


@functools.cache
def graphs_of(server, name):
    archive = require(DATA / f"tu/{name}.zip").read_bytes()
    server.post("/v1/corpora/set/graphs", archive, headers={"content-type": "application/zip"})
    lines = server.send("GET", "/v1/corpora/set/export").text.splitlines()
    server.call("DELETE", "/v1/corpora/set")
    return list(map(json.loads, lines))


def with_only(graph, given):
    """The parts that GraKeL's kernel takes, in the service's form and in GraKeL's."""
    edges = [edge if given == "edge labels" else edge[:2] for edge in graph["edges"]]
    ours = {"nodes": graph["nodes"], "edges": edges}
    theirs = as_grakel(ours)
    if given == "edge labels":
        theirs.append({arc: label for u, v, label in edges for arc in ((u, v), (v, u))})
    if given == "measurements":
        ours |= {"nodes": [""] * len(ours["nodes"]), "node_attributes": graph["node_attributes"]}
        theirs[1] = dict(enumerate(graph["node_attributes"]))
    return ours, theirs


def grakel_seconds(contest, graphs, sample_size):
    import grakel

    options = dict(contest.options)
    if "base_graph_kernel" in options:
        options["base_graph_kernel"] = getattr(grakel, options["base_graph_kernel"])
    peer = functools.partial(getattr(grakel, contest.peer), normalize=True, **options)
    readable = [graph for graph in graphs if graph[0]]  # GraKeL fails on a graph without edges
    sample, scale = random.Random(0).sample(readable, sample_size), len(graphs) / sample_size
    whole = seconds(lambda: peer().fit_transform(sample))
    by_graphs = seconds(lambda: peer().fit(sample)) if contest.by_pairs else whole
    return by_graphs * scale + max(whole - by_graphs, 0) * scale**2


def row(server, contest, name):
    pairs = [with_only(graph, contest.given) for graph in graphs_of(server, name)]
    written, lists = map(list, zip(*pairs, strict=True))
    theirs = grakel_seconds(contest, lists, contest.samples[name])
    ours = best(lambda: GraphKernel(contest.kernel, server.url).fit_transform(lists), most=3)
    body = {"graphs": written, "kernel": contest.kernel, "format": "npy"}
    http = best_curl(server, "/v1/matrix", json.dumps(body).encode(), most=3)
    title = " over ".join(contest.kernel[key] for key in ("name", "base") if key in contest.kernel)
    return [f"`{title}`", contest.peer, name, theirs, ours, theirs / ours, http, theirs / http]


def main():
    header = ["kernel", "GraKeL's", "set", "GraKeL s", "scikit-learn s", "×", "HTTP s", "×"]
    with fresh_server("--threads", 1) as server, warnings.catch_warnings(action="ignore"):
        rows = (row(server, contest, name) for contest in CONTESTS for name in contest.samples)
        table("A whole matrix beside GraKeL's, one thread", header, rows)
