"""The default evaluation, beside a random forest on ECFP4 under the same scaffold-grouped folds.

HIV's forest takes most of the time: about twenty minutes on two cores.
"""

import csv
import gzip
import time

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles
from sklearn import ensemble, metrics, model_selection

from tests.bench.common import DATA, cpu_seconds, fresh_server, require, table, wait_until_idle

# The file, the target's column, and whether that is a quantity.
MOLECULES = {
    "BBBP": ("BBBP.csv", "p_np", False),
    "Lipophilicity": ("Lipophilicity.csv.gz", "exp", True),
    "Tox21 SR-MMP": ("tox21.csv.gz", "SR-MMP", False),
    "HIV": ("HIV.csv.gz", "HIV_active", False),
}
# With the accuracy to reach, which is that published for WL-OA, and our repeats.
GRAPHS = {"NCI1": (85, 1), "IMDB-BINARY": (73, 10)}
FOLDS, THREADS = 5, 2


def read(file, target):
    """The SMILES, molecules and targets of the rows that have all three."""
    path = require(DATA / "molecules" / file)
    with (gzip.open if file.endswith(".gz") else open)(path, "rt") as lines, rdBase.BlockLogs():
        rows = [row for row in csv.DictReader(lines) if row["smiles"] and row[target]]
        found = [(r["smiles"], Chem.MolFromSmiles(r["smiles"]), float(r[target])) for r in rows]
    smiles, molecules, targets = zip(*(each for each in found if each[1]), strict=True)
    return smiles, molecules, np.array(targets)


def forest(molecules, targets, splits, is_quantity):
    """Its score over all predictions, and its seconds on the clock and on the processors."""
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    bits = np.array([generator.GetFingerprintAsNumPy(each) for each in molecules], np.float32)
    options = {"n_jobs": THREADS, "random_state": 0}
    if is_quantity:
        machine, method = ensemble.RandomForestRegressor(100, **options), "predict"
    else:
        machine, method = ensemble.RandomForestClassifier(500, **options), "predict_proba"
    began = time.perf_counter(), time.process_time()
    found = model_selection.cross_val_predict(machine, bits, targets, cv=splits, method=method)
    spent = time.perf_counter() - began[0], time.process_time() - began[1]
    if is_quantity:
        return metrics.root_mean_squared_error(targets, found), *spent
    return metrics.roc_auc_score(targets, found[:, 1]), *spent


def evaluate(graphs, body):
    """The reply, its seconds on the clock and on the processors, and the server's peak in MiB."""
    with fresh_server("--threads", THREADS) as server:
        path = server.load("models", graphs)
        wait_until_idle(server)
        began = time.perf_counter(), cpu_seconds(server)
        reply = server.post(f"{path}/evaluate", body, timeout=None)
        spent = time.perf_counter() - began[0], cpu_seconds(server) - began[1]
        return reply, *spent, server.memory("VmHWM") >> 20


def molecule_row(title, file, target, is_quantity):
    smiles, molecules, targets = read(file, target)
    scaffolds = [MurckoScaffoldSmiles(mol=each) for each in molecules]
    splits = list(model_selection.GroupKFold(FOLDS).split(targets, targets, scaffolds))
    graphs = [{"id": i, "smiles": each, "class": targets[i]} for i, each in enumerate(smiles)]
    body = {"folds": [test.tolist() for _, test in splits]}
    reply, *costs = evaluate(graphs, body | ({"task": "regression"} if is_quantity else {}))
    theirs, *their_costs = forest(molecules, targets, splits, is_quantity)
    metric = "rmse" if is_quantity else "roc_auc"
    return [title, len(graphs), metric, reply[metric], theirs, *costs, *their_costs]


def graph_row(title, published, repeats):
    archive = require(DATA / f"tu/{title}.zip").read_bytes()
    reply, seconds, *_ = evaluate(archive, {"repeats": repeats})
    return [title, reply["split"], repeats, 100 * reply["accuracy"], published, seconds]


def main():
    table(
        "Nested accuracy with default settings",
        ["set", "split", "repeats", "ours", "to reach", "seconds"],
        (graph_row(title, *rest) for title, rest in GRAPHS.items()),
    )
    costs = ["seconds", "CPU seconds", "MiB", "forest's seconds", "forest's CPU seconds"]
    table(
        "Five scaffold-grouped folds, on two threads",
        ["set", "molecules", "metric", "ours", "forest", *costs],
        (molecule_row(title, *rest) for title, rest in MOLECULES.items()),
    )
