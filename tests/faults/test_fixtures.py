"""A database of every schema version so far still opens, with the answers that it gave then."""

import contextlib
import json
import sqlite3
import subprocess
import zipfile

import pytest

from tests.faults.common import run_sql
from tests.faults.make_fixture import DRUGS, FIXTURES, NODE_LINK, RING
from tests.harness import PROGRAM, ROOT

VERSIONS = sorted(path.stem for path in (ROOT / "store/migrations").glob("*.sql"))


def assert_holds(found, expected):
    """Later versions may add members, and round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected, 1e-5) if isinstance(expected, float) else expected)


def as_in_its_release(version, method, path, body):
    """The changelog's upgrade step: in 0.1.0, a kernel's name alone left edge labels out."""
    if version == "1" and isinstance((body or {}).get("kernel"), str):
        body = body | {"kernel": {"name": body["kernel"], "edge_labels": False}}
    return method, path, body


def extract(version, folder):
    with zipfile.ZipFile(FIXTURES / f"{version}.zip") as archive:
        archive.extractall(folder)
    return folder / "fixture.db"


@pytest.mark.parametrize("version", VERSIONS)
def test_it_gives_the_same_answers_and_takes_writes(start_server, tmp_path, version):
    with start_server(db=extract(version, tmp_path)) as server:
        for kernel in server.get("/v1/kernels")["kernels"]:  # brings in the stored vectors
            server.post(f"{DRUGS}/row", {"query": "m0", "kernel": kernel["name"]})
        for answer in json.loads((FIXTURES / f"{version}.json").read_text()):
            assert_holds(
                server.call(*as_in_its_release(version, *answer["request"])), answer["reply"]
            )
        assert server.metric("graphkin_cache_damaged_total") == 0
        assert server.post(f"{DRUGS}/graphs", RING)["ids"] == ["auto-71"]
    assert run_sql(server.db, "PRAGMA user_version") == [(len(VERSIONS),)]


def test_a_model_of_schema_1_keeps_the_reading_options_of_its_corpus(start_server, tmp_path):
    db = extract(1, tmp_path)
    run_sql(db, "UPDATE corpora SET settings = json_set(settings, '$.node_label', 'element')")
    server, predict = start_server(db=db), f"{DRUGS}/models/mass/predict"
    server.post(f"{DRUGS}/graphs?node_label=degree", NODE_LINK)
    body = {"queries": [NODE_LINK]}
    assert server.post(predict, body) == server.post(f"{predict}?node_label=element", body)
    assert server.post(predict, body) != server.post(f"{predict}?node_label=degree", body)


def test_a_migration_that_fails_part_way_changes_nothing(tmp_path):
    def contents():
        with contextlib.closing(sqlite3.connect(db)) as connection:
            pragmas = [run_sql(db, f"PRAGMA {name}") for name in ("user_version", "auto_vacuum")]
            return pragmas, list(connection.iterdump())

    db = extract(1, tmp_path)
    run_sql(db, "UPDATE models SET summary = '{' WHERE name = 'mass'")  # the last row to move
    before = contents()
    command = [PROGRAM, "serve", "--db", db, "--port", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)
    assert result.returncode != 0
    assert "malformed JSON" in result.stderr
    assert contents() == before
