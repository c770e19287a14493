"""mdka beside Wasserstein WL (Togninalli et al., 2019), on graphs with measurements or weights.

The peer is that paper's continuous form, written plainly on POT. It gets the folds of our nested
evaluation, and chooses its h, λ and C for each by a cross-validation over the others.
"""

import io
import itertools
import json
import os
import time
from pathlib import Path

import numpy as np
import ot
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from tests.bench.common import DATA, fresh_server, require, table

# Both sides take every Nth graph of these, since the peer would take a quarter of an hour for each.
SETS = {"ENZYMES": 1, "Synthie": 1, "Letter-high": 3, "BZR_MD": 1, "AIDS": 4}

DEPTHS = [1, 2, 3]
WIDTHS = [0.25, 1, 4]  # 1/λ, in median distances
PENALTIES = [1, 10, 100, 1000]
NEAREST = 5


def load(server, name):
    """The corpus's path, and its graphs as the service read them."""
    archive = require(DATA / f"tu/{name}.zip").read_bytes()
    server.post("/v1/corpora/whole/graphs", archive, headers={"content-type": "application/zip"})
    lines = server.send("GET", "/v1/corpora/whole/export").text.splitlines()
    graphs = list(map(json.loads, lines[:: SETS[name]]))
    server.call("DELETE", "/v1/corpora/whole")
    return server.load(name, graphs), graphs


def wasserstein_embeddings(graphs, h):
    """For each graph, its vertices' labels and standardized measurements at levels 0 to h."""
    labels = sorted({label for graph in graphs for label in graph["nodes"]})
    measured = [np.array(g.get("node_attributes") or [[]] * len(g["nodes"])) for g in graphs]
    mean, deviation = np.vstack(measured).mean(axis=0), np.vstack(measured).std(axis=0)
    weight_unit = np.mean([w for graph in graphs for w in graph.get("edge_weights", [1])])
    for graph, values in zip(graphs, measured, strict=True):
        one_hot = np.equal.outer(graph["nodes"], labels)
        levels = [np.hstack([one_hot, (values - mean) / np.where(deviation, deviation, 1)])]
        weights = np.zeros((len(one_hot), len(one_hot)))
        given = graph.get("edge_weights", itertools.repeat(1))
        for (u, v, *_), weight in zip(graph["edges"], given, strict=False):
            weights[u, v] = weights[v, u] = weight / weight_unit
        degrees = np.maximum((weights != 0).sum(axis=1, keepdims=True), 1)
        for _ in range(h):
            levels.append((levels[-1] + weights @ levels[-1] / degrees) / 2)
        yield np.hstack(levels)


def wasserstein_distances(graphs, h):
    """The matrix, and the processor's seconds a pair."""
    points = list(wasserstein_embeddings(graphs, h))
    masses = [np.full(len(each), 1 / len(each)) for each in points]
    distances = np.zeros((len(graphs), len(graphs)))
    pairs = list(itertools.combinations(range(len(graphs)), 2))
    start = time.process_time()
    for i, j in pairs:
        costs = cdist(points[i], points[j])
        distances[i, j] = distances[j, i] = ot.emd2(masses[i], masses[j], costs)
    return distances, (time.process_time() - start) / len(pairs)


def nested_accuracy(matrices, classes, folds):
    """The protocol of docs/learning.md: five groups of folds, each choosing on the other four."""
    groups = folds % 5

    def right(kernel, penalty, training):
        machine = SVC(kernel="precomputed", C=penalty)
        machine.fit(kernel[np.ix_(training, training)], classes[training])
        return (machine.predict(kernel[:, training]) == classes) & ~training

    kernels = [np.exp(-d / (width * np.median(d))) for d in matrices for width in WIDTHS]
    candidates = list(itertools.product(kernels, PENALTIES))
    scores = np.zeros((5, len(candidates)))
    for (number, candidate), (a, b) in itertools.product(
        enumerate(candidates), itertools.combinations(range(5), 2)
    ):
        hits = right(*candidate, (groups != a) & (groups != b))
        scores[a, number] += hits[groups == b].sum()
        scores[b, number] += hits[groups == a].sum()
    chosen = [candidates[best] for best in scores.argmax(axis=1)]
    return sum(right(*chosen[fold % 5], folds != fold).sum() for fold in set(folds)) / len(folds)


def neighbour_agreement(remoteness, classes):
    """The share of each graph's nearest others that have its class."""
    others = remoteness + np.diag(np.full(len(classes), np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, :NEAREST]
    return (classes[nearest] == classes[:, None]).mean()


def processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def our_matrix(server, path, count, kernel):
    """The values, and the processor's seconds a pair."""
    body = {"kernel": kernel, "format": "npy"}
    server.post(f"{path}/calibrate", {"kernel": kernel})
    start, runs = processor_seconds(server), 0
    while (spent := processor_seconds(server) - start) < 1:
        reply = server.send("POST", f"{path}/matrix", body)
        runs += 1
    return np.load(io.BytesIO(reply.content)), spent / runs / (count * (count - 1) / 2)


def compare(server, name):
    path, graphs = load(server, name)
    evaluation = server.post(f"{path}/evaluate", {"kernel": "mdka"})
    classes = np.array([each["class"] for each in evaluation["predictions"]])
    folds = np.array([each["fold"] for each in evaluation["predictions"]])
    values, ours = our_matrix(server, path, len(graphs), "mdka")
    _, ours_deeper = our_matrix(server, path, len(graphs), {"name": "mdka", "h": DEPTHS[-1]})
    matrices, times = zip(*(wasserstein_distances(graphs, h) for h in DEPTHS), strict=True)
    shares = [
        evaluation["accuracy"],
        nested_accuracy(matrices, classes, folds),
        neighbour_agreement(-values, classes),
        neighbour_agreement(matrices[0], classes),
    ]
    percentages = [100 * float(share) for share in shares]
    speeds = [ours * 1e6, times[0] * 1e6, times[0] / ours, times[-1] / ours_deeper]
    return [name, len(graphs), *percentages, *speeds]


def main():
    measures = ["accuracy", f"{NEAREST} nearest", "µs a pair"]
    header = [f"{measure}: {side}" for measure in measures for side in ("mdka", "WWL")]
    with fresh_server("--threads", 1) as server:
        table(
            "mdka and Wasserstein WL. Neighbours and times are at h = 1, our default",
            ["set", "graphs", *header, "× WWL", "× WWL at h = 3"],
            (compare(server, name) for name in SETS),
        )
