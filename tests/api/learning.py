"""What the tests of learning share."""

import random

import numpy as np

from tests.graphs import molecules


def learnable(count, classes=2, seed=0, **options):
    """Molecules whose class and meta.score follow, noisily, from their atoms."""
    rng, graphs = random.Random(seed), molecules(count, seed, **options)
    for graph in graphs:
        score = len(graph["nodes"]) + 3 * graph["nodes"].count("N") + rng.gauss(0, 2)
        graph["meta"]["score"] = round(1000 + 50 * score, 3)
    for rank, graph in enumerate(sorted(graphs, key=lambda graph: graph["meta"]["score"])):
        graph["class"] = "abcde"[rank * classes // count]
    return graphs


def matrix(server, corpus, kernel, **body):
    return np.array(server.post(f"{corpus}/matrix", {"kernel": kernel, **body})["values"])


def column(reply, key):
    return np.array([entry[key] for entry in reply["predictions"]])


def probabilities(reply):
    """A row for each prediction, and a column for each class."""
    return np.array([list(each.values()) for each in column(reply, "probabilities")])
