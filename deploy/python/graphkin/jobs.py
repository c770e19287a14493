"""Work that goes on in the server while nobody waits for it."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx

from graphkin.errors import GraphkinError, ServerError
from graphkin.session import Session, read_json, read_text
from graphkin.wire import Json, segment

LONGEST_POLL_SECONDS = 0.5


class Job:
    def __init__(self, session: Session, id: str) -> None:
        self.id = id
        self._session = session
        self._path = f"/v1/jobs/{segment(id)}"

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def info(self) -> Json:
        """Its `state` and `progress`."""
        return self._session.call("GET", self._path)

    def result(self) -> Any:
        """Waits for it. A matrix comes as an array, and the rest as the server's reply."""
        pause = 0.01
        with self._session.bar("Working", "%", 100) as report:
            while (info := self.info())["state"] in ("queued", "running"):
                report(100 * info["progress"])
                time.sleep(pause)
                pause = min(1.5 * pause, LONGEST_POLL_SECONDS)
        if info["state"] == "failed":
            raise ServerError(info["error"])
        return self._session.send("GET", f"{self._path}/result", self._read)

    def delete(self) -> Json:
        """Cancels it, or discards its result."""
        return self._session.call("DELETE", self._path, repeatable=False)

    def _read(self, reply: httpx.Response) -> object:
        kind = reply.headers.get("Content-Type", "")
        if kind == "application/x-npy":
            return self._session.read_array(reply)
        return read_text(reply) if kind.startswith("text/") else read_json(reply)


def start_job(
    session: Session, method: str, path: str, body: bytes, query: Mapping[str, Any]
) -> Job:
    reply = session.call(method, path, body, {**query, "async": "true"}, repeatable=False)
    return Job(session, reply["id"])


def run_long(session: Session, method: str, path: str, body: bytes) -> Json:
    """A long request's reply. Only a job tells its progress, so it is one when a bar shows."""
    if not session.shows_progress:
        return session.call(method, path, body)
    job = start_job(session, method, path, body, {})
    try:
        return dict(job.result())
    finally:
        with suppress(GraphkinError):
            job.delete()
