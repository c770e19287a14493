"""Every kernel that the server lists has a form, and compares two graphs."""

from playwright.sync_api import expect

from tests.browser.common import address, enter, press

A = {
    "id": "a",
    "nodes": list("xyzxy"),
    "edges": [[0, 1, "calls"], [1, 2, "calls"], [2, 3, "reads"], [3, 4, "calls"]],
    "directed": True,
}
B = A | {"id": "b", "nodes": list("xyzzz")}


def test_each_has_a_form_and_draws_labels_only_if_they_count(page, visit, server):
    path = server.load("kinds", [A, B])
    visit("compare?corpus=kinds")
    press(page, "Parameters")
    shown = """([name, last]) => {
      const area = document.querySelector(".results[aria-busy=false]");
      const text = (selector) => document.querySelector(selector)?.textContent ?? "";
      return area && area.firstChild !== last && text(".parameters .tag") === name && {
        all: area.textContent, hint: text(".readout"), ignored: text(".ignored"),
        letters: area.querySelectorAll(".drawing text:not(.caption)").length,
        arrows: area.querySelectorAll(".heads").length,
      };
    }"""
    for kernel in server.get("/v1/kernels")["kernels"]:
        name = kernel["name"]
        last = page.query_selector(".results[aria-busy=false] > *")
        page.get_by_label("Measure", exact=True).select_option(name)
        seen = page.wait_for_function(shown, arg=[name, last]).json_value()
        asked = {"a": "a", "b": "b", "kernel": name}
        reply = server.post(f"{path}/compare", asked)
        explains = server.send("POST", f"{path}/compare", asked | {"explain": True}).is_success
        assert f"Similarity{reply['value']:.3f}" in seen["all"] or reply["value"] < 0.001, name
        assert "undefined" not in seen["all"], name
        assert ("no explanation" in seen["hint"]) == (not explains), name
        is_blind = reply["distance"] == 0  # the two differ in their vertices' labels alone
        assert kernel["ignores_node_labels"] == is_blind, name
        assert ("vertex labels" in seen["ignored"], not seen["letters"]) == (is_blind,) * 2, name
        assert seen["arrows"] == (0 if name == "graphlet" else 2), name


def test_a_framework_has_the_form_of_its_base_and_sees_what_that_sees(page, visit, server):
    server.load("based", [A, B])
    visit(address("compare", corpus="based", kernel={"name": "wl", "direction": False}))
    press(page, "Parameters")
    page.get_by_label("Base").select_option("edge-histogram")
    expect(page.locator(".ignored")).to_contain_text("ignores vertex labels, so")
    with page.expect_request(lambda request: '"h":0' in (request.post_data or "")) as sent:
        enter(page, "h", "0")
    based = {"name": "wl", "base": {"name": "edge-histogram"}, "h": 0}
    assert sent.value.post_data_json["kernel"] == based
    features = page.locator(".listing td:first-child")
    expect(features).to_have_text(["edges: calls", "edges: reads"])
    page.get_by_label("Base").select_option(label="none")
    expect(page.locator(".ignored")).to_have_count(0)
