"""python -m graphkin import | search | pairs | list"""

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
from graphkin.wire import Pairs, Reading, Search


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

    reading = argparse.ArgumentParser(add_help=False)
    add = reading.add_argument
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

    choosing = argparse.ArgumentParser(add_help=False)
    add = choosing.add_argument
    add("--filter", type=json.loads, metavar="JSON")
    add(
        "--fields",
        metavar="NAMES",
        help="for --csv, as in class,meta.smiles; default: class and meta",
    )

    ranking = argparse.ArgumentParser(add_help=False, parents=[common, choosing])
    add = ranking.add_argument
    add("--min-value", type=float, metavar="VALUE")
    add("--max-distance", type=float, metavar="DISTANCE")
    add("--kernel", type=_kernel, metavar="NAME|JSON", help="default: the corpus's")
    add("--time-limit", type=float, metavar="SECONDS", help="for the kernel ged; default: 30")

    parser = argparse.ArgumentParser(prog="graphkin")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    importing = commands.add_parser(
        "import", parents=[common, reading], help="store the graphs of files"
    )
    importing.set_defaults(run=_import)
    add = importing.add_argument
    add("files", nargs="+", type=Path, metavar="FILE|FOLDER")
    add(
        "--on-error",
        choices=["skip", "fail"],
        help="list bad rows and store the rest, or store nothing of that file; "
        "default: skip for molecules, fail for the other formats",
    )

    searching = commands.add_parser(
        "search", parents=[ranking, reading], help="find the most alike graphs"
    )
    searching.set_defaults(run=_search)
    query = searching.add_mutually_exclusive_group(required=True)
    query.add_argument("query", nargs="?", metavar="SMILES|FILE")
    query.add_argument("--id", help="search with a stored graph")
    add = searching.add_argument
    add("-k", "--k", type=int, help="how many hits; default: 10, or all within --max-distance")
    add("--offset", type=int, metavar="N", help="how many of the best hits to pass over")
    add("--include-self", action="store_true", help="let a search with --id find that graph")
    add("--combine", choices=["max"], help="one ranking, by the best value with any query")
    add = searching.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON Lines, a query a line")
    add("--csv", type=Path, metavar="FILE", help="write the hits as a table")

    pairing = commands.add_parser("pairs", parents=[ranking], help="write a table of alike pairs")
    pairing.set_defaults(run=_pairs)
    pairing.add_argument("-k", "--k", type=int, help="each graph's nearest, in place of all pairs")
    pairing.add_argument("--csv", type=Path, metavar="FILE", required=True)

    listing = commands.add_parser(
        "list", parents=[common, choosing], help="write a table of the graphs"
    )
    listing.set_defaults(run=_list)
    listing.add_argument("--csv", type=Path, metavar="FILE", required=True)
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
    if options.fields is not None and not options.csv:
        raise InputError("--fields chooses the columns of a table. Add --csv FILE.")
    terms = Search(
        **_terms(options),
        **_reading(options),
        offset=options.offset,
        include_self=options.include_self,
    )

    def ask(queries: Sequence[Any], names: Sequence[object]) -> None:
        if options.csv:
            table = corpus.search_table(
                queries, combine=options.combine, fields=options.fields, **terms
            )
            options.csv.write_bytes(table.encode())
            return
        if options.combine:
            ranked = corpus.screen(queries, **terms)
            names, found = [names[hit["query"]] for hit in ranked], [[hit] for hit in ranked]
        else:
            found = corpus.search_many(queries, **terms)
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


def _pairs(corpus: Corpus, options: argparse.Namespace) -> None:
    table = corpus.pairs_table(fields=options.fields, **_terms(options))
    options.csv.write_bytes(table.encode())


def _list(corpus: Corpus, options: argparse.Namespace) -> None:
    corpus.save_table(options.csv, options.filter, options.fields)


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


def _terms(options: argparse.Namespace) -> Pairs:
    """What search and pairs both take."""
    return Pairs(
        kernel=options.kernel,
        k=options.k,
        min_value=options.min_value,
        max_distance=options.max_distance,
        filter=options.filter,
        time_limit=options.time_limit,
    )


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
