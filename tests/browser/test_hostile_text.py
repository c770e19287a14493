"""Text from a corpus stays text in every view and download, and fits on a phone."""

import csv
import io
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.common import address, downloaded_table, names_on_cards, press, run_curl

TEXT = '=<b>it\'s, "bold" & 100% $HOME?#' + "long" * 15
NUMBER = f"@{TEXT}"
GRAPHS = [
    {
        "id": f"{TEXT}/{i}",
        "nodes": [TEXT, "<i>", *["__proto__"] * (i // 2)],
        "node_ids": [f"{TEXT}{v}" for v in range(2 + i // 2)],
        "edges": [[0, 1, TEXT], [1, 1]],
        "class": [TEXT, "constructor"][i % 2],
        "meta": {TEXT: TEXT, NUMBER: -i, "__proto__": [TEXT]},
    }
    for i in range(12)
]
VIEWS = [
    ("", {}),
    ("browse", {}),
    ("browse", {"layout": "table", "show": "duplicates"}),
    ("search", {"filter": {"class": TEXT}, "find": "bold"}),
    ("compare", {}),
    ("compare", {"kernel": "ged", "b": f"{TEXT}/5"}),
    ("matrix", {}),
    ("map", {"colour": f"meta.{TEXT}", "box": [[0, 0], [800, 640]]}),
    ("classify", {"model": TEXT}),
    ("classify", {"model": NUMBER}),
    ("classify", {"model": TEXT, "all": True}),
    ("classify", {"model": NUMBER, "all": True, "layout": "table"}),
    ("api", {}),
]


@pytest.fixture(scope="module", autouse=True)
def corpus(server):
    path = server.load(quote(TEXT), [*GRAPHS, {"nodes": [], "class": TEXT}])
    study = {"kernel": "wl", "folds": 2}
    server.call("PUT", f"{path}/models/{quote(TEXT)}", study)
    regression = {"task": "regression", "target": f"meta.{NUMBER}"}
    server.call("PUT", f"{path}/models/{quote(NUMBER)}", study | regression)


def assert_sound(page, where):
    expect(page.locator("[aria-busy=true], .frame:empty, .undrawn, .problem")).to_have_count(0)
    expect(page.locator("b", has_text="bold")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, where


def test_every_view_keeps_it_as_text_and_fits_a_phone(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    visit("api")
    for view, state in VIEWS:
        expect(page.locator("main h1")).to_be_visible()
        page.evaluate("document.querySelector('main').replaceChildren()")
        visit(address(view, corpus=TEXT, **state))
        expect(page.locator("main h1")).to_be_visible()
        assert_sound(page, view)
        if view != "api":
            expect(page.locator("main")).to_contain_text("=<b>it's")
        if view == "search":
            expect(names_on_cards(page).first).to_have_text(f"{TEXT}/2")
            assert run_curl(page)["hits"][0]["class"] == TEXT
    tabs = [tab.bounding_box() for tab in page.locator("nav a").all()]
    assert len({tab["y"] for tab in tabs}) == 1
    assert tabs[-1]["x"] + tabs[-1]["width"] <= 360


def test_an_evaluation_and_its_predictions_keep_it_as_text(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(address("classify", corpus=TEXT, kernel="wl", folds=2))
    for target, chart in [("class", ".curve"), (f"meta.{NUMBER}", ".dots")]:
        page.get_by_label("Learn", exact=True).select_option(target)
        press(page, "Evaluate")
        expect(page.locator(chart)).to_be_attached()
        assert_sound(page, target)

    visit(address("classify", corpus=TEXT, model=TEXT, all=True))
    expect(page.get_by_label("Model")).to_have_value(TEXT)
    rows = downloaded_table(page)
    assert {row["predicted"] for row in rows} <= {f"'{TEXT}", "constructor"}
    assert rows[0]["nearest other in training"] == f"'{TEXT}/1"


def test_no_download_has_a_formula(page, visit):
    visit(address("browse", corpus=TEXT, layout="table"))
    from_the_server = downloaded_table(page)
    press(page, NUMBER)
    expect(page.locator(".graphs a").first).to_have_text(f"{TEXT}/11")
    for rows in (from_the_server, downloaded_table(page)):
        [row] = [row for row in rows if row["id"] == f"'{TEXT}/4"]
        assert (row["class"], row[f"'{TEXT}"], row[f"'{NUMBER}"]) == (f"'{TEXT}", f"'{TEXT}", "-4")


def test_a_file_and_its_columns_may_have_any_name(page, visit, server):
    page.set_viewport_size({"width": 360, "height": 700})
    table = io.StringIO()
    csv.writer(table).writerows([["smiles", TEXT, NUMBER], ["CCO", TEXT, TEXT]])
    visit("")
    file = {"name": f"{NUMBER}.csv", "mimeType": "text/csv", "buffer": table.getvalue().encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_label("Class").select_option(NUMBER)
    assert_sound(page, "the dialog")
    press(page, "Upload")
    expect(page.locator(".notice")).to_contain_text(f"Added 1 graph to “{NUMBER}”")
    assert_sound(page, "the receipt")
    assert server.get(f"/v1/corpora/{quote(NUMBER)}")["classes"] == {TEXT: 1}
