"""The files that the server leaves to NetworkX and RDKit, each of which reads one in a call."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from graphkin.errors import InputError, needs_extra
from graphkin.graphs import as_graph
from graphkin.wire import Json


def _through_networkx(text: str, parse: Callable[[Any], Iterable[Any]]) -> list[Json]:
    with needs_extra("networkx"):
        import networkx

        try:
            return [as_graph(graph) for graph in parse(networkx)] if text.strip() else []
        except (networkx.NetworkXException, ValueError, IndexError) as error:
            raise InputError(f"NetworkX cannot read this: {error}") from None


def gml(text: str) -> list[Json]:
    """Nodes go by their ids, since labels may repeat."""
    return _through_networkx(text, lambda networkx: [networkx.parse_gml(text, label=None)])


def graph6(text: str) -> list[Json]:
    return _through_networkx(
        text, lambda networkx: map(networkx.from_graph6_bytes, text.encode().split())
    )


def dot(text: str) -> list[Json]:
    def parse(networkx: Any) -> Iterable[Any]:
        import pydot

        if not (graphs := pydot.graph_from_dot_data(text)):
            raise ValueError("it is not DOT.")
        if any(graph.get_subgraph_list() for graph in graphs):
            raise ValueError("it would lose the subgraphs. Move their nodes and edges out.")
        return map(_with_dot_values, map(networkx.nx_pydot.from_pydot, graphs))

    return _through_networkx(text, parse)


def _with_dot_values(graph: Any) -> Any:
    """pydot gives each value as it is written, and leaves the defaults among the graph's."""
    nodes, edges = graph.nodes.values(), (has for *_, has in graph.edges(data=True))
    for kind, elements in (("node", nodes), ("edge", edges)):
        defaults = graph.graph.pop(kind, {})
        for has in elements:
            has.update({name: _dot_value(name, text) for name, text in (defaults | has).items()})
    return graph


def _dot_value(name: str, written: object) -> object:
    text = str(written).removeprefix('"').removesuffix('"').replace('\\"', '"')
    return float(text) if name != "label" and re.fullmatch(r"-?\d*\.?\d+", text) else text


def _read_molecule(block: str, reader: str) -> Any:
    with needs_extra("rdkit"):
        from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        mol = getattr(Chem, reader)(block, removeHs=False)
    if mol is None:
        raise InputError("RDKit cannot read this molecule.")
    return mol


def _from_mol2(block: str) -> Json:
    """RDKit charges each atom that lacks hydrogens, which is wrong for a file that lists none."""
    mol = _read_molecule(block, "MolFromMol2Block")
    for atom in mol.GetAtoms() if mol.GetNumAtoms() == mol.GetNumHeavyAtoms() else ():
        if all(other.GetFormalCharge() <= 0 for other in atom.GetNeighbors()):
            atom.SetFormalCharge(max(atom.GetFormalCharge(), 0))
        atom.SetNumRadicalElectrons(0)
        atom.SetNoImplicit(False)
        atom.UpdatePropertyCache(strict=False)
    return as_graph(mol)


def mol2(text: str) -> list[Json]:
    """A molecule's name is the line after its mark."""
    mark = "@<TRIPOS>MOLECULE"
    return [
        _from_mol2(mark + block + "\n") | {"id": block.split("\n", 2)[1].strip("* \t") or None}
        for block in text.split(mark)[1:]
    ]


def pdb(text: str) -> list[Json]:
    return [as_graph(_read_molecule(text, "MolFromPDBBlock"))]


BY_FORMAT = {"gml": gml, "dot": dot, "graph6": graph6, "mol2": mol2, "pdb": pdb}
