"""Search over a corpus that is split among servers.

The whole corpus is taken to be the shards end to end, in the order of their URLs.
"""

import heapq
import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Unpack

import dask

from graphkin.corpus import Hit
from graphkin.dask.servers import SILENCE_SECONDS, Holder, ask_all, holders
from graphkin.errors import GraphkinError, ServerError
from graphkin.graphs import Reference, as_reference, each
from graphkin.wire import Json, Kernel, Search

DEFAULT_K = 10
MOST_FITTED_GRAPHS = 50_000  # they all go to one server in one request
_NOTHING: Json = {"nodes": []}


def search(
    urls: Sequence[str],
    corpus: str,
    query: Reference,
    *,
    api_key: str | None = None,
    timeout: float = SILENCE_SECONDS,
    **options: Unpack[Search],
) -> list[Hit]:
    """What `Corpus.search` gives on one server that holds all the shards. Each must answer."""
    return search_many(urls, corpus, [query], api_key=api_key, timeout=timeout, **options)[0]


def search_many(
    urls: Sequence[str],
    corpus: str,
    queries: Iterable[Reference],
    *,
    api_key: str | None = None,
    timeout: float = SILENCE_SECONDS,
    **options: Unpack[Search],
) -> list[list[Hit]]:
    shards = holders(urls, corpus, api_key, timeout)
    references = list(each(queries, as_reference))
    if options.get("k") is None and options.get("max_distance") is None:
        options["k"] = DEFAULT_K
    options["kernel"] = _resolve(shards, options.get("kernel"))
    ids = {reference for reference in references if not isinstance(reference, dict)}
    homes = _locate(shards, ids)

    def asked_of(shard: Holder) -> list[object]:
        """Its own shard gets an id, so as to leave that graph out. The others get the graph."""
        return [
            asked if isinstance(asked, dict) or homes[asked][0] == shard else homes[asked][1]
            for asked in references
        ]

    tasks = [dask.delayed(partial(_search_shard, s, asked_of(s), options))() for s in shards]
    return [_merge(ranked, options.get("k")) for ranked in zip(*dask.compute(*tasks), strict=True)]


def resolve(
    urls: Sequence[str],
    corpus: str,
    kernel: Kernel = None,
    *,
    api_key: str | None = None,
    timeout: float = SILENCE_SECONDS,
) -> Json:
    """The kernel as calibrated on all the shards together. Pass it on, to fit only once."""
    return _resolve(holders(urls, corpus, api_key, timeout), kernel)


def _resolve(shards: list[Holder], kernel: Kernel) -> Json:
    if kernel is None:
        kernel, *others = (info["kernel"] for info in ask_all(shards, _info))
        if any(other != kernel for other in others):
            raise GraphkinError("The shards have different default kernels. Pass `kernel`.")
    with shards[0].client() as client:
        if isinstance(kernel, Mapping):  # an id in it would mean nothing to the other shards
            kernel = client.corpus(shards[0].corpus).expand(kernel)
        trial = client.compare(_NOTHING, _NOTHING, kernel=kernel)
        if not trial.get("provisional"):  # it takes nothing from the data
            return dict(trial["kernel"])
        count = sum(info["graphs"] for info in ask_all(shards, _info))
        if count > MOST_FITTED_GRAPHS:
            raise GraphkinError(
                f"Each shard would calibrate this kernel differently, and {count:,} graphs are too "
                "many to fit together. Take one shard's calibration, which is as good: "
                "kernel=Client(url).corpus(name).resolve(kernel)."
            )
        return client.resolve(itertools.chain(*map(_structures, shards)), kernel=kernel)


def _info(shard: Holder) -> Json:
    with shard.open() as corpus:
        return corpus.info()


def _structures(shard: Holder) -> Iterable[Json]:
    with shard.open() as corpus:
        yield from ({"nodes": graph["nodes"], "edges": graph["edges"]} for graph in corpus)


def _locate(shards: list[Holder], ids: set[str]) -> dict[str, tuple[Holder, Json]]:
    def held_by(shard: Holder) -> dict[str, Json]:
        held = {}
        with shard.open() as corpus:
            for id in ids:
                try:
                    held[id] = corpus.get(id)
                except ServerError as error:
                    if error.code != "graph_not_found":
                        raise
        return held

    found = ask_all(shards, held_by) if ids else [{} for _ in shards]
    _check_distinct(id for held in found for id in held)
    homes = {
        id: (shard, held[id]) for shard, held in zip(shards, found, strict=True) for id in held
    }
    for id in ids - homes.keys():
        raise GraphkinError(
            f"No shard has a graph with the id {id!r}. "
            "If that is a molecule, pass graphkin.smiles(...) instead."
        )
    return homes


def _search_shard(shard: Holder, queries: list[object], options: Search) -> list[list[Hit]]:
    with shard.open() as corpus:
        return corpus.search_many(queries, **options)


def _merge(ranked: Iterable[list[Hit]], k: int | None) -> list[Hit]:
    """The merge is stable, so ties fall to the earlier shard, and then to its own order."""
    hits = list(heapq.merge(*ranked, key=lambda hit: (-hit["value"], hit["distance"])))
    _check_distinct(hit["id"] for hit in hits)
    return hits[:k]


def _check_distinct(ids: Iterable[str]) -> None:
    seen = set()
    for id in ids:
        if id in seen:
            raise GraphkinError(f"Two shards hold the id {id!r}. Give each graph an id of its own.")
        seen.add(id)
