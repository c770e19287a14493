"""What can go wrong. Every error survives pickle, since joblib and Dask send them home."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class GraphkinError(Exception):
    """The base of this package's errors."""


class InputError(GraphkinError, ValueError):
    """A graph or a file cannot be read. Nothing was stored."""


class Unreachable(GraphkinError, ConnectionError):
    """No whole reply came."""


class ServerError(GraphkinError):
    """The server refused, and `problem` is what it said."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.pointer: str | None = problem.get("pointer")
        self.line: int | None = problem.get("line")

    def __str__(self) -> str:
        place = f", at {self.pointer}" if self.pointer else ""
        place += f", line {self.line}" if self.line else ""
        return f"{self.detail} ({self.status} {self.code}{place})"


class IncompleteSearch(GraphkinError):
    """A search ran out of time. Its `hits` are true, but there may be others beyond the distance
    `complete_to`, which is None if even 0 is not settled."""

    def __init__(self, hits: list[Any], complete_to: float | None) -> None:
        super().__init__(hits, complete_to)
        self.hits, self.complete_to = hits, complete_to

    def __str__(self) -> str:
        reach = "any distance" if self.complete_to is None else f"beyond {self.complete_to:g}"
        return f"Time ran out before the search had settled {reach}. Raise time_limit."


class GraphkinWarning(UserWarning):
    """The server did as asked, but skipped, guessed at or ignored something."""


def warn(messages: Iterable[str]) -> None:
    """Each warning points at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, GraphkinWarning, stacklevel=level)


class MoleculeError(ServerError, InputError):
    """The server could not read a SMILES or a molfile."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"{error}. It comes with this package's extra: graphkin[{extra}]."
        raise ModuleNotFoundError(remedy, name=error.name) from error
