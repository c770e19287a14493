"""python -m graphkin import | search"""

import argparse
import codecs
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from graphkin import Client, Corpus, GraphkinError, Hit, InputError, ServerError, files, smiles
from graphkin.files.source import Source
from graphkin.wire import Json, Reading


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with Client(options.url, options.api_key) as client:
            options.run(client.corpus(options.corpus), options)
    except (GraphkinError, OSError, ModuleNotFoundError) as error:
        _tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add("--corpus", required=True, metavar="NAME")
    add("--url", help="default: GRAPHKIN_URL, or http://127.0.0.1:8080")
    add("--api-key", metavar="KEY", help="default: GRAPHKIN_API_KEY")
    add("--node-label", metavar="ATTRIBUTE", help="what labels vertices; also degree or none")
    add("--edge-label", metavar="ATTRIBUTE", help="what labels edges; also none")
    add("--node-attributes", metavar="ATTRIBUTES", help="a vertex's measurements; also none")
    add("--edge-weight", metavar="ATTRIBUTE", help="what weighs edges; also none")
    add("--direction", choices=["keep", "ignore", "refuse"], help="for directed graphs")
    add("--format", choices=files.FORMATS, help="default: by the file's name")
    add("--encoding", type=_encoding, help="of a file that is not Unicode, such as cp1252")
    add("--smiles-column", metavar="NAME", help="a number from 1 if the table has no header")
    add("--id-column", metavar="NAME", help="a column or an SD field; default: id, or the title")
    add("--class-column", metavar="NAME", help="a column or an SD field; default: class")

    parser = argparse.ArgumentParser(prog="python -m graphkin")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    importing = commands.add_parser("import", parents=[common], help="store the graphs of files")
    importing.set_defaults(run=_import)
    add = importing.add_argument
    add("files", nargs="+", type=Path, metavar="FILE")
    add(
        "--on-error",
        choices=["skip", "fail"],
        help="list bad rows and store the rest, or store nothing of that file; "
        "default: skip for molecules, fail for the other formats",
    )

    searching = commands.add_parser("search", parents=[common], help="find the most alike graphs")
    searching.set_defaults(run=_search)
    query = searching.add_mutually_exclusive_group(required=True)
    query.add_argument("query", nargs="?", metavar="SMILES|FILE")
    query.add_argument("--id", help="search with a stored graph")
    add = searching.add_argument
    add("-k", "--k", type=int, help="how many hits; default: 10")
    add("--min-value", type=float, metavar="VALUE")
    add("--kernel", type=_kernel, metavar="NAME|JSON", help="default: the corpus's")
    add("--filter", type=json.loads, metavar="JSON")
    add("--json", action="store_true", help="print JSON Lines, a query a line")
    return parser


def _kernel(text: str) -> Any:
    return json.loads(text) if text.lstrip().startswith("{") else text


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise argparse.ArgumentTypeError(error) from None


def _import(corpus: Corpus, options: argparse.Namespace) -> None:
    taken: Counter[str] = Counter()
    for path in options.files:
        with _opened(path, options) as (source, format):
            if format == "server":
                on_error: Literal["fail", "skip"] = options.on_error or "fail"
                reply = corpus.upload(path, on_error=on_error, **_reading(options))
            else:
                strict = options.on_error == "fail"
                graphs = _checked(files.read(source, format, taken), source, strict)
                # RDKit's refusals are known by line. The server's would not be, so they fail.
                reply = corpus.add(graphs, **_reading(options))
            for problem in reply.get("errors", ()):
                source.note(problem.get("line", 0), f"cannot be read: {_flags(problem['detail'])}")
            for warning in reply["warnings"]:
                source.note(0, f"warning: {_flags(warning)}")
            unreadable = source.unreadable + reply.get("skipped", 0)
            if unreadable and not reply["ids"]:
                raise InputError("No graph could be read.")
        counts = f"{reply['inserted']} inserted, {reply['replaced']} replaced"
        print(f"{path}: {counts}, {unreadable} unreadable")


