"""Butina's clusters and MaxMin's picks on molecules, against RDKit's on ECFP4.

Neither side's time includes making its features. CPU seconds count every thread.
"""

import time

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator
from rdkit.ML.Cluster import Butina
from rdkit.SimDivFilters import MaxMinPicker

from tests.bench import common

SIZE, PICKS, TANIMOTO = 20_000, 1_000, 0.6

# At these values the kernels make about as many clusters as that Tanimoto similarity does.
THRESHOLDS = {"nspd": 0.45, "wl-oa": 0.78}


def rdkit_clusters(fingerprints):
    """Butina would turn a triangle into a square matrix of doubles, so it is given a square."""
    distances = np.zeros((len(fingerprints),) * 2, np.float32)
    for i in range(1, len(fingerprints)):
        row = DataStructs.BulkTanimotoSimilarity(fingerprints[i], fingerprints[:i], True)
        distances[i, :i] = row
    distances += distances.T
    return Butina.ClusterData(distances, len(fingerprints), 1 - TANIMOTO, isDistData=True)


def rdkit_picks(fingerprints):
    return MaxMinPicker().LazyBitVectorPick(fingerprints, len(fingerprints), PICKS, [0])


def rdkit_rows(graphs):
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    molecules = (Chem.MolFromSmiles(each["meta"]["smiles"]) for each in graphs)
    fingerprints = list(map(generator.GetFingerprint, molecules))
    for route, action in (("clusters", rdkit_clusters), ("diverse", rdkit_picks)):
        wall, cpu = time.perf_counter(), time.process_time()
        found = len(action(fingerprints))
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        yield route, "RDKit, ECFP4", len(graphs), found, wall, cpu


def our_rows(graphs):
    with common.fresh_server() as server:
        corpus = server.load("bench", graphs)
        for kernel, least in THRESHOLDS.items():
            server.post(f"{corpus}/diverse", {"kernel": kernel, "k": 1})  # fills the cache
            common.wait_until_idle(server)
            for route, key, asked in (
                ("clusters", "clusters", {"kernel": kernel, "min_value": least}),
                ("diverse", "picks", {"kernel": kernel, "k": PICKS}),
            ):
                wall, cpu = time.perf_counter(), common.cpu_seconds(server)
                reply = server.send("POST", f"{corpus}/{route}", asked, timeout=None)
                cpu, wall = common.cpu_seconds(server) - cpu, time.perf_counter() - wall
                yield route, kernel, len(graphs), len(reply.json()[key]), wall, cpu


def rows():
    graphs = common.dataset("MOSES")
    yield from rdkit_rows(graphs[:SIZE])
    for size in (SIZE // 10, SIZE, 10 * SIZE):
        yield from our_rows(graphs[:size])


def main():
    header = ["work", "by", "graphs", "clusters or picks", "seconds", "CPU seconds"]
    common.table("Clusters and diverse picks on MOSES", header, rows())
