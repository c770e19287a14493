"""Where the transformer's training graphs are while a server compares other graphs with them."""

import functools
import itertools
import json
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx

from graphkin import npy, progress
from graphkin.corpus import Corpus
from graphkin.errors import GraphkinError, ServerError, Unreachable, warn
from graphkin.private import PrivateSession
from graphkin.session import RETRIES, Session
from graphkin.wire import Encoded, Json, Kernel, Reading, body, request

T = TypeVar("T")

# What the private server keeps. Past either limit, the least recently used training set goes.
MOST_SETS = 64
MOST_BYTES = 256 << 20


@dataclass
class SentColumns:
    """The graphs travel with each request. So the server stores nothing, a read key is enough, and
    nothing is left there if this process is killed."""

    session: Session
    graphs: Encoded
    reading: Reading
    shows_progress: bool

    def resolve(self, kernel: Kernel) -> Json:
        """The kernel, with its calibration fitted on these graphs and written out."""
        asked = request(self.reading, rows=[], columns=self.graphs, kernel=kernel)
        return dict(self.session.call("POST", "/v1/matrix", *asked)["kernel"])

    def against(self, rows: Encoded, kernel: Kernel) -> npy.Array:
        return self._matrix(kernel, rows=rows, columns=self.graphs)[0]

    def square(self, kernel: Kernel) -> tuple[npy.Array, Json]:
        """The matrix of the graphs themselves, and what `resolve` gives."""
        values, fitted = self._matrix(kernel, triangle=True, graphs=self.graphs)
        return values, self.resolve(kernel) if _names_calibration(fitted) else fitted

    def _matrix(
        self, kernel: Kernel, triangle: bool | None = None, **sides: Encoded
    ) -> tuple[npy.Array, Json]:
        def read(reply: httpx.Response) -> tuple[npy.Array, Json]:
            bar = functools.partial(progress.bar, self.shows_progress, "Computing", " values")
            values = (npy.read_triangle if triangle else npy.read)(reply, bar)
            return values, json.loads(reply.headers["Graphkin-Kernel"])

        return self._ask(read, **sides, kernel=kernel, format="npy", triangle=triangle)

    def _ask(self, read: Callable[[httpx.Response], T], **members: object) -> T:
        return self.session.send("POST", "/v1/matrix", read, *request(self.reading, **members))


@dataclass
class StoredColumns(SentColumns):
    """The graphs are a corpus of their own on the private server, which then keeps their features
    and their calibrations. The corpus remembers how to read further graphs."""

    corpus: str

    def resolve(self, kernel: Kernel) -> Json:
        reply = self.session.call("POST", self._path(), body(rows=[], kernel=kernel))
        return Corpus(self.session, self.corpus).expand(reply["kernel"])

    def against(self, rows: Encoded, kernel: Kernel) -> npy.Array:
        return self._matrix(kernel, rows=rows)[0]

    def square(self, kernel: Kernel) -> tuple[npy.Array, Json]:
        values, fitted = self._matrix(kernel, triangle=True)
        return values, Corpus(self.session, self.corpus).expand(fitted)

    def _ask(self, read: Callable[[httpx.Response], T], **members: object) -> T:
        return self.session.send("POST", self._path(), read, body(**members))

    def _path(self) -> str:
        return f"/v1/corpora/{self.corpus}/matrix"


def _names_calibration(kernel: Mapping[str, Any]) -> bool:
    """A header has no room for a long calibration, and gives its id."""
    bases = (value for key, value in kernel.items() if key != "calibration" and type(value) is dict)
    return isinstance(kernel.get("calibration"), str) or any(map(_names_calibration, bases))