def _search(corpus: Corpus, options: argparse.Namespace) -> None:
    def ask(queries: Sequence[Any], names: Sequence[object]) -> None:
        terms = {key: getattr(options, key) for key in ("k", "min_value", "kernel", "filter")}
        found = corpus.search_many(queries, **terms, **_reading(options))
        if options.json:
            for name, hits in zip(names, found, strict=True):
                print(json.dumps({"query": name, "hits": hits}))
        else:
            _print_hits(names, found)

    if options.id is not None:
        ask([options.id], [options.id])
    elif os.path.isfile(options.query):
        with _opened(Path(options.query), options) as (source, format):
            read = _json_graphs(source) if format == "server" else _named(source, format)
            graphs = list(_checked(read, source, strict=False))
            ask(graphs, [graph.get("id", number) for number, graph in enumerate(graphs, 1)])
    else:
        try:
            graph = smiles(options.query)
        except InputError as error:
            raise InputError(f"{error} Nor is it a file. For a stored graph, use --id.") from None
        ask([graph], [options.query])


@contextmanager
def _opened(path: Path, options: argparse.Namespace) -> Iterator[tuple[Source, str]]:
    """The file and its format. An error on the way names the file."""
    columns = options.smiles_column, options.id_column, options.class_column
    source = Source(path, _tell, options.encoding, *columns)
    format = options.format or files.format_of(path)
    try:
        if format == "server" and any(columns):
            raise InputError("Columns are for tables and SD files. If this is one, give --format.")
        if format in files.MOLECULE_FORMATS and options.node_label not in (None, "none", "degree"):
            source.note(0, "warning: atoms are labeled by element, whatever --node-label names")
        yield source, format
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ServerError as error:
        where = f"line {error.line}: " if error.line and format == "server" else ""
        raise GraphkinError(f"{path}: {where}{_flags(error.detail)}") from None


def _checked(graphs: Iterator[Json], source: Source, strict: bool) -> Iterator[Json]:
    """Fails at the end, which is before anything is sent."""
    graph = None
    for graph in graphs:
        yield graph
    if graph is None:
        raise InputError("No graph could be read.")
    if strict and source.unreadable:
        raise InputError(f"{source.unreadable} unreadable, so nothing was stored.")


def _named(source: Source, format: str) -> Iterator[Json]:
    return ({"id": f"line {line}"} | graph for line, graph in files.records(source, format))


def _json_graphs(source: Source) -> Iterator[Json]:
    """One graph, a list, {"graphs": [...]} or JSON Lines."""
    text, end, decoder = "".join(source.lines()).strip(), 0, json.JSONDecoder()
    while end < len(text):
        try:
            value, end = decoder.raw_decode(text, end)
        except ValueError as error:
            raise InputError(
                f"This is not JSON: {error}. For other formats give --format."
            ) from None
        while text[end : end + 1].isspace():
            end += 1
        value = value.get("graphs", [value]) if isinstance(value, dict) else value
        if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
            raise InputError("Expected graphs, as JSON objects.")
        yield from value


def _print_hits(names: Sequence[object], found: Sequence[Sequence[Hit]]) -> None:
    table = [["query", "id", "value", "distance", "class", "smiles"]]
    for name, hits in zip(names, found, strict=True):
        for hit in hits:
            scores = f"{hit['value']:.6g}", f"{hit['distance']:.6g}"
            cells = name, hit["id"], *scores, hit["class"] or "", hit["meta"].get("smiles", "")
            table.append([text if text.isprintable() else repr(text) for text in map(str, cells)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _reading(options: argparse.Namespace) -> Reading:
    return Reading(
        node_label=options.node_label,
        edge_label=options.edge_label,
        node_attributes=options.node_attributes,
        edge_weight=options.edge_weight,
        direction=options.direction,
    )


def _flags(detail: str) -> str:
    """The server's remedies name query parameters, which are flags here."""
    pattern = r"\??\b(node_label|edge_label|node_attributes|edge_weight|direction|on_error)="
    return re.sub(pattern, lambda found: f"--{found[1].replace('_', '-')} ", detail)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
