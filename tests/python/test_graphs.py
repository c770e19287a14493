"""Each library's way to write a graph gives the graph that it stands for."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphkin import InputError, ServerError, as_graph, smiles
from rdkit import Chem
from scipy import sparse

# C - N - O, and an S on its own.
WANTED = (["C", "N", "O", "S"], [[0, 1], [1, 2]])
MATRIX = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
BY_ROW = dict(enumerate("CNOS"))
BY_NAME = dict(zip("abcd", "CNOS", strict=True))
ARCS = [("a", "b"), ("b", "a"), ("b", "c"), ("c", "b")]


def labeled(kind=nx.Graph, attribute="label", names="abcd"):
    graph = kind()
    graph.add_nodes_from((v, {attribute: x}) for v, x in zip(names, "CNOS", strict=True))
    graph.add_edges_from([(names[0], names[1]), (names[1], names[2])])
    return graph


def stored(corpus, source, **reading):
    graph = corpus.put("it", source, **reading)
    return graph["nodes"], sorted([*sorted(edge[:2]), *edge[2:]] for edge in graph["edges"])


FORMS = {
    "networkx": labeled(),
    "multigraph": labeled(nx.MultiGraph),
    "tuples as nodes": labeled(names=[(0, 0), (0, 1), np.int64(4), frozenset([1, 2])]),
    "array and list": (np.array(MATRIX), ["C", "N", "O", "S"]),
    "booleans": (np.array(MATRIX, bool), np.array(list("CNOS"))),
    "nested lists": [MATRIX, BY_ROW],
    "sparse matrix": [sparse.csr_matrix(MATRIX), BY_ROW, {}],
    "sparse array": [sparse.coo_array(np.array(MATRIX)), dict(reversed(BY_ROW.items()))],
    "dictionary of keys": [sparse.dok_array(np.array(MATRIX)), BY_ROW],
    "set of arcs": [set(ARCS), BY_NAME],
    "weighted arcs": [[(u, v, 1.0) for u, v in ARCS], BY_NAME],
    "arcs to weights": [dict.fromkeys(ARCS, 1), BY_NAME],
    "neighbours": [{"a": ["b"], "b": ["a", "c"], "c": ["b"]}, BY_NAME],
    "neighbours to weights": [{"a": {"b": 1}, "b": {"a": 1, "c": 1}, "c": {"b": 1}}, BY_NAME],
    "dictionary": {"nodes": np.array(list("CNOS")), "edges": np.array([[0, 1], [1, 2]])},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(corpus, form):
    assert stored(corpus, FORMS[form]) == WANTED


def test_labels_of_any_type_agree_between_forms(corpus):
    labels = [np.int64(6), 6.0, (1, 0), np.array([1.0, 0]), True]
    graph = nx.empty_graph(5)
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    wanted = (["6", "6", "1,0", "1,0", "true"], [])
    assert stored(corpus, graph) == stored(corpus, [set(), labels]) == wanted


def test_edge_labels_loops_and_no_labels(corpus):
    arcs = [*ARCS, ("d", "d")]
    source = [arcs, BY_NAME, {("a", "b"): 1, ("b", "c"): "x", ("c", "b"): "x"}]
    assert stored(corpus, source)[1] == [[0, 1, "1"], [1, 2, "x"], [3, 3]]
    for bare in (np.array(MATRIX), MATRIX, [MATRIX], [{0: [1], 1: [0, 2], 2: [1], 3: []}, {}]):
        assert stored(corpus, bare) == ([""] * 4, WANTED[1])
    assert stored(corpus, sparse.dok_array(np.array(MATRIX))) == ([""] * 4, WANTED[1])


def weighted(kind=nx.Graph):
    graph = labeled(kind)
    nx.set_edge_attributes(graph, {("a", "b"): np.float32(0.5), ("b", "c"): 90}, "weight")
    return graph


WEIGHTS = nx.to_numpy_array(weighted())


@pytest.mark.parametrize(
    "source",
    [
        weighted(),
        [WEIGHTS, BY_ROW],
        [sparse.csr_array(WEIGHTS), BY_ROW],
        [[(u, v, w) for (u, v), w in zip(ARCS, [0.5, 0.5, 90, 90], strict=True)], BY_NAME],
        [ARCS, BY_NAME, {("a", "b"): [0.5], ("b", "c"): [90.0]}],
    ],
)
def test_weights_arrive_once_an_edge(corpus, source):
    graph = corpus.put("it", source)
    assert (graph["edges"], graph["edge_weights"]) == (WANTED[1], [0.5, 90])
    assert "directed" not in graph
    assert "edge_weights" not in corpus.put("it", source, edge_weight="none")


def test_measurements_arrive_from_grakel_and_networkx(corpus):
    rows = np.array([[0.5, 1], [2, 3], [4, 5], [6, 7]])
    graph = nx.from_numpy_array(np.array(MATRIX))
    nx.set_node_attributes(graph, dict(enumerate(rows)), "attributes")
    for source in ([MATRIX, rows], [ARCS, dict(zip("abcd", rows.tolist(), strict=True))], graph):
        found = corpus.put("it", source)
        assert (found["nodes"], found["edges"]) == ([""] * 4, WANTED[1])
        assert found["node_attributes"] == rows.tolist()
    assert stored(corpus, [MATRIX, np.eye(4)])[0][0] == "1,0,0,0"

    graph = labeled()
    nx.set_node_attributes(graph, dict(zip("abcd", [12, 14, 16, 32], strict=True)), "mass")
    found = corpus.put("it", graph, node_attributes="mass")
    assert (found["nodes"], found["node_attributes"]) == (WANTED[0], [[12], [14], [16], [32]])


def test_an_attribute_named_id_can_be_the_label(corpus):
    assert stored(corpus, labeled(attribute="id"), node_label="id") == WANTED


def test_networkx_brings_its_id_class_and_meta(corpus):
    graph = labeled()
    graph.graph |= {"id": "mine", "class": np.int8(1), "name": "x"}
    graph.edges["a", "b"]["source"] = "a paper"
    corpus.add(graph)
    assert [(g["id"], g["class"], g["meta"], len(g["edges"])) for g in corpus] == [
        ("mine", "1", {"name": "x"}, 2)
    ]


def test_the_label_is_never_guessed(corpus):
    graph = labeled(attribute="element")
    with pytest.raises(ServerError, match="element"):
        corpus.add([graph])
    assert stored(corpus, graph, node_label="element") == WANTED
    assert corpus.search(graph)[0]["distance"] == 0


@pytest.mark.parametrize(
    "source", [labeled(nx.DiGraph), [np.triu(MATRIX), BY_ROW], [ARCS[::2], BY_NAME]]
)
def test_direction_is_kept_unless_an_option_says_otherwise(corpus, source):
    graph = corpus.put("it", source)
    assert (graph["directed"], graph["edges"]) == (True, WANTED[1])
    with pytest.raises(ServerError, match="directed_graph"):
        corpus.add([source], direction="refuse")
    assert stored(corpus, source, direction="ignore") == WANTED


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "found None"),
        (np.ones((2, 3)), "square"),
        ([[0, 1], [1]], "square"),
        ([MATRIX, ["C"]], "one label for each"),
        (np.array([[np.nan]]), "NaN"),
        ([ARCS, {"a": 1, "b": 2}], "'c', which has no label"),
        ([(0, 1), (1, 0)], "is not an edge"),
        (["CCO", "CCN"], "is not an edge"),
    ],
)
def test_what_is_no_graph_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)


def test_only_lists_are_taken_apart(client):
    assert client.matrix("CCO").shape == client.matrix(labeled()).shape == (1, 1)
    frame = pd.DataFrame({"CO": ["CCO", "N", "S"], "N": 1})
    assert client.matrix(frame["CO"]).shape == client.matrix(frame[["CO"]]).shape == (3, 3)
    for table in (frame, np.array(MATRIX)):
        with pytest.raises(InputError, match="list of graphs"):
            client.matrix(table)


@pytest.mark.parametrize("text", ["", "CC O", "CCé", "CC\nO", "C1"])
def test_a_bad_smiles_is_an_input_error(client, text):
    with pytest.raises(InputError, match="cannot be read") as raised:
        client.matrix([smiles(text)])
    assert pickle.loads(pickle.dumps(raised.value)).code == "invalid_molecule"


@pytest.mark.parametrize("order", [range(6), [5, 0, 3, 1, 4, 2]])
def test_an_rdkit_molecule_keeps_its_order_and_stereochemistry(corpus, order):
    mol = Chem.RenumberAtoms(Chem.MolFromSmiles("N[C@@H](C)C(=O)[O-]"), list(order))
    graph = corpus.put("it", mol)
    assert graph["nodes"] == [["N", "C", "C", "C", "O", "O-"][i] for i in order]
    assert Chem.CanonSmiles(graph["meta"]["smiles"]) == Chem.MolToSmiles(mol)


@pytest.mark.parametrize(
    "text",
    ["Cn1cnc2c1c(=O)n(C)c(=O)n2C", "c1ccc2[nH]ccc2c1", "[H]/N=C(/C)c1ccccc1", "[Na+].[O-]c1ccccn1"],
)
def test_one_molecule_gives_one_graph(client, text):
    mol = Chem.MolFromSmiles(text)
    full, kekule = Chem.AddHs(mol), Chem.Mol(mol)
    Chem.Kekulize(kekule, clearAromaticFlags=True)
    written = [
        *(text, mol, full, kekule, Chem.MolFromSmiles(text, sanitize=False)),
        Chem.MolToSmiles(Chem.RemoveAllHs(mol)),
        Chem.MolToSmiles(full, kekuleSmiles=True, rootedAtAtom=3),
        Chem.MolFromMolBlock(Chem.MolToMolBlock(full), removeHs=False),
    ]
    kernel = {"name": "mdkv", "edge_labels": True}
    assert not client.matrix(written, kernel=kernel, output="distance").any()
    assert not any(bond.GetIsAromatic() for bond in kekule.GetBonds())


def test_the_options_for_numbers_reach_requests_without_a_corpus(client):
    with pytest.raises(ServerError, match="one number"):
        client.matrix([nx.Graph([(0, 1, {"km": "far"})])], edge_weight="km")
    with pytest.raises(ServerError, match="measurements to be numbers"):
        client.matrix([labeled()], node_attributes="label")
