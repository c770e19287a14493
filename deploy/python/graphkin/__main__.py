"""python -m graphkin import | search"""

import argparse
import codecs
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphkin import Client, Corpus, GraphkinError, Hit, InputError, files, smiles
from graphkin.errors import MoleculeError
from graphkin.wire import Reading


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
    add("--format", choices=files.FORMATS, help="default: by the file's content and name")
    add("--encoding", type=_encoding, help="of a file that is not Unicode, such as cp1252")
    add("--smiles-column", metavar="NAME", help="a number from 1 if the table has no header")
    add("--id-column", metavar="NAME", help="a column or an SD field; default: id, or the title")
    add("--class-column", metavar="NAME", help="a column or an SD field; default: class")

    parser = argparse.ArgumentParser(prog="python -m graphkin")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    importing = commands.add_parser("import", parents=[common], help="store the graphs of files")
    importing.set_defaults(run=_import)
    add = importing.add_argument
    add("files", nargs="+", type=Path, metavar="FILE|FOLDER")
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
    importer = _importer(corpus, options, options.on_error)
    for path in options.files:
        inserted, replaced, unreadable = importer.store(path)
        print(f"{path}: {inserted} inserted, {replaced} replaced, {unreadable} unreadable")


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
        graphs = _importer(corpus, options, None).read(Path(options.query))
        ask(graphs, [graph.get("id", number) for number, graph in enumerate(graphs, 1)])
    else:
        try:
            ask([smiles(options.query)], [options.query])
        except MoleculeError as error:
            remedy = "Nor is it a file. For a stored graph, use --id."
            raise InputError(f"{error.detail} {remedy}") from None


def _importer(
    corpus: Corpus, options: argparse.Namespace, on_error: files.OnError | None
) -> files.Importer:
    columns = options.smiles_column, options.id_column, options.class_column
    return files.Importer(
        corpus, _tell, _reading(options), on_error, options.format, options.encoding, *columns
    )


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


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
