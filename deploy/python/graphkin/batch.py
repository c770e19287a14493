"""A list of graphs as the transformer sends it, with only what kernels see.

The commonest graphs are written by graph_json.c, which is quicker than telling whether they have
changed since the last call. The others are converted in Python, and remembered.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphkin import memo
from graphkin.graphs import GraphLike, Graphs, each, grakel_parts, is_a, joined
from graphkin.wire import Encoded, Reading

try:
    from graphkin import _graph_json
except ImportError:  # the client was installed alone, with nothing compiled
    _graph_json = None  # type: ignore[assignment]

# The options' keywords, and the members that node-link JSON has of its own.
_RESERVED = ("none", "degree", "id", "source", "target", "attributes")


def encode_batch(sources: Graphs, reading: Reading) -> tuple[Encoded, int]:
    """The JSON of the graphs, and their number."""
    shorten = _shortener(reading) if _graph_json else lambda source: None
    texts = list(each(sources, lambda source: shorten(source) or memo.encoded(source)))
    return joined(texts), len(texts)


def _shortener(reading: Reading) -> Callable[[GraphLike], bytes | None]:
    """A short form has no names of attributes. So a NetworkX graph gets one only where the server
    would have nothing to choose and nothing to warn of."""
    names = reading.get("node_label") or None, reading.get("edge_label") or None
    takes_networkx = not (reading.get("node_attributes") or reading.get("edge_weight")) and all(
        name.isidentifier() and name not in _RESERVED for name in names if name
    )
    # The server checks that some graph has what the options name, so one goes in full.
    must_show_names = any(names)

    def shorten(source: GraphLike) -> bytes | None:
        nonlocal must_show_names
        if type(source) in (list, tuple) and 2 <= len(source) <= 3:
            return _from_parts(*source)
        if is_a(source, "grakel", "Graph"):
            return _from_parts(*grakel_parts(source))
        if not (takes_networkx and is_a(source, "networkx", "Graph") and _is_simple(source)):
            return None
        text = _graph_json.from_networkx(source._node, source._adj, *names)
        if text and must_show_names:
            must_show_names, text = False, None
        return text

    return shorten


def _from_parts(structure: Any, labels: Any, edge_labels: Any = None) -> bytes | None:
    if type(labels) is not dict:
        return None
    if type(next(iter(labels.values()), None)) is np.ndarray:
        labels = {v: row.tolist() if type(row) is np.ndarray else row for v, row in labels.items()}
    if type(structure) is np.ndarray and structure.dtype.kind in "biuf":
        if structure.shape != (len(labels),) * 2 or list(labels) != list(range(len(labels))):
            return None
        ends = structure.nonzero()
        if not (structure[ends] == 1).all():
            return None
        structure = list(zip(ends[0].tolist(), ends[1].tolist(), strict=True))
    return _graph_json.from_parts(structure, labels, edge_labels)


def _is_simple(graph: Any) -> bool:
    has_defaults = graph.graph.get("node_default") or graph.graph.get("edge_default")
    return not (graph.is_directed() or graph.is_multigraph() or has_defaults)
