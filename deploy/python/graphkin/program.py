"""The C program that comes with the package, and its life as a child of this process."""

import json
import os
import secrets
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

from graphkin.errors import GraphkinError

# The variables that a child inherits. The rest say where and for whom some other server listens.
INHERITED = ("GRAPHKIN_MAX_", "GRAPHKIN_THREADS", "GRAPHKIN_SIMD", "GRAPHKIN_JOB_LIFETIME")


def find_program() -> str:
    path = os.environ.get("GRAPHKIN_PROGRAM") or str(Path(__file__).parent / "bin/graphkin")
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        raise GraphkinError(
            f"There is no graphkin program at {path}. Install the package from a wheel that has "
            "it, set GRAPHKIN_PROGRAM to its path, or give the URL of a running server."
        )
    return os.path.abspath(path)


@dataclass(frozen=True)
class Address:
    """Where a child listens. Any process may hold one, and ask whether it is still good."""

    url: str
    api_key: str = field(repr=False)
    pid: int
    start_time: bytes | None

    def is_running(self) -> bool:
        """Once the server has ended, its port may be anyone's, and so may its process id."""
        return self.start_time is not None and _start_time(self.pid) == self.start_time


class Child:
    """A server that lives until it has been released as often as it was acquired, or until this
    process ends in any way. It watches a pipe whose other end no other process holds."""

    def __init__(self, db: str | None) -> None:
        self.db, self.users, self._folder = db, 0, None
        api_key = secrets.token_hex(32)
        command = [find_program(), "serve", "--port=0", "--stop-on-eof", "--drain-timeout=5"]
        self._process = subprocess.Popen(
            [*command, f"--db={db}" if db else "--temporary"],
            bufsize=0,  # a buffer has a lock, which a fork could leave held
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=_environment(api_key),
            start_new_session=True,  # out of reach of Ctrl-C and of a notebook's interrupt
        )
        pid = self._process.pid
        try:
            listening = self._wait_until_listening()
        except BaseException:
            self.stop()
            raise
        self._folder = None if db else os.path.dirname(listening["db"])
        self.address = Address(listening["url"], api_key, pid, _start_time(pid))

    def _wait_until_listening(self) -> dict[str, str]:
        """Closes the log after that line, so that it never fills a pipe that nobody reads."""
        assert self._process.stderr
        said = []
        with self._process.stderr as log:
            for line in log:
                if b'"message":"listening"' in line:
                    return dict(json.loads(line.decode(errors="surrogateescape")))
                said.append(line.decode(errors="replace").removeprefix("graphkin: ").strip())
        reason = " ".join(said) or f"It ended with status {self._process.wait()}."
        raise GraphkinError(f"The private server did not start. {reason}")

    def stop(self) -> None:
        self.disown()
        self._process.wait()
        if self._folder:  # which a server that was killed has left
            shutil.rmtree(self._folder, ignore_errors=True)

    def disown(self) -> None:
        """Lets go of the pipe. In a fork, that leaves the server to the process that started it."""
        assert self._process.stdin
        self._process.stdin.close()
        self._process.poll()


_children: list[Child] = []
_lock = threading.RLock()  # the garbage collector may call `release` at any point


def acquire(db: str | None) -> Child:
    """A database can have only one server, so all of this process's users of it share that."""
    with _lock:
        same = (each for each in tuple(_children) if db and each.db == db)
        child = next((each for each in same if each.address.is_running()), None)
        if not child:
            _children.append(child := Child(db))
        child.users += 1
        return child


def release(child: Child) -> None:
    with _lock:
        child.users -= 1
        if not child.users and child in _children:
            _children.remove(child)
            child.stop()


def _disown_children() -> None:
    while _children:
        _children.pop().disown()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_children
    )


def _environment(api_key: str) -> dict[str, str]:
    """The key travels here, since any user of the machine can read a command line."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(INHERITED) or not name.startswith("GRAPHKIN_")
    }
    # This is how joblib and batch schedulers tell a process its share of the cores.
    share = kept.get("OMP_NUM_THREADS", "")
    if share.isdecimal() and 1 <= int(share) <= 1024:
        kept.setdefault("GRAPHKIN_THREADS", share)
    return kept | {"GRAPHKIN_API_KEY": api_key}


def _start_time(pid: int) -> bytes | None:
    """Of a living process. proc(5) describes the fields, of which the state is the third."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    return fields[19] if fields and fields[0] not in (b"Z", b"X") else None
