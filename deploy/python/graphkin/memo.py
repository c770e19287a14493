"""Remembers the JSON of graphs, so that a grid search converts each of them once.

A graph may change between calls, so it is known by a digest of its contents and not by its
identity. Pickling walks those contents in C, which is quicker than converting them in Python.
"""

import hashlib
import pickle
from types import BuiltinFunctionType, FunctionType, SimpleNamespace
from typing import Any

from graphkin.graphs import GraphLike, as_graph, is_a
from graphkin.wire import encode

MOST_BYTES = 128 << 20
ENTRY_BYTES = 200  # a digest, two objects' headers and a slot in the table

# Their pickles hold all that a conversion reads. Another object may be sent as its `str`, which
# can differ where its pickle does not.
_LIBRARIES = ("numpy", "scipy.sparse", "grakel", "rdkit")

_known: dict[bytes, bytes] = {}
_known_bytes = 0


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Is called for all but Python's own numbers, texts and containers."""
        is_code = isinstance(value, type | FunctionType | BuiltinFunctionType)
        if is_code or type(value).__module__.startswith(_LIBRARIES):
            return NotImplemented
        raise pickle.PicklingError


def encoded(source: GraphLike) -> bytes:
    """The JSON of `as_graph(source)`."""
    key = None if isinstance(source, str | dict) else _digest(source)  # those need no conversion
    if not key:
        return encode(as_graph(source))
    return _known.get(key) or _keep(key, encode(as_graph(source)))


def forget() -> None:
    global _known_bytes
    _known.clear()
    _known_bytes = 0


def _keep(key: bytes, text: bytes) -> bytes:
    """Threads may race here, which at worst miscounts an entry."""
    global _known_bytes
    if _known_bytes + len(text) > MOST_BYTES:
        forget()
    _known[key] = text
    _known_bytes += len(text) + ENTRY_BYTES
    return text


def _digest(source: GraphLike) -> bytes | None:
    digest = hashlib.sha256()
    pickler = _Pickler(SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # or the bytes would depend on which equal parts are one object
    try:
        # A NetworkX graph's own pickle would include whichever views of it have been asked for.
        if is_a(source, "networkx", "Graph"):
            pickler.dump((type(source), source.graph, source._node, source._adj))
        else:
            pickler.dump((source,))
    except Exception:  # pickle passes on whatever an object raises
        return None
    return digest.digest()
