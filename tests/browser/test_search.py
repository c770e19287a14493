"""The query box, the choice of a measure, and the list that hits and Browse share."""

import json

from playwright.sync_api import expect

from tests.browser.common import address, downloaded_table, enter, names_on_cards, press, run_curl
from tests.graphs import molecules


def test_a_search_follows_its_form_and_its_hits_download(page, visit, server, sample):
    visit("search?corpus=sample&query=caffeine")
    expect(page.get_by_label("Measure").locator(":checked")).to_have_text("Similar structure")
    expect(page.get_by_label("Radius")).to_be_hidden()
    page.get_by_label("Measure").select_option("wl")
    press(page, "Parameters")
    enter(page, "h", "1")
    press(page, "Filter")
    page.get_by_label("Field").select_option("meta.mass")
    page.get_by_label("Test").select_option("gt")
    enter(page, "Value", "300")
    asked = {"query": "caffeine", "kernel": {"name": "wl", "h": 1}, "k": 20}
    hits = server.post(f"{sample}/search", asked | {"filter": {"meta.mass": {"gt": 300}}})["hits"]
    expect(names_on_cards(page)).to_have_text([hit["id"] for hit in hits])
    expect(page.locator("a.card").first).to_contain_text(hits[0]["meta"]["formula"])
    assert run_curl(page)["hits"] == hits
    assert [
        (row["id"], float(row["similarity"]), row["smiles"]) for row in downloaded_table(page)
    ] == [(hit["id"], hit["value"], hit["meta"]["smiles"]) for hit in hits]


def test_one_box_takes_a_name_a_smiles_or_json(page, visit):
    visit(address("search", corpus="sample", k=1))
    query, first = page.get_by_label("Query", exact=True), names_on_cards(page)
    query.fill("CORT")
    expect(page.locator(".menu span")).to_contain_text(["cortisol", "cortisone"])
    query.press("ArrowDown")
    query.press("Enter")
    expect(query).to_have_value("cortisone")

    enter(page, "Query", "OC(=O)C1=CC=CC=C1OC(C)=O")
    expect(first).to_have_text("aspirin")
    enter(page, "Query", '{"smiles": "NCC(O)=O"}')
    expect(first).to_have_text("glycine")
    enter(page, "Query", "nothing")
    expect(page.get_by_role("alert")).to_have_text("No graph is named “nothing”.")


def test_browsing_finds_sorts_and_downloads_beyond_the_first_page(page, visit, server):
    graphs = molecules(130, size=3)
    del graphs[0]["meta"]["mass"]
    graphs[1]["meta"] = {"mass": 1.9e-209, "vendor": "zeta"}
    server.load("long", graphs)
    visit("browse?corpus=long")
    press(page, "Show more")
    expect(names_on_cards(page)).to_have_text([graph["id"] for graph in graphs[:60]])
    assert [row["id"] for row in downloaded_table(page)] == [graph["id"] for graph in graphs]

    press(page, "Table")
    press(page, "mass")
    by_mass = sorted(graphs, key=lambda graph: graph["meta"].get("mass", 1e9))
    names = page.locator(".graphs a")
    expect(names).to_have_text([graph["id"] for graph in by_mass[:60]])
    expect(page.locator("tbody tr").first).to_contain_text("1.9 × 10⁻²⁰⁹")  # noqa: RUF001
    assert [row["id"] for row in downloaded_table(page)] == [graph["id"] for graph in by_mass]
    page.get_by_label("Find").fill("ZETA")
    expect(names).to_have_text(["m1"])
    page.reload()
    expect(names).to_have_text(["m1"])


def test_a_pasted_graph_is_edited_by_keyboard(page, visit):
    visit("search?corpus=sample&k.json=1")
    press(page, "Edit")
    bonds = [[0, 1, "single"], [0, 2, "single"], [2, 3, "double"], [2, 4, "single"]]
    glycine = {"nodes": ["C", "N", "C", "O", "O"], "edges": bonds}
    page.get_by_label("The graph as JSON").fill(json.dumps(glycine))
    for key in ("ArrowRight", "Enter"):  # a carbon on the first vertex
        page.locator(".editor .canvas").press(key)
    press(page, "Use this graph")
    expect(page.locator("a.card").first).to_contain_text("alanine")
    expect(page.locator("a.card").first).to_contain_text("1.000")


def test_editing_keeps_direction_weights_and_measurements(page, visit):
    visit("search?corpus=sample&k.json=1")
    press(page, "Edit")
    graph = {
        "nodes": ["a", "b", "c"],
        "edges": [[0, 1], [2, 1]],
        "directed": True,
        "edge_weights": [2, 3],
        "node_attributes": [[5], [6], [7]],
    }
    text = page.get_by_label("The graph as JSON")
    text.fill(json.dumps(graph))
    press(page, "Remove")
    for key in ("ArrowRight", "Enter"):
        page.locator(".editor .canvas").press(key)
    rest = {"nodes": ["b", "c"], "edges": [[1, 0]], "edge_weights": [3]}
    assert json.loads(text.input_value()) == graph | rest | {"node_attributes": [[6], [7]]}

    press(page, "Join")  # the arc back, which must leave the first alone
    for key in ("ArrowRight", "Enter") * 2:
        page.locator(".editor .canvas").press(key)
    with page.expect_request("**/search") as sent:
        press(page, "Use this graph")
    both = {"edges": [[1, 0], [0, 1]], "edge_weights": [3, 1], "node_attributes": [[6], [7]]}
    assert sent.value.post_data_json["query"] == graph | rest | both
