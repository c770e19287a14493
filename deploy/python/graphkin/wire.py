"""The shapes that travel, and how Python's values become JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypedDict
from urllib.parse import quote

from graphkin.errors import InputError

Json: TypeAlias = dict[str, Any]
Kernel: TypeAlias = str | Mapping[str, Any] | None
Filter: TypeAlias = Mapping[str, Any] | None
Output: TypeAlias = Literal["value", "distance"]
Task: TypeAlias = Literal["classification", "regression"] | None


class Reading(TypedDict, total=False):
    """How the server is to read graphs that are written out."""

    node_label: str | None
    edge_label: str | None
    node_attributes: str | None
    edge_weight: str | None
    direction: Literal["keep", "ignore", "refuse"] | None


class FileReading(Reading, total=False):
    """How the server is to read a file."""

    format: str | None
    smiles_column: str | None
    id_column: str | None
    class_column: str | None


class Comparison(Reading, total=False):
    kernel: Kernel
    explain: bool
    time_limit: float | None


class Matrix(Reading, total=False):
    kernel: Kernel
    output: Output
    time_limit: float | None


class CorpusMatrix(Matrix, total=False):
    filter: Filter


class Pairs(TypedDict, total=False):
    kernel: Kernel
    k: int | None
    min_value: float | None
    max_distance: float | None
    filter: Filter
    time_limit: float | None


class Search(Pairs, Reading, total=False):
    offset: int | None
    include_self: bool


class Encoded(bytes):
    """JSON that is written already, for graphs that are sent more than once."""


def plain(value: Any) -> Any:
    """The value in JSON's types. NaN, NA and NaT are how pandas says that there is none."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict | Mapping):  # a dict is told more quickly
        return {str(key): plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(member) for member in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


_encoder = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False, default=plain
)


def encode(value: object) -> Encoded:
    try:
        return value if isinstance(value, Encoded) else Encoded(_encoder.encode(value), "ascii")
    except (TypeError, ValueError) as error:
        raise InputError(f"This cannot be sent as JSON: {error}.") from error


def body(**members: object) -> bytes:
    """A JSON object of the members that are not None."""
    given = (b'"%s":%s' % (k.encode(), encode(v)) for k, v in members.items() if v is not None)
    return b"{%s}" % b",".join(given)


def request(options: Mapping[str, object], **members: object) -> tuple[bytes, Json]:
    """A body and a query string. How to read graphs goes in the latter."""
    query = {key: options.get(key) for key in Reading.__annotations__}
    return body(**members, **{k: v for k, v in options.items() if k not in query}), query


def segment(name: str | int) -> str:
    """One segment of a path. Dots are escaped too, or "." and ".." would be resolved away."""
    if name == "":
        raise InputError("A name or an id cannot be empty.")
    return quote(str(name), safe="").replace(".", "%2E")
