"""LIBSVM and LAPACK when memory runs out or work is cancelled, as the operating system sees it."""

import resource
from pathlib import Path

from tests.faults.common import eventually
from tests.graphs import molecules

MEBIBYTE = 1 << 20

# Otherwise malloc keeps spare addresses, and memory that was freed, which would blur the figures.
TIGHT_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}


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


def test_memory_runs_out_inside_a_fit(start_server):
    server = start_server("--threads", 1, env=TIGHT_HEAP | {"MALLOC_TOP_PAD_": "0"})
    corpus = server.load("large", molecules(3000, size=5))
    body = {"kernel": {"name": "wl", "h": 1}, "grid": {"C": 1}, "folds": 4}

    # The matrix takes 138 MiB, and the classes are random, so LIBSVM's cache then grows to 19 MiB.
    refused = refusals_until_it_fits(server, f"{corpus}/evaluate", body, range(136, 200, 3))
    assert max(refused) >= 145


def test_a_cancelled_fit_holds_nothing(start_server):
    server = start_server("--threads", 2, env=TIGHT_HEAP)
    corpus = server.load("endless", molecules(1500, size=5))
    matrix_bytes, idle = 16 * 1500**2, server.memory()

    # Each of these fits would take ten million iterations.
    body = {"kernel": {"name": "wl", "h": 0}, "grid": {"C": 1e6}}
    job = server.post(f"{corpus}/evaluate?async=true", body)
    eventually(lambda: server.memory() > idle + matrix_bytes + 10 * MEBIBYTE)
    server.call("DELETE", f"/v1/jobs/{job['id']}")

    eventually(lambda: server.metric("graphkin_memory_reserved_bytes") < MEBIBYTE)
    assert server.memory() < idle + matrix_bytes / 2


def test_an_evaluation_that_is_admitted_stays_within_max_memory(start_server):
    server = start_server("--threads", 4, "--max-memory", "64M", env=TIGHT_HEAP)
    corpus = server.load("admitted", molecules(1600, size=5))
    server.reset_peak_memory()
    idle = server.memory()

    # Two folds and two repeats keep four fits under way at once.
    body = {"kernel": {"name": "wl", "h": 1}, "grid": {"C": 1}, "folds": 2, "repeats": 2}
    assert server.problem(413, "POST", f"{corpus}/evaluate", body)["code"] == "memory_limit"
    server.post(f"{corpus}/evaluate", body | {"filter": {"meta.mass": {"lt": 340}}})
    assert 24 * MEBIBYTE < server.memory("VmHWM") - idle < 64 * MEBIBYTE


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
