"""Writes fixtures/N.zip, a small database of today's schema version, and N.json, its answers.

Once a version is released, its fixture never changes.
"""

import json
import tempfile
import zipfile
from pathlib import Path

from tests.faults.common import eventually, run_sql
from tests.graphs import KERNELS, molecules, networks
from tests.harness import Server

FIXTURES = Path(__file__).parent / "fixtures"
DRUGS, ODD = "/v1/corpora/drugs", "/v1/corpora/odd%20%C3%B1"
RING = {"nodes": ["C", "N", "O"], "edges": [[0, 1], [1, 2], [2, 0]]}
NODE_LINK = {
    "nodes": [{"id": "é", "element": "C"}, {"id": "v", "element": 8}],
    "links": [{"source": "é", "target": "v", "bond": "double"}],
}
ODD_GRAPHS = [
    {"id": "empty", "nodes": []},
    {"id": 7, "nodes": [1, 2.5, "日本"], "edges": [[0, 0, "loop"], [0, 1, 3]], "class": 1},
    RING | {"meta": {"text": "a\nb", "number": -1.5e-7, "list": [1, None], "yes": True}},
    RING | {"id": "gone"},
]


def fill(server):
    """Gives the requests whose answers depend on what it stored."""
    server.load("drugs", molecules(70, size=6))
    server.post(f"{DRUGS}/calibrate", {"kernel": "st-mdkv"})
    trainings = {
        "kind": {"kernel": {"name": "st-mdkv", "h": 1}},
        "mass": {"kernel": "wl", "task": "regression", "target": "meta.mass"},
    }
    for name, training in trainings.items():
        server.call("PUT", f"{DRUGS}/models/{name}", training | {"folds": 2})
    server.call("PUT", f"{DRUGS}/graphs/m1", RING | {"class": "active"})
    server.call("DELETE", f"{DRUGS}/graphs/m2")

    server.call("PUT", ODD, {"kernel": {"name": "wl", "h": 2, "edge_labels": True}})
    server.post(f"{ODD}/graphs", ODD_GRAPHS)
    server.call("PUT", f"{ODD}/graphs/linked?node_label=element&edge_label=bond", NODE_LINK)
    server.call("DELETE", f"{ODD}/graphs/gone")

    measured = server.load("measured", [*networks(8), {"id": "acetate", "smiles": "CC(=O)[O-]"}])
    server.call("PATCH", f"{measured}/graphs/n1", {"meta": {"kept": 1.0}})

    job = f"/v1/jobs/{server.post(f'{ODD}/matrix?async=true', {})['id']}"
    eventually(lambda: server.get(job)["state"] == "succeeded")
    return [
        ("GET", "/v1/corpora", None),
        ("GET", f"{ODD}/graphs", None),
        ("GET", f"{DRUGS}/graphs?limit=3", None),
        ("GET", f"{job}/result", None),
        ("GET", f"{measured}/graphs", None),
        ("POST", f"{measured}/row", {"query": "n0"}),
        ("POST", f"{ODD}/row", {"query": NODE_LINK}),
        ("GET", f"{DRUGS}/models", None),
        *(
            ("POST", f"{DRUGS}/models/{name}/predict", {"queries": ["m0", RING]})
            for name in trainings
        ),
        *(
            ("POST", f"{DRUGS}/row", {"query": "m0", "columns": ["m1", "m69"], "kernel": kernel})
            for kernel in KERNELS
        ),
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder) / "fixture.db"
        with Server(db) as server:
            answers = [{"request": each, "reply": server.call(*each)} for each in fill(server)]
            # Stores every kernel's features, so that a layout which moves unannounced is caught.
            for kernel in KERNELS:
                server.post(f"{DRUGS}/row", {"query": "m0", "kernel": kernel})
        server.log.unlink()
        # The job ended in 2286, so that it does not expire.
        run_sql(db, "UPDATE jobs SET record = json_set(record, '$.times[2]', 1e10)")
        [(version,)] = run_sql(db, "PRAGMA user_version")
        FIXTURES.mkdir(exist_ok=True)
        with zipfile.ZipFile(FIXTURES / f"{version}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(db.parent.rglob("*")):
                archive.write(path, path.relative_to(folder))
    lines = ",\n".join(map(json.dumps, answers))
    (FIXTURES / f"{version}.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
