"""A client together with a server of its own."""

import os
import threading
import weakref
from typing import Any

import httpx

from graphkin import program
from graphkin.client import Client
from graphkin.errors import Unreachable
from graphkin.session import RETRIES, Session


def serve(db: str | os.PathLike[str] | None = None, *, progress: bool | None = None) -> Client:
    """Starts a private server on a free loopback port, with a random key, and returns its client.

    `db` is the database file, created if missing. Without one, the corpora are temporary. The
    server stops when the client is closed or dropped, or when Python ends in any way.
    """
    return Client._of(PrivateSession(None if db is None else os.path.realpath(db), progress))


class PrivateSession(Session):
    """Talks to one server and to no other. A copy in another process, by pickle or by fork, uses
    the same server. If that has ended, the session starts another on the same database."""

    def __init__(
        self, db: str | None, shows_progress: bool | None, address: program.Address | None = None
    ) -> None:
        self._db, self._closed, self._lock = db, False, threading.Lock()
        self._release: weakref.finalize[Any, Any] | None = None
        self.address = address or self._start()
        super().__init__(self.address.url, self.address.api_key, None, RETRIES, shows_progress)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrivateSession, (self._db, self.shows_progress, self.address)

    def connect(self) -> None:
        super().connect()
        weakref.finalize(self, _close_if_ours, self._http, os.getpid())

    def connection(self) -> httpx.Client:
        if self._closed:
            raise Unreachable("This client is closed. Call graphkin.serve() for another.")
        if not self.address.is_running():
            if not self._db:
                raise Unreachable("The private server has ended, and its corpora were temporary.")
            self._restart()
        return super().connection()

    def close(self) -> None:
        self._closed = True
        super().close()
        if self._release:
            self._release()

    def unreachable(self, error: httpx.RequestError, repeatable: bool) -> Unreachable:
        return Unreachable(
            f"No reply from the private server: {error!r}. The system may have ended it for lack "
            "of memory. To see a log, run `graphkin serve` and give its URL."
        )

    def _start(self) -> program.Address:
        if self._release:
            self._release()
        child = program.acquire(self._db)
        self._release = weakref.finalize(self, program.release, child)
        return child.address

    def _restart(self) -> None:
        with self._lock:
            if not self.address.is_running():
                address = self._start()
                self.url, self.api_key = address.url, address.api_key
                self.connect()
                self.address = address  # last, since other threads go ahead once it is running


def _close_if_ours(http: httpx.Client, pid: int) -> None:
    """Closing takes a lock, which in a fork may be held by a thread that is not there."""
    if pid == os.getpid():
        http.close()
