"""The matrix, the map and the reference show what the API says."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.common import downloaded_table, names_on_cards, press
from tests.graphs import molecules


def test_a_matrix_downloads_and_opens_its_pairs(page, visit, server, sample):
    visit("matrix?corpus=sample&order=corpus")
    whole = server.post(f"{sample}/matrix", {})
    with page.expect_download() as download:
        press(page, "NPY")
    assert np.load(download.value.path()).tolist() == whole["values"]
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        page.get_by_role("application").press(key)
    expect(page.locator("figcaption a")).to_have_text(whole["rows"][1:3])


def test_a_large_corpus_is_sampled_and_the_page_says_so(page, visit, server):
    server.load("large", molecules(1200, size=4))
    for view, count in [("matrix", "200"), ("map", "1,000")]:
        visit(f"{view}?corpus=large&kernel=wl" + "&size.json=1000" * (view == "map"))
        expect(page.locator(".results h2").first).to_have_text(
            f"A random sample of {count} of 1,200 graphs"
        )
    page.get_by_role("application").press("ArrowRight")
    chosen = page.locator(".preview strong").inner_text()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Query", exact=True)).to_have_value(chosen)


def test_the_map_is_coloured_by_a_number_and_a_selection_is_listed(page, visit, server, sample):
    visit("map?corpus=sample")
    page.get_by_label("Colour by").select_option("meta.mass")
    masses = sorted(graph["meta"]["mass"] for graph in server.get(f"{sample}/graphs")["graphs"])
    expect(page.locator(".scale small").last).to_have_text(f"{masses[-2]:.0f}")

    box = page.get_by_role("application").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 3)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 3)
    page.mouse.up()
    reply = server.post(f"{sample}/embedding", {})
    x = np.array(reply["points"])[:, 0]
    left_half = np.array(reply["ids"])[x < (x.min() + x.max()) / 2].tolist()
    assert [row["id"] for row in downloaded_table(page)] == left_half


def test_duplicates_clusters_and_a_diverse_pick_are_a_click_away(page, visit, server):
    graphs = molecules(8, size=12)
    copies = [graphs[of] | {"id": name} for of, name in [(2, "x"), (5, "y"), (5, "z")]]
    path = server.load("copies", graphs + copies)
    visit("map?corpus=copies")
    press(page, "Duplicates")
    expect(names_on_cards(page)).to_have_text(["m5", "y", "z", "m2", "x"])
    expect(page.locator(".cards h3")).to_have_text(["Group 1: 3 graphs", "Group 2: 2 graphs"])
    press(page, "Clusters")
    clusters = server.post(f"{path}/clusters", {"min_value": 0.3})["clusters"]
    members = [id for each in clusters if len(each["members"]) > 1 for id in each["members"]]
    expect(names_on_cards(page)).to_have_text(members)
    press(page, "Diverse pick")
    picks = server.post(f"{path}/diverse", {"k": 30})["picks"]
    expect(names_on_cards(page)).to_have_text([pick["id"] for pick in picks])


def test_the_reference_lists_every_operation(page, visit, server):
    visit("api")
    paths = server.get("/openapi.json")["paths"].values()
    count = sum(len(item.keys() - {"parameters"}) for item in paths)
    expect(page.locator("summary .tag")).to_have_count(count)
