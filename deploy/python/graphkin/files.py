"""Takes files and folders to the server, and does what needs their names or their neighbours."""

import gzip
import io
import re
import shutil
import tempfile
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal, TypeAlias
from xml.etree import ElementTree

from graphkin import converters
from graphkin.corpus import Corpus
from graphkin.errors import GraphkinError, GraphkinWarning, InputError, ServerError
from graphkin.wire import FileReading, Json, Reading

OnError: TypeAlias = Literal["fail", "skip"]

_SUFFIXES = {
    "smi": ".smi .smiles .ism .can .cxsmiles",
    "csv": ".csv .tsv .tab .txt",
    "sdf": ".sdf .sd .mol",
    "xml": ".graphml .graphmlz .gexf .gxl .xml",
    "edges": ".edges .edgelist",
    "gml": ".gml",
    "dot": ".dot .gv",
    "graph6": ".g6 .graph6",
    "mol2": ".mol2",
    "pdb": ".pdb .ent",
    "cxl": ".cxl",
    "server": ".json .jsonl .ndjson .cyjs .zip",
}
_FORMAT_OF_SUFFIX = {suffix: name for name, all in _SUFFIXES.items() for suffix in all.split()}
FORMATS = (*_SUFFIXES, "json", "graphml", "gexf", "gxl", "gspan", "arcs")

_MOLECULES = ("smi", "csv", "sdf")
_WITH_IDS = ("server", "json")  # their ids are their author's, so a repeat is meant to replace
_DATASET_FILES = re.compile(r".*_A(_sparse)?\.txt|num-node-list\.csv(\.gz)?", re.IGNORECASE)
_OPTIONS = re.compile(rf"\??\b({'|'.join(FileReading.__annotations__)}|on_error)=")


