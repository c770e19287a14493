"""What Compare draws and says of a pair."""

import re

import networkx as nx
import pytest
from playwright.sync_api import expect

from tests.browser.common import address, press

PAIR = [
    {"id": "..", "nodes": ["S", "O"], "edges": [[0, 1]], "node_ids": ["sulfur", "oxygen"]},
    {"id": ".", "nodes": ["O", "S", "F"], "edges": [[0, 1], [1, 2]]},
]


def point_at(page, side, letter):
    page.locator(".pair .canvas").nth(side).get_by_text(letter, exact=True).hover()
    return page.locator(".readout")


def halo_count(page, side):
    paths = page.locator(".halos").nth(side).locator("path").all()
    return sum(path.get_attribute("d").count("M") for path in paths)


def test_each_kind_of_measure_says_why(page, visit, server):
    path = server.load("pair", PAIR)
    visit("compare?corpus=pair")
    expect(page.locator("figcaption a")).to_have_text(["..", "."])
    reply = server.post(f"{path}/compare", {"a": "..", "b": ".", "explain": True})
    share = reply["levels"][0]["contributions"]["b"][0] / reply["value"]
    expect(point_at(page, 1, "O")).to_have_text(f"O #0 gives {share:.1%} of the similarity.")
    expect(point_at(page, 1, "F")).to_have_text("F #2 adds nothing.")
    assert [halo_count(page, side) for side in (0, 1)] == [2, 2]

    page.get_by_label("Measure").select_option("mdkv")
    page.get_by_label("Show").select_option(label="Labels alone")
    matched = "S #sulfur is matched with S #1. It adds 0 to the distance."
    expect(point_at(page, 0, "S")).to_have_text(matched)
    expect(point_at(page, 1, "F")).to_have_text("F #2 has no partner. It adds 1 to the distance.")
    assert [halo_count(page, side) for side in (0, 1)] == [0, 1]

    page.get_by_label("Measure").select_option(label="Fewest edits")
    edits = ["Add F #2", re.compile("Add the edge S #1 . F #2")]
    expect(page.locator(".listing tbody tr")).to_have_text(edits)
    expect(point_at(page, 0, "O")).to_have_text("O #oxygen becomes O #0.")
    assert [halo_count(page, side) for side in (0, 1)] == [0, 2]


def test_direction_and_weights_are_drawn_only_where_they_count(page, visit):
    graph = {"nodes": list("abc"), "edges": [[0, 1], [2, 1]], "directed": True}
    graph["edge_weights"] = [1, 9]
    visit(address("compare", corpus="sample", a=graph, b=graph))
    edges = page.locator(".edges").first
    shafts = edges.locator("[stroke-width]")
    expect(shafts).to_have_count(2)
    light, heavy = (float(shaft.get_attribute("stroke-width")) for shaft in shafts.all())
    assert heavy > 3 * light
    tips = re.findall(r"M(\S+) ([^L]+)L", edges.locator(".heads").get_attribute("d"))
    middle = page.locator(".drawing").first.get_by_text("b", exact=True)
    centre = complex(*(float(middle.get_attribute(axis)) for axis in "xy"))
    gaps = [abs(complex(float(x), float(y)) - centre) for x, y in tips]
    assert gaps == pytest.approx([14.5, 14.5], abs=1)  # both point at the rim of b

    visit(
        address(
            "compare", corpus="sample", a=graph, b=graph, kernel={"name": "wl", "direction": False}
        )
    )
    expect(page.locator(".ignored")).to_contain_text("ignores directions and weights")
    expect(edges.locator("path")).to_have_count(1)


def test_running_out_of_time_is_said_and_an_estimate_offered(page, visit, server):
    tangles = [nx.random_regular_graph(3, 40, seed) for seed in range(2)]
    server.load("hard", [{"nodes": ["C"] * 40, "edges": list(each.edges)} for each in tangles])
    visit(address("search", corpus="hard", kernel="ged", seconds=0.02))
    expect(page.locator(".caution")).to_contain_text("nearer graphs may have been missed")

    visit(address("compare", corpus="hard", kernel="ged", seconds=0.02))
    expect(page.locator(".caution")).to_contain_text("known only within these bounds")
    expect(page.locator(".stats dd")).to_have_text(re.compile(r"^\d+ to \d+$"))
    press(page, "Estimate instead")
    expect(page.locator(".stats dt").first).to_have_text("Edits, at most")
    expect(page.locator(".caution")).to_have_count(0)
