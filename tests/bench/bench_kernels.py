"""Each kernel's matrix beside GraKeL's, and wwl's beside POT's, from Python objects to NumPy.

Times are of the processor. Ours is the client's and its private server's together, and that server
has seen no graph. A peer runs on a sample of the set. Its time is scaled in proportion to the
graphs, but for the part that it spends on one pair after another, which is scaled by the pairs.
That favours GraKeL where it multiplies dense matrices of features, which for `wl` over paths
outgrow the memory.
"""

import functools
import itertools
import json
import math
import os
import random
import sys
import time
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import grakel
import numpy as np
import ot
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from tests.bench.common import DATA, cpu_seconds, least, require, table
from tests.graphs import as_grakel
from tests.harness import PACKAGE, PROGRAM
from tests.quality.quality_measurements import wasserstein_embeddings
from tests.reference.graphs import view
from tests.reference.wasserstein import categorical_points

sys.path.insert(0, str(PACKAGE))

import graphkin  # noqa: E402
from graphkin import columns, memo  # noqa: E402
from graphkin.sklearn import GraphKernel  # noqa: E402


@functools.cache
def graphs_of(name):
    with graphkin.serve(progress=False) as client:
        return client.corpus("set").convert(require(DATA / f"tu/{name}.zip"))["graphs"]


# Each of these gives some graphs in a form that a kernel takes.


def labeled(graphs):
    return list(map(as_grakel, graphs))


def edge_labeled(graphs):
    return [
        [*as_grakel(g), {arc: label for u, v, label in g["edges"] for arc in ((u, v), (v, u))}]
        for g in graphs
    ]


def measured(graphs):
    return [[as_grakel(g)[0], dict(enumerate(g["node_attributes"]))] for g in graphs]


def one_hot(graphs):
    alphabet = sorted({label for graph in graphs for label in graph["nodes"]})
    rows = (np.equal.outer(graph["nodes"], alphabet).astype(float) for graph in graphs)
    return measured([g | {"node_attributes": each} for g, each in zip(graphs, rows, strict=True)])


def written(graphs):
    """Labels and measurements together, which GraKeL's lists cannot hold."""
    return [
        {key: graph[key] for key in ("nodes", "node_attributes") if key in graph}
        | {"edges": [edge[:2] for edge in graph["edges"]]}
        for graph in graphs
    ]


def timed(action, *arguments):
    start = time.process_time()
    return action(*arguments), time.process_time() - start


class Grakel(NamedTuple):
    name: str
    options: dict = {}  # noqa: RUF012
    by_pairs: bool = False  # it loops over the pairs in Python

    def accepts(self, graph):
        """All fail on a graph without edges, and GraphHopper on any isolated vertex."""
        ends = {end for edge in graph["edges"] for end in edge[:2]}
        return len(ends) >= (len(graph["nodes"]) if self.name == "GraphHopper" else 1)

    def seconds(self, sample):
        """For all the graphs, and for each pair."""
        kernel = functools.partial(getattr(grakel, self.name), normalize=True, **self.options)
        _, whole = timed(kernel().fit_transform, sample)
        by_graphs = timed(kernel().fit, sample)[1] if self.by_pairs else whole
        return by_graphs, max(whole - by_graphs, 0) / (len(sample) * (len(sample) + 1) / 2)


class Pot(NamedTuple):
    metric: str

    @property
    def name(self):
        return f"POT, {self.metric}"

    def accepts(self, graph):
        return True

    def embed(self, graphs, h=3):
        if self.metric == "euclidean":
            return list(wasserstein_embeddings(graphs, h))
        numbers = {}
        return [categorical_points(view(graph, {}), {"h": h}, numbers) for graph in graphs]

    def distance(self, x, y):
        return ot.emd2(ot.unif(len(x)), ot.unif(len(y)), cdist(x, y, self.metric))

    def seconds(self, sample):
        points, by_graphs = timed(self.embed, sample)
        distances, by_pairs = timed(
            list, itertools.starmap(self.distance, itertools.combinations(points, 2))
        )
        return by_graphs, by_pairs / len(distances)


class Contest(NamedTuple):
    kernel: dict
    peer: Grakel | Pot
    samples: dict[str, int]  # for each set, how many graphs the peer gets
    form: Callable = labeled
    peer_form: Callable | None = None  # if it is another


