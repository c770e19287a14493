"""Turns the graphs of other libraries into ones that the server reads.

Which attributes are labels, weights or measurements, and what becomes of direction, is for the
server to decide. So attributes and direction are passed on as they are.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Number, Real
from typing import Any, TypeAlias

import numpy as np

from graphkin.errors import InputError
from graphkin.wire import Encoded, Json, encode, plain

# Whatever `as_graph` takes. The libraries that define these types are all optional.
GraphLike: TypeAlias = Any
# A stored graph's id, or a GraphLike. A string here is always an id.
Reference: TypeAlias = Any
Graphs: TypeAlias = Iterable[GraphLike]
References: TypeAlias = Iterable[Reference]

_Arcs: TypeAlias = dict[tuple[Any, Any], Any]  # the weight of each ordered pair
_Links: TypeAlias = dict[tuple[int, int], tuple[Any, Any]]  # by position, with weight and label


def smiles(text: str) -> Json:
    """A SMILES as a graph, for places where a string would be an id."""
    return {"smiles": text}


def as_graph(source: GraphLike) -> Json:
    """What is sent for a SMILES, an RDKit molecule, a NetworkX graph, an adjacency matrix, GraKeL's
    `[edges, labels, edge labels]`, or a dictionary in one of the server's formats."""
    if isinstance(source, str):
        return smiles(source)
    if _is_matrix(source):  # first, since SciPy's dok_array is also a Mapping
        return _from_parts(source)
    if isinstance(source, Mapping):
        return dict(source)
    if is_a(source, "networkx", "Graph"):
        return _from_networkx(source)
    if is_a(source, "rdkit.Chem", "Mol"):
        return _from_rdkit(source)
    if is_a(source, "grakel", "Graph"):
        return _from_parts(*grakel_parts(source))
    if isinstance(source, list | tuple | np.ndarray) and 1 <= len(source) <= 3:
        return _from_parts(*source)
    raise InputError(
        "Expected a SMILES, an RDKit molecule, a NetworkX graph, an adjacency matrix, "
        f"[edges, labels] or a dictionary, but found {source!r:.100}."
    )


def as_reference(source: Reference) -> object:
    return plain(source) if isinstance(source, str | Number) else as_graph(source)


def each(sources: Iterable[Any], convert: Callable[[Any], Any] = as_graph) -> Iterator[Any]:
    """Converts many, and says which one is at fault."""
    for index, source in enumerate(_members(sources)):
        try:
            yield convert(source)
        except InputError as error:
            raise InputError(f"Graph {index}: {error}") from None


def listed(
    sources: Iterable[Any] | None, convert: Callable[[Any], Any] = as_graph
) -> Encoded | None:
    if sources is None or isinstance(sources, Encoded):
        return sources
    # One at a time, since a list of them all would keep the garbage collector busy.
    return joined(each(sources, lambda source: encode(convert(source))))


def joined(texts: Iterable[bytes]) -> Encoded:
    return Encoded(b"[%s]" % b",".join(texts))


