"""The graphkin server, which says how alike labeled graphs are, and a client for it."""

import importlib
from types import ModuleType

from graphkin.client import Client
from graphkin.corpus import Corpus, Hit, Model
from graphkin.errors import (
    GraphkinError,
    GraphkinWarning,
    IncompleteSearch,
    InputError,
    ServerError,
    Unreachable,
)
from graphkin.graphs import as_graph, smiles
from graphkin.jobs import Job
from graphkin.private import serve

__version__ = "0.2.0"
__all__ = [
    "Client",
    "Corpus",
    "GraphkinError",
    "GraphkinWarning",
    "Hit",
    "IncompleteSearch",
    "InputError",
    "Job",
    "Model",
    "ServerError",
    "Unreachable",
    "as_graph",
    "serve",
    "smiles",
]


def __getattr__(name: str) -> ModuleType:
    """These two need extras, so they load when first used."""
    if name in ("dask", "sklearn"):
        return importlib.import_module(f"graphkin.{name}")
    raise AttributeError(f"module 'graphkin' has no attribute {name!r}")
