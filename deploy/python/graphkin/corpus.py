"""Stored graphs, and what can be asked of them."""

import itertools
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from graphkin.errors import IncompleteSearch, InputError
from graphkin.graphs import (
    GraphLike,
    Graphs,
    Reference,
    References,
    as_graph,
    as_reference,
    each,
    listed,
)
from graphkin.jobs import Job, run_long, start_job
from graphkin.npy import Array
from graphkin.session import Session, read_text
from graphkin.wire import (
    Comparison,
    CorpusMatrix,
    FileReading,
    Filter,
    Json,
    Kernel,
    Pairs,
    Reading,
    Search,
    Task,
    body,
    encode,
    plain,
    request,
    segment,
)

SPOOL_BYTES = 16 << 20  # an upload past this waits on disk
QUERIES_A_REQUEST = 256
_CHEAPEST_KERNEL = {"name": "wl", "h": 0}

Hit = TypedDict(
    "Hit",
    {
        "id": str,
        "value": float,
        "distance": float,
        "class": str | None,
        "meta": Json,
        "query": NotRequired[int],
    },
)


class Corpus:
    """Where a stored graph can be meant, a string is its id. Pass a SMILES there as
    `graphkin.smiles(text)`. `kernel` defaults to the corpus's own."""

    def __init__(self, session: Session, name: str) -> None:
        self.name = name
        self._session = session
        self._path = f"/v1/corpora/{segment(name)}"

    def __repr__(self) -> str:
        return f"Corpus({self.name!r})"

    def __iter__(self) -> Iterator[Json]:
        return self.graphs()

    def graphs(self, filter: Filter = None) -> Iterator[Json]:
        """Those that pass, in corpus order."""
        query = {"limit": 1000, "cursor": "", "filter": _filter_text(filter)}
        while query["cursor"] is not None:
            page = self._session.call("GET", f"{self._path}/graphs", query=query)
            yield from page["graphs"]
            query["cursor"] = page["next_cursor"]

    def configure(self, kernel: Kernel = None) -> Json:
        """Creates the corpus if need be, and sets its default kernel."""
        return self._session.call("PUT", self._path, body(kernel=kernel))

    def info(self) -> Json:
        """Its counts, labels, classes, default kernel, `revision` and `digest`."""
        return self._session.call("GET", self._path)

    def delete(self) -> None:
        self._session.call("DELETE", self._path, repeatable=False)

    def add(
        self,
        graphs: Graphs,
        *,
        ids: Iterable[str | int] | None = None,
        classes: Iterable[object] | None = None,
        meta: Iterable[Mapping[str, Any]] | None = None,
        on_error: Literal["fail", "skip"] = "fail",
        **reading: Unpack[Reading],
    ) -> Json:
        """Stores graphs, all or none. A string is a SMILES, and a generator is never held whole.

        Each graph is given an id before it leaves, so that sending it again replaces it.
        """
        described = each(graphs)
        for key, values in (("id", ids), ("class", classes), ("meta", meta)):
            if values is not None:
                described = _with_member(described, key, values)
        batch = secrets.token_hex(6)
        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as spool:
            with self._session.bar("Reading", " graphs") as report:
                for index, graph in enumerate(described):
                    if not _has_id(graph):
                        graph["id"] = f"{batch}-{index}"
                    spool.write(encode(graph) + b"\n")
                    report(index + 1)
            content = spool if spool.tell() else b"[]"
            query = {**reading, "on_error": on_error}
            return self._session.call("POST", f"{self._path}/graphs", content, query)

    def upload(
        self,
        path: str | os.PathLike[str],
        *,
        on_error: Literal["fail", "skip"] = "fail",
        **reading: Unpack[FileReading],
    ) -> Json:
        """Streams a file in one of the server's formats, gzipped or not."""
        query = {**reading, "on_error": on_error}
        with open(path, "rb") as file:
            return self._session.call("POST", f"{self._path}/graphs", file, query, repeatable=False)

    def convert(
        self,
        path: str | os.PathLike[str],
        *,
        on_error: Literal["fail", "skip"] = "fail",
        **reading: Unpack[FileReading],
    ) -> Json:
        """The `graphs` and `warnings` that `upload` would make of a file. Nothing is stored."""
        query = {**reading, "on_error": on_error}
        with open(path, "rb") as file:
            return self._session.call("POST", f"{self._path}/convert", file, query)

    def put(self, id: str | int, graph: GraphLike, **reading: Unpack[Reading]) -> Json:
        return self._session.call("PUT", self._graph(id), encode(as_graph(graph)), reading)

    def get(self, id: str | int) -> Json:
        return self._session.call("GET", self._graph(id))

    def remove(self, id: str | int) -> Json:
        return self._session.call("DELETE", self._graph(id), repeatable=False)

    def patch(self, id: str | int, changes: Mapping[str, Any]) -> Json:
        """Merges `class` and `meta` into one graph, and returns it. None removes what it names."""
        return self._session.call("PATCH", self._graph(id), encode(changes))

    def update(
        self,
        changes: Mapping[str, Any],
        *,
        ids: Iterable[str | int] | None = None,
        filter: Filter = None,
    ) -> Json:
        """Does `patch` to the graphs with these ids, or to those that pass: to all or none."""
        asked = encode({**changes, **_chosen(ids, filter)})
        return self._session.call("POST", f"{self._path}/graphs/update", asked, repeatable=False)

    def remove_many(self, ids: Iterable[str | int] | None = None, *, filter: Filter = None) -> Json:
        """Deletes the graphs with these ids, or those that pass: all or none."""
        asked = encode(_chosen(ids, filter))
        return self._session.call("POST", f"{self._path}/graphs/delete", asked, repeatable=False)

    def export(self, destination: str | os.PathLike[str], filter: Filter = None) -> None:
        """Saves JSON Lines that `upload` takes back."""
        query = {"filter": _filter_text(filter)}
        self._session.download(f"{self._path}/export", destination, query)

    def save_table(
        self,
        destination: str | os.PathLike[str],
        filter: Filter = None,
        fields: Iterable[str] | None = None,
    ) -> None:
        """Saves CSV: the ids, and `fields` such as "meta.smiles" or else the class and all meta."""
        columns = fields if fields is None or isinstance(fields, str) else ",".join(fields)
        query = {"format": "csv", "filter": _filter_text(filter), "fields": columns}
        self._session.download(f"{self._path}/graphs", destination, query)

    def ids(self, filter: Filter = None) -> list[str]:
        """In corpus order, which is also that of a matrix's rows and columns."""
        return list(
            self._post("matrix", rows=[], filter=filter, kernel=_CHEAPEST_KERNEL)["columns"]
        )

    def resolve(self, kernel: Kernel = None) -> Json:
        """The kernel with this corpus's calibration written in. Passed as `kernel`, it gives the
        same numbers for good, on any server."""
        return self.expand(self._post("matrix", rows=[], columns=[], kernel=kernel)["kernel"])

    def calibrate(self, kernel: Kernel = None) -> Json:
        """Fits the calibration afresh, and returns the kernel with it written in."""
        return self.expand(self._post("calibrate", kernel=kernel)["kernel"])

    def expand(self, kernel: Mapping[str, Any]) -> Json:
        """A reply's kernel with its calibration written out, so that it works on any server.
        Replies name a long calibration by its id, which only this corpus knows."""
        whole = dict(kernel)
        for key, value in kernel.items():
            if key == "calibration" and isinstance(value, str):
                path = f"{self._path}/calibrations/{segment(value)}"
                whole[key] = self._session.call("GET", path)
            elif key != "calibration" and isinstance(value, Mapping):
                whole[key] = self.expand(value)
        return whole

    def compare(self, a: Reference, b: Reference, **options: Unpack[Comparison]) -> Json:
        """Their `value` and `distance`, and with `explain` the `levels` behind those."""
        return self._post("compare", options, a=as_reference(a), b=as_reference(b))

    def row(
        self, query: Reference, columns: References | None = None, **options: Unpack[CorpusMatrix]
    ) -> Array:
        """One graph against the columns, which default to the corpus."""
        asked = _table_request(options, query=as_reference(query), columns=columns)
        return self._session.send("POST", f"{self._path}/row", self._session.read_array, *asked)

    def matrix(
        self,
        rows: References | None = None,
        columns: References | None = None,
        **options: Unpack[CorpusMatrix],
    ) -> Array:
        """A side that is left out is the corpus, or what passes the filter."""
        asked = _table_request(options, rows, columns)
        return self._session.send("POST", f"{self._path}/matrix", self._session.read_array, *asked)

    def start_matrix(
        self,
        rows: References | None = None,
        columns: References | None = None,
        **options: Unpack[CorpusMatrix],
    ) -> Job:
        asked = _table_request(options, rows, columns)
        return start_job(self._session, "POST", f"{self._path}/matrix", *asked)

    def search(self, query: Reference, **options: Unpack[Search]) -> list[Hit]:
        """The `k` most alike, 10 by default, or all within `max_distance`. A search by id leaves
        that graph out. Raises IncompleteSearch if `time_limit` passes."""
        return _hits(self._post("search", options, query=as_reference(query)))

    def search_many(self, queries: References, **options: Unpack[Search]) -> list[list[Hit]]:
        found: list[list[Hit]] = []
        with self._session.bar("Searching", " queries") as report:
            for batch in _batches(queries):
                found += map(_hits, self._post("search", options, queries=batch)["results"])
                report(len(found))
        return found

    def screen(self, queries: References, **options: Unpack[Search]) -> list[Hit]:
        """One ranking, by each graph's best value with any of the queries. A hit's `query` is the
        position of the one that gave it. Queries by id are left out."""
        asked = listed(queries, as_reference)
        return _hits(self._post("search", options, queries=asked, combine="max"))

    def search_table(
        self,
        queries: References,
        *,
        combine: Literal["max"] | None = None,
        fields: Iterable[str] | None = None,
        **options: Unpack[Search],
    ) -> str:
        """`search_many` as CSV or, with `combine`, `screen`. `fields` is as in `save_table`."""
        asked = listed(queries, as_reference)
        return self._table("search", options, fields, queries=asked, combine=combine)

    def pairs(self, **options: Unpack[Pairs]) -> list[Json]:
        """All pairs within `min_value` and `max_distance`, or each graph's `k` nearest."""
        asked = body(**options)
        return list(run_long(self._session, "POST", f"{self._path}/pairs", asked)["pairs"])

    def pairs_table(self, *, fields: Iterable[str] | None = None, **options: Unpack[Pairs]) -> str:
        """`pairs` as CSV, with the `fields` of both graphs, or else their class and all meta."""
        return self._table("pairs", options, fields)

    def start_pairs(self, **options: object) -> Job:
        return start_job(self._session, "POST", f"{self._path}/pairs", body(**options), {})

    def clusters(
        self,
        min_value: float,
        *,
        kernel: Kernel = None,
        filter: Filter = None,
        time_limit: float | None = None,
    ) -> list[list[str]]:
        """Butina's clusters, as ids. Each starts with its centroid, which the rest are at least
        `min_value` like."""
        asked = body(min_value=min_value, kernel=kernel, filter=filter, time_limit=time_limit)
        reply = run_long(self._session, "POST", f"{self._path}/clusters", asked)
        return [each["members"] for each in reply["clusters"]]

    def start_clusters(self, **options: object) -> Job:
        return start_job(self._session, "POST", f"{self._path}/clusters", body(**options), {})

    def diverse(
        self,
        k: int,
        *,
        unlike: References | None = None,
        kernel: Kernel = None,
        filter: Filter = None,
        time_limit: float | None = None,
    ) -> list[Json]:
        """MaxMin's picks: `k` graphs that are least like each other, and least like `unlike`."""
        taken = listed(unlike, as_reference)
        asked = body(k=k, unlike=taken, kernel=kernel, filter=filter, time_limit=time_limit)
        return list(run_long(self._session, "POST", f"{self._path}/diverse", asked)["picks"])

    def start_diverse(self, *, unlike: References | None = None, **options: object) -> Job:
        asked = request(options, unlike=listed(unlike, as_reference))
        return start_job(self._session, "POST", f"{self._path}/diverse", *asked)

    def features(
        self,
        rows: References | None = None,
        *,
        kernel: Kernel = None,
        filter: Filter = None,
        task: Task = None,
    ) -> str:
        """A histogram kernel's vectors, as LIBSVM's sparse text. `task` says whether classes such
        as 1.2 and 1.7 are names to number, or values to keep."""
        asked = body(rows=listed(rows, as_reference), kernel=kernel, filter=filter, task=task)
        return self._session.send("POST", f"{self._path}/features", read_text, asked)

    def libsvm_matrix(
        self,
        rows: References | None = None,
        columns: References | None = None,
        *,
        task: Task = None,
        **options: Unpack[CorpusMatrix],
    ) -> str:
        """`matrix` as a precomputed kernel for `svm-train -t 4`, with `task` as in `features`."""
        asked = _table_request(options, rows, columns, format="libsvm", task=task)
        return self._session.send("POST", f"{self._path}/matrix", read_text, *asked)

    def embedding(self, **options: object) -> Json:
        """Coordinates for drawing the corpus."""
        return self._post("embedding", options)

    def evaluate(self, **options: object) -> Json:
        """Cross-validates an SVM. Takes `kernel`, `grid`, `folds` and the route's other keys."""
        return run_long(self._session, "POST", f"{self._path}/evaluate", body(**options))

    def start_evaluation(self, **options: object) -> Job:
        return start_job(self._session, "POST", f"{self._path}/evaluate", body(**options), {})

    def model(self, name: str) -> "Model":
        """A handle. The model itself comes to be when it is trained."""
        return Model(self._session, f"{self._path}/models/{segment(name)}")

    def models(self) -> list[Json]:
        return list(self._session.call("GET", f"{self._path}/models")["models"])

    def _graph(self, id: str | int) -> str:
        return f"{self._path}/graphs/{segment(id)}"

    def _table(
        self,
        route: str,
        options: Mapping[str, object],
        fields: Iterable[str] | None,
        **members: object,
    ) -> str:
        asked = request(options, **members, format="csv", fields=_field_list(fields))
        return self._session.send("POST", f"{self._path}/{route}", read_text, *asked)

    def _post(
        self, route: str, options: Mapping[str, object] | None = None, **members: object
    ) -> Json:
        return self._session.call(
            "POST", f"{self._path}/{route}", *request(options or {}, **members)
        )


