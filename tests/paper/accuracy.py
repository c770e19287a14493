"""The paper's accuracy table, with the default grid and the default seed."""

from typing import NamedTuple

from tests.bench.common import DATA, fresh_server, require, table

KERNELS = {
    "MDKS": "mdks",
    "MDKV": "mdkv",
    "St-MDKV": "st-mdkv",
    "NHK": "nh",
    "WLSK": "wl",
    "HCK": "hck",
}

# The paper's folds are random, and it chooses by plain accuracy.
PAPER = {"groups": "none", "metric": "accuracy", "class_weight": "none"}


class Column(NamedTuple):
    archive: str
    edge_labels: bool
    published: list[float]  # in the order of KERNELS


COLUMNS = [
    Column("MUTAG_H", True, [92.6, 94.1, 91.5, 92.6, 92.0, 92.0]),
    Column("MUTAG_H", False, [91.0, 93.6, 90.4, 90.4, 90.4, 91.0]),
    Column("PTC_MR", True, [64.2, 64.0, 64.9, 60.8, 62.8, 63.1]),
    Column("PTC_H", False, [63.1, 66.9, 64.0, 55.8, 64.2, 65.4]),
    Column("ENZYMES", False, [61.2, 65.3, 63.0, 45.0, 58.5, 57.2]),
]


def rows(server, corpus, column):
    for (title, name), published in zip(KERNELS.items(), column.published, strict=True):
        kernel = {"name": name, "edge_labels": column.edge_labels}
        best, nested = (
            server.post(f"{corpus}/evaluate", PAPER | {"kernel": kernel, "protocol": protocol})
            for protocol in ("best-of-grid", "nested")
        )
        chosen = best["ranking"][0]["parameters"]
        yield [
            title,
            f"{published:.1f}",
            f"{100 * best['accuracy']:.1f}",
            f"{100 * best['accuracy'] - published:+z.1f}",
            f"{100 * nested['accuracy']:.1f} ± {100 * nested['std']:.1f}",
            ", ".join(
                template.format(chosen[key])
                for key, template in (
                    ("h", "h {}"),
                    ("form", "{}"),
                    ("sigma_scale", "σ × {}"),
                    ("C", "C {}"),
                )
                if key in chosen
            ),
        ]


def rerun(archive):
    folder = DATA / "tu" if (DATA / "tu").is_dir() else DATA
    with fresh_server() as server:
        corpus = server.load(archive, require(folder / f"{archive}.zip").read_bytes())
        for column in (column for column in COLUMNS if column.archive == archive):
            table(
                archive + ", with edge labels" * column.edge_labels,
                ["kernel", "paper", "best-of-grid", "gap", "nested", "best of the grid"],
                rows(server, corpus, column),
            )
