"""Checks that includes run one way between layers, and that no files call each other in a circle.

Usage: python -m tests.layers OBJECT_FILE...
"""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

# Each may include itself and those before it. A file belongs to the longest name that begins its
# path.
LAYERS = [
    "core/base",
    "core/simd",
    "core/graph",
    "core/assign",
    "core/interface",
    "core/engines/histogram",
    "core/engines/edit_distance",
    "core/engines/mapping",
    "core/engines/hopper",
    "core/kernels",
    "core/corpus",
    "core/query",
    "core/learn",
    "store",
    "server/json",
    "server",
    "server/import",
    "server/service",
    "server/http",
    "server/api",
    "server/main.c",
]

# Only these may include a file that starts so, whatever the order allows.
RESTRICTED = {
    "core/engines/histogram": ("core/engines/histogram", "core/kernels", "server/json/calibration"),
    "core/engines/edit_distance": (
        "core/engines/edit_distance",
        "core/engines/mapping/explain.c",
        "core/kernels",
    ),
    "core/engines/mapping": ("core/engines/mapping", "core/kernels", "server/json/calibration"),
    "core/engines/hopper": ("core/engines/hopper", "core/kernels"),
    "server/service": ("server/service", "server/api", "server/main.c"),
    "store": ("store", "server/service"),
    "sqlite3.h": ("store",),
    "microhttpd.h": ("server/http",),
    "jansson.h": ("server",),
    "GraphMol/": ("server/chemistry",),
}


def rank(path):
    return LAYERS.index(max((name for name in LAYERS if path.startswith(name)), key=len))


def may_include(path, header):
    for start, allowed in RESTRICTED.items():
        if header.startswith(start) and not path.startswith(allowed):
            return False
    return not header.startswith(tuple(LAYERS)) or rank(header) <= rank(path)


def misplaced_includes():
    for top in ("core", "store", "server"):
        for path in sorted(Path(top).rglob("*.[ch]*")):
            for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
                if not may_include(str(path), header):
                    yield f"{path} may not include {header}"


def call_circles(objects):
    listing = subprocess.check_output(["nm", "--extern-only", "-A", "-P", *objects], text=True)
    symbols = re.findall(r"^\S*?objects/(\S+?\.c(?:pp)?)\S*: (\S+) (\w)", listing, re.M)
    defined_in = {name: source for source, name, kind in symbols if kind == "T"}
    calls = graphlib.TopologicalSorter()
    for source, name, kind in symbols:
        if kind == "U" and defined_in.get(name, source) != source:
            calls.add(source, defined_in[name])
    try:
        calls.prepare()
    except graphlib.CycleError as circle:
        yield "These call each other in a circle: " + " -> ".join(reversed(circle.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join([*misplaced_includes(), *call_circles(sys.argv[1:])]) or 0)