def _members(sources: Any) -> Iterable[Any]:
    """Strings, graphs and tables can be iterated over too, but that would not give graphs."""
    is_one = isinstance(sources, str | Mapping) or not isinstance(sources, Iterable)
    if is_one or is_a(sources, "networkx", "Graph"):
        return [sources]
    shape: tuple[int, ...] = getattr(sources, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        return list(np.asarray(sources)[:, 0])
    if len(shape) == 2 and (hasattr(sources, "columns") or _is_matrix(sources)):
        raise InputError(
            f"Expected a list of graphs, but found a table of shape {shape}. Pass one column of "
            "it or, if it is an adjacency matrix, put it in a list."
        )
    members: Iterable[Any] = sources
    return members


def is_a(value: object, module: str, name: str) -> bool:
    """A library that has not been imported has made no objects."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def grakel_parts(graph: Any) -> tuple[Any, Any, Any]:
    labels, edge_labels = (graph.get_labels(of, "dictionary", True) for of in ("vertex", "edge"))
    return graph.get_edge_dictionary(), labels, edge_labels


def _from_rdkit(mol: Any) -> Json:
    """Atoms must keep their order, which explanations refer to. A molfile always keeps it, but a
    SMILES is much quicker to write and to read."""
    chem = sys.modules["rdkit.Chem"]
    mol = chem.Mol(mol)  # writing it sets properties
    try:
        text = chem.MolToSmiles(mol, canonical=False)
        if not text:
            return {"nodes": []}
        order = re.findall(r"\d+", mol.GetProp("_smilesAtomOutputOrder"))
        if list(map(int, order)) == list(range(mol.GetNumAtoms())):
            return smiles(text)
        return {"molfile": chem.MolToMolBlock(mol)}
    except (ValueError, RuntimeError) as error:
        raise InputError(f"RDKit refuses the molecule: {' '.join(str(error).split())}.") from None


def _from_networkx(graph: Any) -> Json:
    metadata = plain(graph.graph)
    # NetworkX keeps GraphML's defaults here, and does not apply them.
    node_default, edge_default = metadata.pop("node_default", {}), metadata.pop("edge_default", {})
    nodes = graph.nodes(data=True)
    names = {node: plain(node) for node in graph}
    return {
        "directed": graph.is_directed(),
        "graph": metadata,
        "nodes": [{"id": names[v], "attributes": node_default | plain(has)} for v, has in nodes],
        "links": [
            {"source": names[u], "target": names[v], "attributes": edge_default | plain(has)}
            for u, v, has in graph.edges(data=True)
        ],
    }


def _is_matrix(value: Any) -> bool:
    """As in GraKeL, a list of lists is a matrix, and a list of tuples is edges."""
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(row, list) and row and all(isinstance(cell, Real) for cell in row)
            for row in value
        )
    return getattr(value, "ndim", 0) == 2 and getattr(value, "dtype", None) != np.dtype(object)


def _from_parts(structure: Any, labels: Any = None, edge_labels: Any = None) -> Json:
    if not isinstance(labels, Mapping | None):
        if not isinstance(labels, Iterable):
            raise InputError(f"Expected a dictionary or a list of labels, not {labels!r:.100}.")
        labels = dict(enumerate(labels))
    if _is_matrix(structure):
        vertices, arcs = _read_matrix(structure)
        if labels and labels.keys() != set(vertices):
            raise InputError(
                f"The matrix has {len(vertices)} rows, so it needs one label for each of 0 to "
                f"{len(vertices) - 1}. Edges are tuples: a list of lists is read as a matrix."
            )
    else:
        arcs = _read_edges(structure)
        ends = (end for arc in arcs for end in arc)
        sources = (key for key in structure if isinstance(structure, Mapping) and key not in arcs)
        vertices = list(labels or dict.fromkeys([*sources, *ends]))
    nodes = [_label(labels[v]) if labels else "" for v in vertices]
    links = _by_position(arcs, {v: i for i, v in enumerate(vertices)}, edge_labels or {})
    if _are_floats(nodes) or _are_floats(label for _, label in links.values()):
        return _as_columns(nodes, links)
    return _as_native(nodes, links)


def _are_floats(labels: Iterable[object]) -> bool:
    """Whether all are numbers or tuples of them, and some number is a float."""
    found = False
    for label in labels:
        if not isinstance(label, int | float | tuple):
            return False
        found = found or float in map(type, label if isinstance(label, tuple) else [label])
    return found


def _as_columns(nodes: list[object], links: _Links) -> Json:
    """GraKeL keeps measurements where it keeps labels, as PyTorch Geometric does. In that format,
    the server tells the two apart."""
    graph: Json = {"x": nodes, "edge_index": [[u for u, _ in links], [v for _, v in links]]}
    if any(label is not None for _, label in links.values()):
        graph["edge_attr"] = [label for _, label in links.values()]
    if any(weight != 1 for weight, _ in links.values()):
        graph["edge_weight"] = [weight for weight, _ in links.values()]
    return graph


def _as_native(nodes: list[object], links: _Links) -> Json:
    """The graph is undirected if every arc has an equal opposite, and then each edge goes once."""
    directed = any(links.get((v, u)) != link for (u, v), link in links.items())
    pairs = sorted(links if directed else (pair for pair in links if pair[0] <= pair[1]))
    edges = [pair if links[pair][1] is None else (*pair, links[pair][1]) for pair in pairs]
    graph: Json = {"nodes": nodes, "edges": edges}
    if directed:
        graph["directed"] = True
    if any(weight != 1 for weight, _ in links.values()):
        graph["edge_weights"] = [links[pair][0] for pair in pairs]
    return graph


def _read_matrix(matrix: Any) -> tuple[list[Any], _Arcs]:
    is_sparse = hasattr(matrix, "tocsr")
    try:
        matrix = matrix.tocsr() if is_sparse else np.asarray(matrix, float)
    except ValueError as error:
        raise InputError(f"An adjacency matrix is a square of numbers: {error}.") from None
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"An adjacency matrix is square, and this one is {matrix.shape}. "
            "If these are edges, give them as a list of tuples."
        )
    rows, columns = matrix.nonzero()
    weights = np.ravel(matrix[rows, columns]) if len(rows) else rows
    if not np.isfinite(weights).all():
        raise InputError("The adjacency matrix holds NaN or infinity. Write 0 for no edge.")
    pairs = zip(rows.tolist(), columns.tolist(), strict=True)
    return list(range(matrix.shape[0])), dict(zip(pairs, weights.tolist(), strict=True))


def _read_edges(edges: Any) -> _Arcs:
    """GraKeL's five ways to list them."""
    arcs: _Arcs = {}
    try:
        if not isinstance(edges, Mapping):
            for edge in edges:
                if not isinstance(edge, tuple | list) or len(edge) not in (2, 3):
                    raise TypeError(f"{edge!r:.100} is not an edge")
                pair = edge[0], edge[1]
                arcs[pair] = arcs.get(pair, 0) + edge[2] if len(edge) == 3 else 1
            return arcs
        for key, value in edges.items():
            if type(value) is dict:  # first, since asking an abstract class takes longer
                for v, weight in value.items():
                    arcs[key, v] = weight
            elif isinstance(value, int | float | Real):
                u, v = key
                arcs[u, v] = value
            else:
                arcs |= {(key, v): value[v] if isinstance(value, Mapping) else 1 for v in value}
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected [edges or adjacency matrix, labels], but {error}.") from None
    return arcs


def _by_position(arcs: _Arcs, position: Mapping[Any, int], labels: Mapping[Any, Any]) -> _Links:
    """A label that is given for only one direction of an edge serves for both."""
    links: _Links = {}
    for (u, v), weight in arcs.items():
        label = labels.get((u, v), labels.get((v, u))) if labels else None
        try:
            links[position[u], position[v]] = weight, None if label is None else _label(label)
        except KeyError as missing:
            raise InputError(f"An edge ends at {missing}, which has no label.") from None
    return links


def _label(value: Any) -> object:
    """The server's own format takes a string, a number or a list of numbers."""
    if type(value) in (str, int):
        return value
    numbers = value.tolist() if type(value) is np.ndarray else value
    is_vector = type(numbers) in (list, tuple) and numbers and set(map(type, numbers)) == {float}
    if is_vector and math.isfinite(sum(numbers)):  # spares measurements the walk below
        return tuple(numbers)
    value = plain(value)
    if isinstance(value, list) and value and all(type(part) in (int, float) for part in value):
        return tuple(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, sort_keys=True)
    return "" if value is None else value
