"""The map's route on molecules: its time, and whether its picture shows structure or size."""

import numpy as np

from tests.api.test_embedding import neighbours_kept
from tests.bench import common

HEADER = ["kernel", "method", "seconds", "10 nearest kept", "correlation of each axis with size"]
SIZES = [2_000, 20_000]


def quality_rows(server, corpus):
    sizes = [len(each["nodes"]) for each in server.get(f"{corpus}/graphs?limit=10000")["graphs"]]
    for kernel in ("nspd", "mdkv"):
        pairs = server.post(f"{corpus}/pairs", {"kernel": kernel, "k": 10})["pairs"]
        for method in ("neighbours", "scaling"):
            asked = {"kernel": kernel, "method": method}
            reply = server.post(f"{corpus}/embedding", asked)
            correlations = abs(np.corrcoef(sizes, np.transpose(reply["points"]))[0, 1:])
            yield (
                kernel,
                method,
                common.best_curl(server, f"{corpus}/embedding", asked),
                f"{neighbours_kept(reply, pairs):.0%}",
                " and ".join(f"{each:.2f}" for each in correlations),
            )


def speed_rows(server, corpus):
    for kernel in ("nspd", "wl"):
        server.post(f"{corpus}/embedding", {"kernel": kernel, "limit": 1})  # fills the cache
        for size in SIZES:
            asked = {"kernel": kernel, "limit": size}
            yield (
                kernel,
                size,
                *(
                    common.best_curl(server, f"{corpus}/embedding", asked | {"method": method})
                    for method in ("neighbours", "scaling")
                ),
            )


def main():
    with common.fresh_server() as server:
        table = common.require(common.DATA / "molecules/BBBP.csv").read_bytes()
        server.post("/v1/corpora/bbbp/graphs?id_column=name&class_column=p_np", table)
        common.table("The map of BBBP", HEADER, quality_rows(server, "/v1/corpora/bbbp"))
        corpus = server.load("bench", common.require(common.MOSES).read_bytes())
        header = ["kernel", "graphs", "seconds by neighbours", "seconds by scaling"]
        common.table("Embedding MOSES", header, speed_rows(server, corpus))
