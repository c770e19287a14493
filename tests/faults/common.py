"""What the fault tests share."""

import contextlib
import json
import sqlite3
import time

from tests.graphs import KERNELS

# Each with its numbers given, so that its values do not depend on a calibration.
FIXED_KERNELS = [
    {"name": name} | ({"sigma": 3} if name.startswith("md") else {"rarity": False})
    for name in KERNELS
    if name not in ("st-mdkv", "mdka")
]


def eventually(condition, seconds=30):
    """Waits for what the server does in the background."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def run_sql(db, statement):
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement).fetchall()


def export(server, corpus):
    """The corpus's graphs in order; none if it does not exist."""
    reply = server.send("GET", f"{corpus}/export")
    assert reply.status_code in (200, 404), reply.text
    return [json.loads(line) for line in reply.text.splitlines()] if reply.is_success else []
