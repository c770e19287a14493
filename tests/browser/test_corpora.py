"""Getting in: the key, the sample, uploads and their questions."""

import json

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
    expect(page.get_by_role("alert")).to_contain_text("line 2")
    press(page, "Skip the bad graphs")
    expect(page.locator(".notice")).to_contain_text("Added 1 graph to “torn”, skipped 1.")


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