class Model:
    """A classifier that the server trains on a corpus's classes, and keeps."""

    def __init__(self, session: Session, path: str) -> None:
        self._session = session
        self._path = path

    def train(self, **options: object) -> Json:
        """Takes what `Corpus.evaluate` takes."""
        return run_long(self._session, "PUT", self._path, body(**options))

    def start_training(self, **options: object) -> Job:
        return start_job(self._session, "PUT", self._path, body(**options), {})

    def info(self) -> Json:
        return self._session.call("GET", self._path)

    def delete(self) -> None:
        self._session.call("DELETE", self._path, repeatable=False)

    def predict(
        self, queries: References, *, neighbours: int | None = None, **reading: Unpack[Reading]
    ) -> list[Json]:
        """Each query's `class` and `probabilities`, or a regression's `value`, with its nearest
        training graphs and whether it is `outside_domain`."""
        found: list[Json] = []
        path = f"{self._path}/predict"
        with self._session.bar("Predicting", " graphs") as report:
            for batch in _batches(queries):
                asked = body(queries=batch, neighbours=neighbours)
                found += self._session.call("POST", path, asked, reading)["predictions"]
                report(len(found))
        return found

    def predict_corpus(self, filter: Filter = None, *, neighbours: int | None = None) -> list[Json]:
        """`predict` for each of the corpus's graphs that passes the filter."""
        asked = body(filter=filter, neighbours=neighbours)
        return list(run_long(self._session, "POST", f"{self._path}/predict", asked)["predictions"])

    def predict_csv(self, filter: Filter = None, *, fields: Iterable[str] | None = None) -> str:
        """The same as a table, whose last columns are the graphs' `fields`."""
        asked = body(filter=filter, format="csv", fields=_field_list(fields))
        return self._session.send("POST", f"{self._path}/predict", read_text, asked, {})


