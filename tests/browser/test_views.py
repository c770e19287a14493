"""Each view shows what the API says."""

import json
import os
import subprocess
from urllib.parse import quote, urlencode

import numpy as np
from playwright.sync_api import expect

from tests.browser.common import press
from tests.graphs import molecules

VIEWS = ["", "browse", "search", "compare", "matrix", "map", "classify", "api"]


def names_on_cards(page):
    return page.locator("a.card > strong")


def run_curl(page):
    press(page, "Copy as curl")
    command = page.locator("dialog pre").inner_text()
    press(page, "Close")
    without_proxies = {"PATH": os.environ["PATH"]}
    return json.loads(subprocess.check_output(command, shell=True, env=without_proxies))


def test_browsing_turns_pages_and_keeps_its_place_in_the_address(page, visit, server, sample):
    ids = [graph["id"] for graph in server.get(f"{sample}/graphs")["graphs"]]
    visit("browse?corpus=sample")
    expect(names_on_cards(page)).to_have_text(ids[:24])
    press(page, "Next")
    expect(names_on_cards(page)).to_have_text(ids[24:48])
    page.reload()
    expect(names_on_cards(page)).to_have_text(ids[24:48])
    page.go_back()
    expect(names_on_cards(page)).to_have_text(ids[:24])


def test_a_search_follows_its_form(page, visit, server, sample):
    visit("search?corpus=sample&query=caffeine")
    page.get_by_label("Kernel", exact=True).select_option("wl")
    page.get_by_label("h", exact=True).fill("1")
    press(page, "Add a condition")
    page.get_by_label("Field").select_option("meta.mass")
    page.get_by_label("Test").select_option("gt")
    page.get_by_label("Value").fill("300")
    page.keyboard.press("Enter")
    asked = {"query": "caffeine", "kernel": {"name": "wl", "h": 1}, "k": 15}
    reply = server.post(f"{sample}/search", asked | {"filter": {"meta.mass": {"gt": 300}}})
    expect(names_on_cards(page)).to_have_text([hit["id"] for hit in reply["hits"]])
    assert run_curl(page)["hits"] == reply["hits"]

    page.get_by_label("Query id").fill("nothing")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('"nothing"')


def test_a_smiles_is_typed_in_place_of_an_id(page, visit):
    visit("search?corpus=sample")
    page.get_by_label("Query id").fill("OC(=O)C1=CC=CC=C1OC(C)=O")
    page.keyboard.press("Enter")
    expect(page.locator("a.card").first).to_contain_text("aspirin")


def test_a_pasted_graph_is_edited_by_keyboard(page, visit):
    visit("search?corpus=sample")
    press(page, "Edit or paste")
    bonds = [[0, 1, "single"], [0, 2, "single"], [2, 3, "double"], [2, 4, "single"]]
    glycine = {"nodes": ["C", "N", "C", "O", "O"], "edges": bonds}
    page.get_by_label("The graph as JSON").fill(json.dumps(glycine))
    for key in ("ArrowRight", "Enter"):  # a carbon on the first vertex
        page.locator(".editor .canvas").press(key)
    press(page, "Use this graph")
    expect(page.locator("a.card").first).to_contain_text("alanine")
    expect(page.locator("a.card").first).to_contain_text("distance 0")


def test_editing_keeps_direction_weights_and_measurements(page, visit):
    visit("search?corpus=sample")
    press(page, "Edit or paste")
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


def test_pointing_at_a_vertex_shows_its_partner(page, visit, server):
    a = {"id": "a", "nodes": ["S", "O"], "edges": [[0, 1]], "node_ids": ["sulfur", "oxygen"]}
    server.load("pair", [a, {"id": "b", "nodes": ["O", "S", "F"], "edges": [[0, 1], [1, 2]]}])
    server.call("PUT", "/v1/corpora/pair", {"kernel": "mdkv"})
    visit("compare?corpus=pair")
    page.get_by_role("button", name="Level 0").click()
    left, right = page.locator(".pair .canvas").all()
    for side, letter, text in [
        (left, "S", "S #sulfur is matched with S #1, at a cost of 0."),
        (right, "F", "F #2 has no partner, at a cost of 1."),
    ]:
        side.get_by_text(letter, exact=True).hover()
        expect(page.locator(".readout")).to_have_text(text)

    page.get_by_label("Kernel", exact=True).select_option("wl")
    expect(page.locator(".listing tbody tr")).to_have_count(2)
    expect(page.locator(".listing")).to_contain_text("Shared features")


def test_a_matrix_downloads_and_opens_its_pairs(page, visit, server, sample):
    visit("matrix?corpus=sample&order=corpus")
    whole = server.post(f"{sample}/matrix", {})
    with page.expect_download() as download:
        press(page, "NPY")
    assert np.load(download.value.path()).tolist() == whole["values"]
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.get_by_role("application").press(key)
    expect(page.locator("figcaption strong")).to_have_text(whole["rows"][1:3])


def test_a_large_corpus_is_sampled_and_the_page_says_so(page, visit, server):
    server.load("large", molecules(6000, size=4))
    for view, count in [("matrix", "200"), ("map", "5,000")]:
        visit(f"{view}?corpus=large")
        expect(page.locator(".results h2")).to_have_text(
            f"A random sample of {count} of 6,000 graphs"
        )
    page.get_by_role("application").press("ArrowRight")
    chosen = page.locator(".preview strong").inner_text()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Query id")).to_have_value(chosen)


def test_the_reference_lists_every_operation(page, visit, server):
    visit("api")
    paths = server.get("/openapi.json")["paths"].values()
    count = sum(len(item.keys() - {"parameters"}) for item in paths)
    expect(page.locator("summary .tag")).to_have_count(count)


def test_awkward_names_stay_text_and_no_view_overflows_a_phone(page, visit, server):
    text = '<b>it\'s "bold" & 100% $HOME?#' + "long" * 15
    graphs = [
        {"id": f"{text}/{i}", "nodes": [text, "<i>"], "edges": [[0, 1], [1, 1]], "class": text}
        for i in range(2)
    ]
    server.load(quote(text), [*graphs, {"nodes": [], "meta": {text: text}}])
    page.set_viewport_size({"width": 360, "height": 700})
    for view in VIEWS:
        page.goto("about:blank")
        visit(f"{view}?{urlencode({'corpus': text})}")
        expect(page.locator("main h1")).to_be_visible()
        expect(page.locator("[aria-busy=true], .frame:empty, .undrawn, .problem")).to_have_count(0)
        expect(page.locator("b", has_text="bold")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        if view == "search":
            expect(names_on_cards(page).first).to_have_text(f"{text}/1")
            assert run_curl(page)["hits"][0]["class"] == text
