"""python -m tests.bench.chart redraws the figures page's chart from the page's own tables."""

import re

from matplotlib import rcParams
from matplotlib.figure import Figure

from tests.harness import ROOT

PAGE = ROOT / "docs/performance.md"
PANELS = [
    ("Mapping distance kernels", "× the plain C baseline, one thread", "linear"),
    ("Histogram kernels", "× GraKeL, first matrix", "log"),
]


def ratios_under(heading):
    """The columns marked × in the first table under a heading: {column: {row: ratio}}."""
    lines = re.search(rf"## {heading}\n.*?((?:^\|[^\n]*\n)+)", PAGE.read_text(), re.S | re.M)[1]
    header, _, *rows = (
        [cell.strip(" *`") for cell in line.split("|")] for line in lines.splitlines()
    )
    return {
        name.strip("× `"): {row[1]: float(row[i].replace(",", "")) for row in rows}
        for i, name in enumerate(header)
        if "×" in name
    }


rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9})
figure = Figure(figsize=(9, 3.2), layout="constrained")
for axes, (heading, unit, scale) in zip(figure.subplots(1, 2), PANELS, strict=True):
    columns = ratios_under(heading)
    for i, (name, ratios) in enumerate(columns.items()):
        places = [row + (i - (len(columns) - 1) / 2) * 0.27 for row in range(len(ratios))]
        axes.bar(places, ratios.values(), 0.25, label=name)
    axes.set_xticks(range(len(ratios)), [re.sub("(?<=.{8})[ -]", "\n", row) for row in ratios])
    axes.set(title=heading, ylabel=unit, yscale=scale, ylim=(scale == "log", None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.1))
figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None})
