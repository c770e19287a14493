"""Deleting gives room back: on a disk that is nearly full, and after a kill part-way."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.faults.common import eventually, export, run_sql
from tests.graphs import molecules
from tests.harness import ROOT, Server

KEPT = molecules(20)
TRAINING = {"kernel": "wl", "grid": {"h": [1], "C": [1]}, "folds": 2}


def heavy(count, prefix="m"):
    """Graphs of 4 KB each."""
    return [
        each | {"meta": {"note": "x" * 4000}} for each in molecules(count, size=4, prefix=prefix)
    ]


def free_bytes(folder):
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize


def rescue(disk, logs):
    """Runs on an empty disk of 32 MiB."""
    (logs / "link.db").symlink_to(disk / "graphkin.db")
    with Server(logs / "link.db") as server:
        path = server.load("large", heavy(1000))
        server.call("PUT", f"{path}/models/m", TRAINING)
        kept, batch = server.load("kept", KEPT), 0
        while (reply := server.send("POST", f"{path}/graphs", heavy(100, f"b{batch}-"))).is_success:
            batch += 1
        assert reply.status_code == 507
        for target in (f"{path}/graphs/m0", f"{path}/models/m", path):
            with (disk / "other").open("ab") as other:
                other.write(bytes(max(free_bytes(disk) - 200_000, 0)))
            server.call("DELETE", target)
        eventually(lambda: free_bytes(disk) > 15e6)
        assert export(server, kept) == KEPT
        server.load("large", heavy(100))


def test_deleting_rescues_a_disk_with_200_kb_free(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    if subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("a small disk needs user namespaces")
    subprocess.run([*mounted, sys.executable, "-m", __name__, disk, tmp_path], check=True, cwd=ROOT)


def test_a_deletion_that_is_killed_part_way_is_finished_at_the_next_start(start_server):
    server = start_server()
    path, kept = server.load("large", heavy(6000)), server.load("kept", KEPT)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(server.send, "DELETE", path)
        while server.send("GET", f"{path}/graphs/m0").is_success:
            pass
        server.kill()
    with start_server(db=server.db) as server:
        assert [each["name"] for each in server.get("/v1/corpora")["corpora"]] == ["kept"]
        assert export(server, kept) == KEPT
        assert server.call("PUT", path, {})["graphs"] == 0
    assert run_sql(server.db, "SELECT count(*) FROM graphs") == [(len(KEPT),)]
    assert server.db.stat().st_size < 1e6


if __name__ == "__main__":
    rescue(*map(Path, sys.argv[1:]))
