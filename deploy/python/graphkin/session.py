"""The only code that knows HTTP: keys, retries, errors, and bodies in both directions."""

import itertools
import json
import math
import os
import random
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import IO, Any, TypeVar

import httpx

from graphkin import npy, progress
from graphkin.errors import InputError, MoleculeError, ServerError, Unreachable, warn
from graphkin.wire import Json

T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8080"
RETRIES = 6
PIECE_BYTES = 1 << 20
CONNECT_SECONDS = 10
LONGEST_PAUSE_SECONDS = 30
CUT_SHORT = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)


class Session:
    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        timeout: float | None,
        retries: int,
        shows_progress: bool | None,
    ) -> None:
        url = url or os.environ.get("GRAPHKIN_URL") or DEFAULT_URL
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.retries = retries
        self.shows_progress = progress.is_watched() if shows_progress is None else shows_progress
        self.api_key, self.timeout = api_key or os.environ.get("GRAPHKIN_API_KEY"), timeout
        self.connect()

    def connect(self) -> None:
        self._http, self._connected_in = _connect(self.url, self.api_key, self.timeout), os.getpid()

    def connection(self) -> httpx.Client:
        """A forked process makes its own, or it and its parent would read each other's replies."""
        if self._connected_in != os.getpid():
            self.connect()
        return self._http

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: str,
        read: Callable[[httpx.Response], T],
        body: bytes | IO[bytes] | None = None,
        query: Mapping[str, Any] | None = None,
        repeatable: bool = True,
    ) -> T:
        """A 503 did nothing, so it is always tried again. A request that was cut short may have
        been carried out, so it is tried again only if twice is the same as once."""
        given = {key: value for key, value in (query or {}).items() if value is not None}
        for attempt in itertools.count():
            pause = 0.1 * 2.0 ** min(attempt, 10)
            content = body if body is None or isinstance(body, bytes) else self._pieces(body)
            http = self.connection()
            request = http.build_request(
                method, self.url + path, content=content, params=given or None
            )
            try:
                with closing(http.send(request, stream=True)) as reply:
                    if reply.is_success:
                        warn(json.loads(reply.headers.get("Graphkin-Warnings", "[]")))
                        return read(reply)
                    if reply.status_code != 503 or attempt >= self.retries:
                        raise _refusal(reply)
                    asked = reply.headers.get("Retry-After", "")
                    pause = max(pause, int(asked) if asked.isdecimal() else 0)
            except httpx.RequestError as error:
                if not (repeatable and isinstance(error, CUT_SHORT)) or attempt >= self.retries:
                    raise self.unreachable(error, repeatable) from error
            time.sleep(min(pause, LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.25))
        raise AssertionError

    def call(
        self,
        method: str,
        path: str,
        body: bytes | IO[bytes] | None = None,
        query: Mapping[str, Any] | None = None,
        repeatable: bool = True,
    ) -> Json:
        return self.send(method, path, read_json, body, query, repeatable)

    def download(
        self, path: str, destination: str | os.PathLike[str], query: Mapping[str, Any] | None = None
    ) -> None:
        """The file appears whole or not at all."""
        partial = f"{os.fspath(destination)}.{os.getpid()}.partial"

        def save(reply: httpx.Response) -> None:
            with open(partial, "wb") as file, self.bar("Downloading", "B") as report:
                for piece in reply.iter_bytes():
                    file.write(piece)
                    report(file.tell())

        try:
            self.send("GET", path, save, query=query)
            os.replace(partial, destination)
        finally:
            if os.path.exists(partial):
                os.remove(partial)

    def read_array(self, reply: httpx.Response) -> npy.Array:
        return npy.read(reply, lambda size: self.bar("Computing", " values", size))

    def bar(self, title: str, unit: str, total: float | None = None) -> progress.Bar:
        return progress.bar(self.shows_progress, title, unit, total)

    def _pieces(self, file: IO[bytes]) -> Iterator[bytes]:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        with self.bar("Uploading", "B", size) as report:
            while piece := file.read(PIECE_BYTES):
                yield piece
                report(file.tell())

    def unreachable(self, error: httpx.RequestError, repeatable: bool) -> Unreachable:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            remedy = "Check the URL, and that `graphkin serve` is running there."
        elif repeatable:
            remedy = "See the server's log."
        else:
            remedy = "The request may have been carried out, so look before you repeat it."
        where = httpx.URL(self.url).copy_with(userinfo=b"")
        return Unreachable(f"No reply from {where}: {error!r}. {remedy}")


def read_json(reply: httpx.Response) -> Json:
    reply.read()
    try:
        body = dict(reply.json())
    except (TypeError, ValueError):
        raise _refusal(reply) from None
    warn(body.get("warnings", ()))
    return body


def read_text(reply: httpx.Response) -> str:
    return reply.read().decode()


def _connect(url: str, api_key: str | None, timeout: float | None) -> httpx.Client:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"The server's URL should be like {DEFAULT_URL}. {error}.") from None
    if api_key and not api_key.strip().isprintable():
        raise InputError("The API key holds a line break or another control character.")
    # Loading the trusted certificates takes longer than most requests, and plain HTTP needs none.
    verify = address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A transport of our own ignores the environment's proxy, whose localhost is not ours.
    is_local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", address.host)
    return httpx.Client(
        headers={b"Authorization": f"Bearer {api_key.strip()}".encode()} if api_key else {},
        timeout=httpx.Timeout(timeout, connect=min(CONNECT_SECONDS, timeout or math.inf)),
        verify=verify,
        transport=httpx.HTTPTransport(verify=verify) if is_local else None,
    )


def _refusal(reply: httpx.Response) -> ServerError:
    reply.read()
    if reply.headers.get("Content-Type") == "application/problem+json":
        problem = {"status": reply.status_code, "code": "", "detail": ""} | reply.json()
        if problem["code"] == "graph_not_found" and reply.request.method == "POST":
            problem["detail"] += " If that is a molecule, pass graphkin.smiles(...) instead."
    else:
        detail = f"The reply is not graphkin's, so check the URL and any proxy: {reply.text:.200}"
        problem = {"status": reply.status_code, "code": "foreign_reply", "detail": detail}
    return (MoleculeError if problem["code"] == "invalid_molecule" else ServerError)(problem)