@dataclass
class Importer:
    """Reads the files of one command. Notes on each go to `tell`."""

    corpus: Corpus
    tell: Callable[[str], object]
    reading: Reading
    on_error: OnError | None = None
    format: str | None = None
    encoding: str | None = None
    smiles_column: str | None = None
    id_column: str | None = None
    class_column: str | None = None

    _taken: Counter[str] = field(default_factory=Counter)  # each id, and its highest "#n"
    _said: set[str] = field(default_factory=set)
    _unreadable: int = 0

    def store(self, path: Path) -> tuple[int, int, int]:
        """Stores a file or a folder in one upload. Gives the counts of graphs that were inserted,
        replaced and unreadable."""
        self._unreadable = 0
        self._said.clear()
        format = self._format_of(path)
        if _is_dataset(path):
            with _naming(path), _zipped(path) as archive:
                reply = self._send(self.corpus.upload, path, archive, "server")
        elif path.is_file() and (format in _WITH_IDS or (format in _MOLECULES and not self._taken)):
            with _naming(path), self._as_unicode(path) as file:
                reply = self._send(self.corpus.upload, path, file, format)
        else:
            graphs = list(self._with_new_ids(path, self.read(path)))
            with _naming(path, has_lines=False):
                reply = self.corpus.add(graphs, **self.reading)
            self._report(path, reply)
        if self._unreadable and not reply["ids"]:
            raise InputError(f"{path}: No graph could be read.")
        self._taken |= Counter(reply["ids"])
        return reply["inserted"], reply["replaced"], self._unreadable

    def read(self, path: Path) -> list[Json]:
        """The graphs of a file or a folder. One that has no id goes by its file's name."""
        graphs = self._read_folder(path) if path.is_dir() else self._read_member(path)
        if not graphs:
            raise InputError(f"{path}: No graph could be read.")
        return graphs

    def _read_member(self, path: Path) -> list[Json]:
        if (format := self._format_of(path)) == "cxl":
            return self._read_collection(path)
        with _naming(path):
            return self._read_file(path, format)

    def _read_file(self, path: Path, format: str) -> list[Json]:
        if format in converters.BY_FORMAT:
            with self._text(path) as text:
                graphs = converters.BY_FORMAT[format](text.read())
        else:
            with self._as_unicode(path) as file:
                graphs = self._send(self.corpus.convert, path, file, format)["graphs"]
        stem = Path(path.name.removesuffix(".gz")).stem
        for number, graph in enumerate(graphs, 1):
            if not graph.get("id"):
                graph["id"] = stem if len(graphs) == 1 else f"{stem}/{number}"
        return graphs

    def _read_folder(self, folder: Path) -> list[Json]:
        """Where there are GXL collections, they say which of the GXL files count."""
        paths = _files_in(folder)
        chosen = [path for path in paths if _suffix(path) == ".cxl"]
        chosen = chosen or [
            path for path in paths if self.format or _suffix(path) in _FORMAT_OF_SUFFIX
        ]
        graphs = [graph for path in chosen for graph in self._read_member(path)]
        has_collections = any(_suffix(path) == ".cxl" for path in chosen)
        ids = {graph["id"] for graph in graphs} if has_collections else set()
        if left := sorted(path.name for path in {*paths} - {*chosen} if path.stem not in ids):
            self.tell(f"{folder}: left out {len(left)} of its files, such as {left[0]}")
        return graphs

    def _read_collection(self, path: Path) -> list[Json]:
        """IAM's lists of <print file="1.gxl" class="a"/>."""
        try:
            entries = ElementTree.parse(path).iterfind(".//*[@file]")
        except (ElementTree.ParseError, LookupError) as error:
            raise InputError(f"{path}: This is not well-formed XML: {error}.") from None
        graphs = []
        for entry in entries:
            member = path.parent / entry.attrib["file"]
            if not member.resolve().is_relative_to(path.parent.resolve()):
                raise InputError(f"{path}: {member} is outside the collection's folder.")
            given = {"class": entry.get("class")} if "class" in entry.attrib else {}
            with _naming(member):
                for graph in self._read_file(member, "gxl"):
                    meta = graph.get("meta", {}) | {"collection": path.stem}
                    graphs.append(graph | given | {"meta": meta})
        return graphs

    def _format_of(self, path: Path) -> str:
        return self.format or _FORMAT_OF_SUFFIX.get(_suffix(path), "server")

    def _send(self, route: Callable[..., Json], path: Path, file: Path, format: str) -> Json:
        """A name such as .csv or .txt fits several formats, so then the content decides."""
        is_sure = format not in ("xml", "server") and (self.format or format != "csv")
        reply = route(
            file,
            on_error=self.on_error or ("skip" if format in _MOLECULES else "fail"),
            format=format if is_sure else None,
            smiles_column=self.smiles_column,
            id_column=self.id_column,
            class_column=self.class_column,
            **self.reading,
        )
        if format in _MOLECULES and self.reading.get("node_label") not in (None, "none", "degree"):
            self.tell(f"{path}: warning: atoms are labeled by element, whatever --node-label names")
        self._report(path, reply)
        return reply

    def _report(self, path: Path, reply: Json) -> None:
        """A warning that many files of a folder draw is given for the first."""
        self._unreadable += reply.get("skipped", 0)
        for problem in reply.get("errors", ()):
            where = f"line {problem['line']}: " if problem.get("line") else ""
            self.tell(f"{path}: {where}cannot be read: {_as_flags(problem['detail'])}")
        for warning in reply["warnings"]:
            if (kind := re.sub(r"\d+", "", warning)) not in self._said:
                self._said.add(kind)
                self.tell(f"{path}: warning: {_as_flags(warning)}")

    def _with_new_ids(self, path: Path, graphs: Iterable[Json]) -> Iterator[Json]:
        """The server keeps ids apart within a file. This does so from file to file."""
        for graph in graphs:
            first = id = graph["id"]
            while self._taken[id]:
                self._taken[first] += 1
                id = f"{first}#{self._taken[first]}"
            self._taken[id] = 1
            if id != first:
                self.tell(f"{path}: the id {first!r} came earlier, so this one is {id!r}")
            yield graph | {"id": id}

    @contextmanager
    def _text(self, path: Path) -> Iterator[IO[str]]:
        with path.open("rb") as file:
            unpacked = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
            try:
                yield io.TextIOWrapper(unpacked, self.encoding or "utf-8-sig")
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"The gzip data is damaged or cut short: {error}.") from None
            except UnicodeDecodeError as error:
                raise InputError(f"This is not {error.encoding} text. Give --encoding.") from None

    @contextmanager
    def _as_unicode(self, path: Path) -> Iterator[Path]:
        """The copy is UTF-16, whose byte order mark overrules what an XML declaration says."""
        if not self.encoding:
            yield path
            return
        with tempfile.NamedTemporaryFile("w", encoding="utf-16") as copy:
            with self._text(path) as text:
                shutil.copyfileobj(text, copy)
            copy.flush()
            yield Path(copy.name)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _files_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if "/." not in f"/{path.relative_to(folder).as_posix()}")


def _is_dataset(path: Path) -> bool:
    """Whether it is an unpacked TUDataset or OGB dataset."""
    return path.is_dir() and any(_DATASET_FILES.fullmatch(each.name) for each in _files_in(path))


@contextmanager
def _zipped(folder: Path) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile() as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for path in _files_in(folder):
                if _suffix(path) in (".txt", ".csv"):
                    archive.write(path, path.relative_to(folder))
        file.flush()
        yield Path(file.name)


@contextmanager
def _naming(path: Path, has_lines: bool = True) -> Iterator[None]:
    """An error on the way names the file. Warnings do too, so they are not also issued."""
    try:
        with warnings.catch_warnings(action="ignore", category=GraphkinWarning):
            yield
    except ServerError as error:
        where = f"line {error.line}: " if error.line and has_lines else ""
        raise GraphkinError(f"{path}: {where}{_as_flags(error.detail)}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _as_flags(detail: str) -> str:
    """The server's remedies name query parameters, which are flags here."""
    detail = detail.replace("Save it as UTF-8", "Give --encoding, or save it as UTF-8")
    return _OPTIONS.sub(lambda found: f"--{found[1].replace('_', '-')} ", detail)
