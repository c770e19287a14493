"""Does search find a drug's relatives, and do a graph's nearest neighbours have its class?"""

import io
import sys

import numpy as np

from tests.bench.common import DATA, fresh_server, require, table
from tests.harness import ROOT
from tests.reference import datasets, screening

SUITES = {"ChEMBL": "chembl", "DUD": "dud"}
SETS = ["AIDS", "BZR_MD", "DD", "ENZYMES", "IMDB-BINARY", "Letter-high", "MUTAG", "NCI1"]
SETS += ["PTC_MR", "Synthie"]
KERNELS = {
    "nspd": "nspd",
    "nspd without measurements and weights": {
        "name": "nspd",
        "node_attributes": False,
        "edge_weights": False,
    },
    "wl-oa": "wl-oa",
    "mdkv": "mdkv",
}
NEAREST = 5
MOST_QUERIES = dict.fromkeys(SETS, 400) | {"DD": 60}  # mdkv is slow on DD's large graphs


def matrix(server, path, kernel, rows):
    reply = server.send("POST", f"{path}/matrix", {"kernel": kernel, "rows": rows, "format": "npy"})
    assert reply.is_success, reply.text
    return np.load(io.BytesIO(reply.content))


def screening_row(server, title, name):
    sys.path.insert(0, str(ROOT / "deploy/python"))
    from graphkin import smiles

    rows = screening.readable(screening.read(require(DATA / f"screening/{name}.csv.gz")))
    path = server.load(name, [smiles(row[2]) | {"id": str(i)} for i, row in enumerate(rows)])
    ours = screening.screen(
        rows, lambda queries: matrix(server, path, "nspd", [*map(str, queries)])
    )
    theirs = screening.screen(rows, screening.ecfp4(rows))
    return [title, len(rows), ours[0], theirs[0], ours[1], theirs[1], f"{ours[1] / theirs[1]:.3f}"]


def same_class_share(values, queries, classes):
    """The percentage of the queries' nearest that have their class. Ties share the last places."""
    values[np.arange(len(queries)), queries] = -1
    last = np.sort(values)[:, [-NEAREST]]
    above, tied, same = values > last, values == last, classes[queries, None] == classes
    places = NEAREST - above.sum(1)
    found = (above & same).sum(1) + places * (tied & same).sum(1) / tied.sum(1)
    return 100 * found.mean() / NEAREST


def nearest_shares(server, name, kernels):
    path = server.load(name.lower(), require(DATA / f"tu/{name}.zip").read_bytes())
    graphs = datasets.read_tu(DATA / f"tu/{name}.zip")
    classes = np.array([graph["class"] for graph in graphs])
    queries = np.random.default_rng(0).permutation(len(graphs))[: MOST_QUERIES[name]]
    ids = [graphs[q]["id"] for q in queries]
    return [same_class_share(matrix(server, path, k, ids), queries, classes) for k in kernels]


def nearest_rows(server):
    shares = []
    for name in SETS:
        shares.append(nearest_shares(server, name, KERNELS.values()))
        yield [name, *shares[-1]]
    yield ["mean", *np.mean(shares, axis=0)]


def main():
    with fresh_server("--max-assignment-vertices", 6000) as server:
        header = ["suite", "molecules", "AUC nspd", "AUC ECFP4", "BEDROC nspd", "BEDROC ECFP4"]
        rows = (screening_row(server, *suite) for suite in SUITES.items())
        table("Finding a drug's relatives", [*header, "ratio"], rows)
        title = f"Percentage of the {NEAREST} nearest that have the query's class"
        table(title, ["set", *KERNELS], nearest_rows(server))
