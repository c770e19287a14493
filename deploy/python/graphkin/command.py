"""The command `graphkin`. `serve` is the C program, and the other commands are clients of it."""

import os
import sys

import graphkin
from graphkin.__main__ import main as run_client
from graphkin.program import find_program

HELP = """graphkin says how alike labeled graphs are.

  graphkin serve    runs the server; `graphkin serve --help` lists its flags

The other commands are clients of a running server:
"""


def main() -> int:
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] == "serve":
        try:
            os.execv(find_program(), ["graphkin", *arguments])
        except (graphkin.GraphkinError, OSError) as error:
            sys.exit(f"error: {error}")
    if arguments[0] == "--version":
        print(f"graphkin {graphkin.__version__}")
        return 0
    if arguments[0] in ("--help", "-h"):
        print(HELP)
    return run_client(arguments)
