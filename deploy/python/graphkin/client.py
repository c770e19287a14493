"""A server, and what it does without a corpus."""

import os
from typing import Self, Unpack

from graphkin.corpus import Corpus
from graphkin.graphs import GraphLike, Graphs, as_graph, listed
from graphkin.jobs import Job, start_job
from graphkin.npy import Array
from graphkin.session import RETRIES, Session, read_text
from graphkin.wire import Comparison, Json, Kernel, Matrix, Reading, request


class Client:
    """One graphkin server. Threads may share it.

    `url` and `api_key` default to GRAPHKIN_URL and GRAPHKIN_API_KEY. `timeout` is how many seconds
    the server may stay silent. `progress` defaults to whether a terminal or a notebook is watching.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = RETRIES,
        progress: bool | None = None,
    ) -> None:
        self._session = Session(url, api_key, timeout, retries, progress)

    @classmethod
    def _of(cls, session: Session) -> Self:
        client = cls.__new__(cls)
        client._session = session
        return client

    @property
    def url(self) -> str:
        return self._session.url

    @property
    def api_key(self) -> str | None:
        return self._session.api_key

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def corpus(self, name: str) -> Corpus:
        """A handle. The corpus itself comes to be when graphs are added."""
        return Corpus(self._session, name)

    def corpora(self) -> list[Json]:
        return list(self._session.call("GET", "/v1/corpora")["corpora"])

    def compare(self, a: GraphLike, b: GraphLike, **options: Unpack[Comparison]) -> Json:
        """Their `value` and `distance`, and with `explain` the `levels` behind those."""
        asked = request(options, a=as_graph(a), b=as_graph(b))
        return self._session.call("POST", "/v1/compare", *asked)

    def matrix(
        self, rows: Graphs, columns: Graphs | None = None, **options: Unpack[Matrix]
    ) -> Array:
        """Every row against every column, or against every row. Nothing is stored."""
        asked = _matrix_request(rows, columns, options)
        return self._session.send("POST", "/v1/matrix", self._session.read_array, *asked)

    def start_matrix(
        self, rows: Graphs, columns: Graphs | None = None, **options: Unpack[Matrix]
    ) -> Job:
        return start_job(
            self._session, "POST", "/v1/matrix", *_matrix_request(rows, columns, options)
        )

    def resolve(self, graphs: Graphs, *, kernel: Kernel = None, **reading: Unpack[Reading]) -> Json:
        """The kernel with its calibration fitted on these graphs. Passed as `kernel`, it gives the
        same numbers on any server."""
        asked = request(reading, rows=[], columns=listed(graphs), kernel=kernel)
        return dict(self._session.call("POST", "/v1/matrix", *asked)["kernel"])

    def kernels(self) -> list[Json]:
        """Each kernel's name, parameters and defaults."""
        return list(self._session.call("GET", "/v1/kernels")["kernels"])

    def job(self, id: str) -> Job:
        return Job(self._session, id)

    def jobs(self) -> list[Json]:
        return list(self._session.call("GET", "/v1/jobs")["jobs"])

    def health(self) -> Json:
        return self._session.call("GET", "/healthz")

    def readiness(self) -> Json:
        """As `health`, but raises if the server stays overloaded or is stopping."""
        return self._session.call("GET", "/readyz")

    def metrics(self) -> dict[str, float]:
        """Prometheus's samples, by name and labels."""
        lines = self._session.send("GET", "/metrics", read_text).split("\n")
        samples = (line.rpartition(" ") for line in lines if line and not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    def openapi(self) -> Json:
        return self._session.call("GET", "/openapi.json")

    def backup(self, destination: str | os.PathLike[str]) -> None:
        """Saves a consistent copy of the server's database."""
        self._session.download("/v1/backup", destination)


def _matrix_request(rows: Graphs, columns: Graphs | None, options: Matrix) -> tuple[bytes, Json]:
    sides = {"graphs" if columns is None else "rows": listed(rows), "columns": listed(columns)}
    return request(options, **sides, format="npy")
