"""How well some kernels classify with their defaults, by the server's nested evaluation over C."""

from tests.bench.common import DATA, fresh_server, require, table

SETS = ["MUTAG", "PTC_MR", "ENZYMES", "IMDB-BINARY"]
KERNELS = {
    "`wl`": "wl",
    "`shortest-path`": "shortest-path",
    "`edge-histogram`": "edge-histogram",
    "`graphlet`": "graphlet",
    "`graphlet` with `minmax`": {"name": "graphlet", "similarity": "minmax"},
    "`pyramid-match`": "pyramid-match",
    "`propagation`": "propagation",
    "`core`": "core",
    "`wl` over `shortest-path`": {"name": "wl", "base": "shortest-path"},
}


def accuracy(server, name, kernel):
    body = {"kernel": kernel, "grid": {"C": [1, 10, 100, 1000]}}
    return 100 * server.post(f"/v1/corpora/{name}/evaluate", body)["accuracy"]


def main():
    with fresh_server() as server:
        for name in SETS:
            archive = require(DATA / f"tu/{name}.zip").read_bytes()
            headers = {"content-type": "application/zip"}
            server.post(f"/v1/corpora/{name}/graphs", archive, headers=headers)
        rows = (
            [title, *(accuracy(server, name, kernel) for name in SETS)]
            for title, kernel in KERNELS.items()
        )
        table("Accuracy of an SVM, in percent", ["kernel", *SETS], rows)
