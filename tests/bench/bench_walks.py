"""random-walk and graph-hopper beside GraKeL, and wwl beside POT.

Each time is of the processor, for a whole set's matrix from Python objects to the NumPy result.
Ours is the client's and the server's together. A peer runs on a sample of the graphs: its time on
single graphs is scaled by the number of graphs, and its time on pairs by the number of pairs.
"""

import functools
import itertools
import json
import random
import sys
import time
import warnings

import numpy as np
import ot
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from tests.bench.common import DATA, cpu_seconds, fresh_server, least, require, table
from tests.graphs import as_grakel
from tests.harness import ROOT
from tests.quality.quality_measurements import wasserstein_embeddings
from tests.reference.graphs import view
from tests.reference.wasserstein import categorical_points

sys.path.insert(0, str(ROOT / "deploy/python"))

from graphkin.sklearn import GraphKernel  # noqa: E402

SAMPLE, MOST_GRAPHS = 24, 1000


@functools.cache
def graphs_of(server, name):
    """A set's graphs with their labels and measurements, which is all that the peers read."""
    archive = require(DATA / f"tu/{name}.zip").read_bytes()
    path = f"/v1/corpora/{name}"
    server.post(f"{path}/graphs", archive, headers={"content-type": "application/zip"})
    graphs = list(map(json.loads, server.send("GET", f"{path}/export").text.splitlines()))
    server.call("DELETE", path)
    return [
        {key: graph[key] for key in ("nodes", "node_attributes") if key in graph}
        | {"edges": [edge[:2] for edge in graph["edges"]]}
        for graph in random.Random(0).sample(graphs, min(len(graphs), MOST_GRAPHS))
    ]


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


def has_no_isolated_vertex(graph):
    """GraKeL's GraphHopper fails on any that has."""
    return len({end for edge in graph["edges"] for end in edge}) == len(graph["nodes"])


def peer_seconds(graphs, prepare, compare):
    sample = list(filter(has_no_isolated_vertex, graphs))[:SAMPLE]
    prepared, each = timed(prepare, sample)
    pairs = list(itertools.combinations(prepared, 2))
    _, paired = timed(lambda: list(itertools.starmap(compare, pairs)))
    count = len(graphs)
    return each / len(sample) * count + paired / len(pairs) * count * (count - 1) / 2


def grakel_peer(name, vertices="nodes", **parameters):
    """`vertices` gives what GraKeL gets as each vertex's label."""
    import grakel

    peer = getattr(grakel, name)(**parameters)

    def prepare(graphs):
        lists = []
        for graph in graphs:
            size, (arcs, _) = len(graph["nodes"]), as_grakel(graph)
            matrix = np.zeros((size, size))
            matrix[tuple(np.array(list(arcs), int).reshape(-1, 2).T)] = 1
            if vertices == "one-hot":
                alphabet = sorted({label for each in graphs for label in each["nodes"]})
                labels = np.equal.outer(graph["nodes"], alphabet).astype(float)
            else:
                labels = graph[vertices]
            lists.append([matrix, dict(enumerate(labels))])
        return peer.fit(lists).X

    return prepare, peer.pairwise_operation


def pot_peer(metric, h=3):
    def prepare(graphs):
        if metric == "euclidean":
            return list(wasserstein_embeddings(graphs, h))
        numbers = {}
        return [categorical_points(view(graph, {}), {"h": h}, numbers) for graph in graphs]

    return prepare, lambda x, y: ot.emd2(ot.unif(len(x)), ot.unif(len(y)), cdist(x, y, metric))


def cases():
    """(the sets, our kernel, the peer's name, the peer)."""
    walk = {"name": "random-walk"}
    unlabeled = walk | {"node_labels": False, "edge_labels": False}
    molecules = ["MUTAG", "PTC_MR", "NCI1", "ENZYMES"]
    measured = ["ENZYMES", "AIDS", "Synthie", "Letter-high"]
    hopper = {"name": "graph-hopper", "node_labels": False}
    for sets, kernel, name, parameters in [
        ([*molecules, "IMDB-BINARY"], unlabeled, "RandomWalk", {}),
        (molecules, walk, "RandomWalkLabeled", {}),
        (molecules[:2], walk | {"steps": 40}, "RandomWalkLabeled", {}),
        (molecules[:3], {"name": "graph-hopper"}, "GraphHopper", {"vertices": "one-hot"}),
        (measured, hopper | {"vertex_kernel": "linear"}, "GraphHopper", {"kernel_type": "linear"}),
        (measured, hopper, "GraphHopper", {"kernel_type": "gaussian"}),
    ]:
        given = {"vertices": "node_attributes"} if sets is measured else {}
        yield sets, kernel, name, grakel_peer(name, **given, **parameters)
    yield [*molecules[:3], "IMDB-BINARY"], {"name": "wwl"}, "POT, Hamming", pot_peer("hamming")
    yield measured, {"name": "wwl"}, "POT, Euclidean", pot_peer("euclidean")


def our_seconds(server, graphs, kernel):
    def measure():
        start = cpu_seconds(server)
        _, spent = timed(GraphKernel(kernel, server.url, progress=False).fit_transform, graphs)
        return spent + cpu_seconds(server) - start

    return least(measure, budget=0.5, most=5)


def rows(server):
    for sets, kernel, peer_name, peer in cases():
        for name in sets:
            graphs = graphs_of(server, name)
            theirs, ours = peer_seconds(graphs, *peer), our_seconds(server, graphs, kernel)
            label = f"`{json.dumps(kernel)}`"
            yield [label, f"{name}, {len(graphs)}", peer_name, theirs, ours, theirs / ours]


def main():
    header = ["kernel", "set, graphs", "peer", "peer s", "graphkin s", "× peer"]
    with fresh_server("--threads", 1) as server, threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of measurements left out, and of GraKeL's lowered lambda
        table("Walks and transport, one thread", header, rows(server))
