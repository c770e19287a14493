"""Which graphs share a fold."""

import random

import numpy as np
import pytest
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

from tests.api.learning import column, learnable

SMILES = """
CC(=O)Oc1ccccc1C(=O)O Cc1ccccc1 CC(=O)c1ccccc1 Oc1ccccc1 Cc1ccncc1 CCO CCCC(=O)O C=CC O=C1CCCCC1
CC1CCCCC1 CC(C)=C1CCCCC1 C=C1CCCCC1 OC1CCCCC1=O c1ccccc1C(=O)c1ccccc1 c1ccccc1C(C)c1ccccc1
c1ccccc1Cc1ccccc1Cl c1ccccc1CCc1ccccc1 c1ccccc1C=Cc1ccccc1 c1ccccc1S(=O)(=O)N1CCCC1
c1ccccc1SN1CCCC1 Cn1ccnc1 c1c[nH]cn1 Cn1cnc2c1c(=O)n(C)c(=O)n2C O=c1[nH]c(=O)c2[nH]cnc2[nH]1
c1ccc2ccccc2c1 Cl.NCc1ccccc1 c1ccccc1.C1CC1 c1ccc(cc1)-c1ccncc1 c1ccc(cc1)-c1cccnc1 C1CC12CCC2
O=[N+]([O-])c1ccccc1
"""
DRUGS = SMILES.split()


def partition(keys):
    return sorted(sorted(np.flatnonzero(np.array(keys) == key)) for key in set(keys))


def shuffled(graph, rng):
    """The same graph, with its vertices and edges in another order."""
    places = rng.sample(range(len(graph["nodes"])), len(graph["nodes"]))
    nodes = [graph["nodes"][places.index(i)] for i in range(len(places))]
    edges = [[places[b], places[a], *rest] for a, b, *rest in reversed(graph["edges"])]
    return graph | {"id": graph["id"] + "-copy", "nodes": nodes, "edges": edges}


QUICK = {"kernel": {"name": "wl", "h": 1}, "grid": {"C": 1}}


def test_molecules_are_split_by_rdkits_scaffolds(server):
    scaffolds = [MurckoScaffoldSmiles(each) for each in DRUGS]
    corpus = server.load("drugs", [{"smiles": s, "class": i % 2} for i, s in enumerate(DRUGS)])
    reply = server.post(f"{corpus}/evaluate", QUICK | {"folds": len(set(scaffolds))})
    assert (reply["split"], reply["group_count"]) == ("scaffold", len(set(scaffolds)))
    assert partition(list(column(reply, "fold"))) == partition(scaffolds)

    reply = server.post(f"{corpus}/evaluate", QUICK | {"folds": len(DRUGS)})
    assert reply["split"] == "identical"
    assert any("too few scaffolds" in each for each in reply["warnings"])


def test_a_class_within_one_scaffold_is_warned_of(server):
    graphs = [{"smiles": each, "class": "ring" if "1" in each else "chain"} for each in DRUGS]
    reply = server.post(server.load("chains", graphs) + "/evaluate", QUICK | {"folds": 3})
    assert [each for each in reply["warnings"] if '"chain" are in one fold' in each]


def test_identical_graphs_stay_together_in_any_order_of_vertices(server):
    graphs = [g | {"nodes": [label.lower() for label in g["nodes"]]} for g in learnable(30)]
    corpus = server.load("copies", graphs + [shuffled(g, random.Random(0)) for g in graphs])
    for folds in (4, 60):
        reply = server.post(f"{corpus}/evaluate", QUICK | {"folds": folds})
        assert (reply["split"], reply["folds"]) == ("identical", min(folds, reply["group_count"]))
        assert list(column(reply, "fold")[:30]) == list(column(reply, "fold")[30:])


@pytest.mark.parametrize("part", ["node_attributes", "edge_weights"])
def test_graphs_that_differ_only_in_numbers_are_not_identical(server, part):
    edge = {"nodes": ["a", "a"], "edges": [[0, 1]]}
    numbers = [[[i], [0]] if part == "node_attributes" else [i + 1] for i in range(6)]
    graphs = [edge | {"class": i % 2, part: each} for i, each in enumerate(numbers * 2)]
    reply = server.post(server.load(part, graphs) + "/evaluate", QUICK | {"folds": 2})
    assert reply["group_count"] == 6


def test_a_field_groups_graphs_and_the_folds_stay_even(server):
    graphs = learnable(120)
    for i, graph in enumerate(graphs[4:]):
        graph["meta"]["lab"] = {"name": f"lab {i % 29}"}
    body = QUICK | {"groups": "meta.lab.name", "folds": 3}
    reply = server.post(server.load("labs", graphs) + "/evaluate", body)
    assert (reply["split"], reply["groups"], reply["group_count"]) == ("field", "meta.lab.name", 33)
    folds, actual = column(reply, "fold"), column(reply, "class")
    assert np.ptp(folds[4:].reshape(4, 29), axis=0).max() == 0
    assert all(np.ptp(np.bincount(folds[actual == each])) <= 4 for each in "ab")
    assert any("without" in each and each.endswith(": 4.") for each in reply["warnings"])


@pytest.mark.parametrize("count, inner", [(2, 4), (3, 2), (6, 4)])
def test_folds_may_be_listed(server, count, inner):
    graphs = learnable(62)
    del graphs[0]["class"]
    corpus = server.load("listed", graphs)
    lists = [[f"m{i}" for i in range(fold, 60, count)] for fold in range(count)]
    reply = server.post(f"{corpus}/evaluate", QUICK | {"folds": lists})
    assert (reply["split"], reply["folds"], reply["inner_folds"]) == ("listed", count, inner)
    assert list(column(reply, "fold")) == [i % count for i in range(1, 60)]
    assert any(each.endswith("no fold lists them: 2.") for each in reply["warnings"])
    assert any("divide groups" in each for each in reply["warnings"])
    problem = server.problem(404, "POST", f"{corpus}/evaluate", {"folds": [["m1"], ["absent"]]})
    assert problem["pointer"] == "/folds/1/0"