def _filter_text(filter: Filter) -> str | None:
    return None if filter is None else encode(filter).decode()


def _field_list(fields: Iterable[str] | None) -> list[str] | None:
    if isinstance(fields, str):
        return fields.split(",")
    return None if fields is None else list(fields)


def _chosen(ids: Iterable[str | int] | None, filter: Filter) -> Json:
    if isinstance(ids, str | bytes):  # each of its characters would be taken for an id
        raise InputError("Give a list of ids, even for one.")
    return {"ids": None if ids is None else list(ids), "filter": filter}


def _hits(result: Json) -> list[Hit]:
    if not result.get("complete", True):
        raise IncompleteSearch(result["hits"], result["complete_to"])
    return list(result["hits"])


def _table_request(
    options: CorpusMatrix,
    rows: References | None = None,
    columns: References | None = None,
    format: str = "npy",
    **members: object,
) -> tuple[bytes, Json]:
    sides = {"rows": listed(rows, as_reference), "columns": listed(columns, as_reference)}
    return request(options, **sides, format=format, **members)


def _batches(queries: References) -> Iterator[list[object]]:
    references = each(queries, as_reference)
    while batch := list(itertools.islice(references, QUERIES_A_REQUEST)):
        yield batch


def _with_member(graphs: Iterator[Json], key: str, values: Iterable[object]) -> Iterator[Json]:
    missing: Any = object()
    for graph, value in itertools.zip_longest(graphs, values, fillvalue=missing):
        if graph is missing or value is missing:
            raise InputError(f"Give exactly one {key} for each graph.")
        given = plain(value)
        if key == "meta":
            given = (graph.get(key) or {}) | (given or {})
        yield graph | {key: str(given).lower() if isinstance(given, bool) else given}


def _has_id(graph: Json) -> bool:
    """Other tools' formats keep it among the graph's attributes."""
    holders = [graph, *map(graph.get, ("graph", "metadata", "attributes", "data"))]
    return any(isinstance(held, dict) and held.get("id") is not None for held in holders)
