"""The solvers and LAPACK when memory runs out or work is cancelled, as the system sees it."""

import resource
import time
from pathlib import Path

import pytest

from tests.faults.common import eventually
from tests.graphs import molecules

MEBIBYTE = 1 << 20

# Otherwise malloc keeps spare addresses, and memory that was freed, which would blur the figures.
TIGHT_HEAP = {"MALLOC_ARENA_MAX": "1"}


def limit_addresses(server, size):
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (size, resource.RLIM_INFINITY))


def refusals_until_it_fits(server, path, body, rooms):
    """Sends the request with more and more room, and gives the MiB at which it was refused."""
    expected, refused = server.post(path, body), []
    idle = server.memory("VmSize")
    for room in rooms:
        limit_addresses(server, idle + room * MEBIBYTE)
        reply = server.send("POST", path, body, timeout=60)
        if reply.is_success:
            assert reply.json() == expected
            return refused
        assert (reply.status_code, reply.json()["code"]) == (503, "out_of_memory")
        refused.append(room)
    raise AssertionError("it never fitted")


def test_memory_runs_out_on_the_way_to_liblinear(start_server):
    env = TIGHT_HEAP | {"MALLOC_TOP_PAD_": "0"}
    server = start_server("--threads", 1, "--max-memory", "64M", env=env)
    corpus = server.load("large", molecules(3000, size=30))
    body = {"kernel": {"name": "wl", "h": 5}, "grid": {"C": 1}, "folds": 2}
    assert len(refusals_until_it_fits(server, f"{corpus}/evaluate", body, range(3, 99, 2))) >= 3


@pytest.mark.parametrize("memory, held", [("1G", 4 * 3000**2), ("64M", 16 * MEBIBYTE)])
def test_a_cancelled_fit_holds_nothing(start_server, memory, held):
    server = start_server("--threads", 2, "--max-memory", memory, env=TIGHT_HEAP)
    corpus = server.load("endless", molecules(3000, size=5))
    idle = server.memory()

    # The classes are random, so with this C both SMO and LIBLINEAR would take minutes.
    kernel = {"name": "wl", "h": 3, "similarity": "minmax"} if memory == "64M" else "wl"
    body = {"kernel": kernel, "grid": {"h": 3 * (memory == "64M"), "C": 1e6}, "repeats": 10}
    job = server.post(f"{corpus}/evaluate?async=true", body)
    eventually(lambda: server.memory() > idle + held)
    time.sleep(0.5)
    server.call("DELETE", f"/v1/jobs/{job['id']}")

    eventually(lambda: server.metric("graphkin_memory_reserved_bytes") < MEBIBYTE)
    assert server.memory() < idle + held / 2


@pytest.mark.parametrize("count, solver", [(2800, "smo"), (3200, "liblinear-nystrom")])
def test_an_evaluation_stays_within_max_memory(start_server, count, solver):
    server = start_server("--threads", 4, "--max-memory", "64M", env=TIGHT_HEAP)
    corpus = server.load("admitted", molecules(count, size=5))
    server.reset_peak_memory()
    idle = server.memory()

    # Two folds and two repeats keep four fits under way at once.
    kernel = {"name": "wl", "h": 1, "similarity": "minmax"}
    body = {"kernel": kernel, "grid": {"C": 1}, "folds": 2, "repeats": 2}
    assert server.post(f"{corpus}/evaluate", body)["solver"] == solver
    assert 16 * MEBIBYTE < server.memory("VmHWM") - idle < 64 * MEBIBYTE


def test_the_systems_choice_of_lapack_is_never_loaded(start_server):
    server = start_server()
    server.post(server.load("mapped", molecules(40)) + "/embedding", {"kernel": "wl"})
    mappings = Path(f"/proc/{server.process.pid}/maps").read_text().splitlines()
    libraries = {Path(line.split()[-1]).name for line in mappings if ".so" in line}
    assert any(name.startswith("libsqlite3") for name in libraries)
    assert not [name for name in libraries if "blas" in name or "lapack" in name]


def test_an_embedding_needs_few_addresses(start_server):
    """OpenBLAS would ask for a buffer of 128 MiB here, again and again."""
    server = start_server("--threads", 1, env=TIGHT_HEAP)
    corpus = server.load("mapped", molecules(150))
    limit_addresses(server, server.memory("VmSize") + 32 * MEBIBYTE)
    assert len(server.post(f"{corpus}/embedding", {"kernel": "wl"}, timeout=60)["points"]) == 150