def histogram_contests():
    over_paths = Grakel("WeisfeilerLehman", {"n_iter": 3, "base_graph_kernel": grakel.ShortestPath})
    pyramids = Grakel("PyramidMatch", by_pairs=True)
    propagation = {"name": "propagation", "h": 4}
    return [
        Contest({"name": "edge-histogram"}, Grakel("EdgeHistogram"), {"AIDS": 2000}, edge_labeled),
        Contest({"name": "graphlet"}, Grakel("GraphletSampling"), {"NCI1": 40, "ENZYMES": 12}),
        Contest({"name": "pyramid-match"}, pyramids, {"NCI1": 150, "DD": 120}),
        Contest(propagation, Grakel("Propagation", by_pairs=True), {"NCI1": 200, "DD": 60}),
        Contest(
            propagation,
            Grakel("PropagationAttr", by_pairs=True),
            {"AIDS": 200, "Letter-high": 300},
            measured,
        ),
        Contest({"name": "core"}, Grakel("CoreFramework"), {"NCI1": 1000, "IMDB-BINARY": 60}),
        Contest({"name": "wl", "base": "shortest-path"}, over_paths, {"NCI1": 100, "ENZYMES": 60}),
    ]


def walk_contests():
    def sets(*names):
        return dict.fromkeys(names, 24)

    def hopping(kernel_type):
        return Grakel("GraphHopper", {"kernel_type": kernel_type}, by_pairs=True)

    molecules = ["MUTAG", "PTC_MR", "NCI1"]
    numeric = sets("ENZYMES", "AIDS", "Synthie", "Letter-high")
    walk, labeled_walks = {"name": "random-walk"}, Grakel("RandomWalkLabeled", by_pairs=True)
    hopper = {"name": "graph-hopper", "node_labels": False}
    return [
        Contest(
            walk | {"node_labels": False, "edge_labels": False},
            Grakel("RandomWalk", by_pairs=True),
            sets(*molecules, "ENZYMES", "IMDB-BINARY"),
        ),
        Contest(walk, labeled_walks, sets(*molecules, "ENZYMES")),
        Contest(walk | {"steps": 40}, labeled_walks, sets("MUTAG", "PTC_MR")),
        Contest({"name": "graph-hopper"}, hopping("linear"), sets(*molecules), peer_form=one_hot),
        Contest(hopper | {"vertex_kernel": "linear"}, hopping("linear"), numeric, measured),
        Contest(hopper, hopping("gaussian"), numeric, measured),
        Contest({"name": "wwl"}, Pot("hamming"), sets(*molecules, "IMDB-BINARY"), written),
        Contest({"name": "wwl"}, Pot("euclidean"), numeric, written),
    ]


def peer_seconds(contest, graphs, sample_size):
    """The graphs are shuffled, so the first ones are a sample."""
    sample = list(filter(contest.peer.accepts, graphs))[:sample_size]
    by_graphs, each_pair = contest.peer.seconds((contest.peer_form or contest.form)(sample))
    count = len(graphs)
    return by_graphs * count / len(sample) + each_pair * count * (count - 1) / 2


def our_seconds(kernel, graphs):
    def measure():
        memo.forget()
        private = columns.private_server(instead_of=columns.private_server())
        server = SimpleNamespace(process=private.address)
        start = cpu_seconds(server)
        _, spent = timed(GraphKernel(kernel, progress=False).fit_transform, graphs)
        return spent + cpu_seconds(server) - start

    return least(measure, budget=1.5, most=4)


def rows(contests, most_graphs=math.inf):
    for contest in contests:
        for name, sample_size in contest.samples.items():
            graphs = graphs_of(name)
            graphs = random.Random(0).sample(graphs, min(len(graphs), most_graphs))
            theirs = peer_seconds(contest, graphs, sample_size)
            ours = our_seconds(contest.kernel, contest.form(graphs))
            title = f"`{json.dumps(contest.kernel)}`"
            yield [title, f"{name}, {len(graphs)}", contest.peer.name, theirs, ours, theirs / ours]


def main():
    header = ["kernel", "set, graphs", "peer", "peer s", "graphkin s", "× peer"]
    settings = {"GRAPHKIN_PROGRAM": str(PROGRAM), "GRAPHKIN_THREADS": "1", "GRAPHKIN_URL": ""}
    with (
        mock.patch.dict(os.environ, settings),
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),  # of parts left out, and GraKeL's lowered lambda
    ):
        table("Histograms and frameworks, one thread", header, rows(histogram_contests()))
        table("Walks and transport, one thread", header, rows(walk_contests(), most_graphs=1000))