class Server:
    """A server that the user has named, and that others may share."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._kernels: list[Json] = []

    def kernels(self) -> list[Json]:
        self._kernels = self._kernels or self.session.call("GET", "/v1/kernels")["kernels"]
        return self._kernels

    @contextmanager
    def columns(self, graphs: Encoded, reading: Reading, shown: bool) -> Iterator[SentColumns]:
        yield SentColumns(self.session, graphs, reading, shown)


@dataclass
class _TrainingSet:
    corpus: str | None  # None if the server would not store it
    warnings: list[str] = field(default_factory=list)
    users: int = 0


class PrivateServer(Server):
    """The one that all transformers in this process share. It knows a training set by its JSON, so
    clones find what others have stored, and graphs that have changed make a new set."""

    def __init__(self) -> None:
        super().__init__(session := PrivateSession(None, False))
        self.address = session.address
        self._sets: OrderedDict[tuple[Encoded, str], _TrainingSet] = OrderedDict()
        self._names = map(str, itertools.count())
        self._lock = threading.Lock()

    @contextmanager
    def columns(self, graphs: Encoded, reading: Reading, shown: bool) -> Iterator[SentColumns]:
        key = graphs, repr(reading)
        with self._lock:
            if key not in self._sets:
                self._make_room(len(graphs))
                self._sets[key] = self._store(graphs, reading)
            self._sets.move_to_end(key)
            stored = self._sets[key]
            stored.users += 1
        try:
            warn(stored.warnings)
            if stored.corpus:
                yield StoredColumns(self.session, graphs, reading, shown, stored.corpus)
            else:
                yield SentColumns(self.session, graphs, reading, shown)
        finally:
            with self._lock:
                stored.users -= 1

    def _store(self, graphs: Encoded, reading: Reading) -> _TrainingSet:
        """A corpus cannot hold one id twice, and needs room on disk. Graphs that it refuses are
        sent with each request instead, whose reply then tells of any fault in the graphs."""
        corpus = Corpus(self.session, next(self._names))
        try:
            # An upload computes the default kernel's features, and these cost next to nothing.
            corpus.configure({"name": "wl", "h": 0})
            path = f"/v1/corpora/{corpus.name}/graphs"
            reply = self.session.send("POST", path, _read_quietly, graphs, reading, False)
        except BaseException as error:
            with suppress(GraphkinError):
                corpus.delete()
            if isinstance(error, ServerError):
                return _TrainingSet(None)
            raise
        return _TrainingSet(corpus.name, list(filter(_is_about_reading, reply["warnings"])))

    def _make_room(self, size: int) -> None:
        size += sum(len(graphs) for graphs, _ in self._sets)
        for key, stored in list(self._sets.items()):
            if len(self._sets) < MOST_SETS and size <= MOST_BYTES:
                return
            if not stored.users:
                del self._sets[key]
                size -= len(key[0])
                if stored.corpus:
                    Corpus(self.session, stored.corpus).delete()


def _read_quietly(reply: httpx.Response) -> Any:
    return json.loads(reply.read())


def _is_about_reading(warning: str) -> bool:
    """An upload's other warnings are about the corpus's default kernel, which nobody uses."""
    return not warning.startswith("The kernel ") and "the default kernel" not in warning


_private: PrivateServer | None = None
_private_lock = threading.Lock()


def on_server(url: str | None, api_key: str | None, work: Callable[[Server], T]) -> T:
    """Does the work on the server at `url` or GRAPHKIN_URL, or else on the private one. That holds
    only copies, so if it ends, the work starts over on another."""
    if url or os.environ.get("GRAPHKIN_URL"):
        with closing(Session(url, api_key, None, RETRIES, False)) as session:
            return work(Server(session))
    server = private_server()
    try:
        return work(server)
    except Unreachable:
        return work(private_server(instead_of=server))


def private_server(instead_of: PrivateServer | None = None) -> PrivateServer:
    global _private
    with _private_lock:
        if not _private or _private is instead_of or not _private.address.is_running():
            _private = PrivateServer()
        return _private


def _forget_private_server() -> None:
    """A fork starts its own, since it may outlive its parent."""
    global _private, _private_lock
    _private, _private_lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_private_server)
