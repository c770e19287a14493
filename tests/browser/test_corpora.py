"""Getting in: the key, the sample, uploads and their questions."""

import gzip
import json
import re

from playwright.sync_api import expect

from tests.browser.common import SAMPLE, press


def choose_file(page, name, text):
    file = {"name": name, "mimeType": "application/json", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)
    press(page, "Upload")


def test_an_empty_server_offers_the_sample_which_can_be_deleted(page, start_server):
    server = start_server()
    page.goto(server.url)
    press(page, "Load the sample")
    count = len(SAMPLE.read_text().splitlines()) - 1
    expect(page.locator(".notice")).to_contain_text(f"Added {count} graphs")
    expect(page.locator(".corpus")).to_contain_text("steroid")
    assert server.get("/v1/corpora/sample")["graphs"] == count

    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("How alike are your graphs?")
    assert server.get("/v1/corpora")["corpora"] == []


def test_each_refusal_of_an_upload_becomes_a_choice(page, start_server):
    server = start_server()
    network = {
        "directed": True,
        "nodes": [{"id": 1, "charge": 0, "element": "C"}, {"id": 2, "charge": 0, "element": "O"}],
        "links": [{"source": 1, "target": 2}],
    }
    page.goto(server.url)
    choose_file(page, "network.json", json.dumps(network))
    press(page, "element")
    expect(page.locator(".corpus")).to_contain_text("network")
    assert server.get("/v1/corpora/network")["labels"] == {"C": 1, "O": 1}

    choose_file(page, "torn.jsonl", '{"nodes": ["C"]}\n{"nodes": ["C"], "edges": [[0, 7]]}\n')
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Nothing was stored.*line 2"))
    press(page, "Skip the bad graphs")
    expect(page.locator(".notice")).to_contain_text("Added 1 graph to “torn”, skipped 1.")

    choose_file(page, "empty.json", "[]")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored")
    expect(page.locator(".notice")).to_have_count(0)


def test_a_table_dropped_on_any_view_has_its_columns_chosen(page, visit, server):
    lines = [f"{'C' * i}O,{'C' * i}N,alcohol {i},{i % 2},{i / 4}" for i in range(1, 13)]
    table = "\n".join(["parent smiles,product smiles,Name,toxic,logp", *lines])
    visit("api")
    expect(page.locator("main h1")).to_be_visible()
    drop = """(bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "amines.csv.gz"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop, list(gzip.compress(table.encode())))
    page.get_by_label("SMILES").select_option("product smiles")
    expect(page.get_by_role("columnheader", name="parent smiles")).to_be_visible()
    press(page, "Upload")
    expect(page.locator(".notice")).to_contain_text("Added 12 graphs")
    first = server.get("/v1/corpora/amines/graphs/alcohol 1")
    assert (first["nodes"], first["class"], first["meta"]["logp"]) == (["C", "N"], "1", 0.25)


def test_it_asks_for_the_key_and_keeps_it_out_of_commands(page, start_server):
    server = start_server("--api-key", "the-writing-key", "--read-key", "the-reading-key")
    page.goto(server.url)
    for key, reply in [("a typo", "not one of this server's keys"), ("the-reading-key", "Drop")]:
        page.get_by_label("Key", exact=True).fill(key)
        press(page, "Continue")
        expect(page.locator("body")).to_contain_text(reply)
    press(page, "Load the sample")
    page.get_by_label("Key", exact=True).fill("the-writing-key")
    press(page, "Continue")
    expect(page.locator(".corpus")).to_contain_text("sample")
    press(page, "Copy as curl")
    expect(page.get_by_role("dialog")).to_contain_text("Bearer $GRAPHKIN_API_KEY")
