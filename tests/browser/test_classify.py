"""Evaluating, cancelling, training and predicting."""

from playwright.sync_api import expect

from tests.browser.common import downloaded_table, enter, press
from tests.graphs import molecules


def test_a_model_is_evaluated_trained_and_used(page, visit, server, sample):
    visit("classify?corpus=sample&kernel=wl&folds.json=3")
    press(page, "Evaluate")
    reply = server.post(f"{sample}/evaluate", {"kernel": "wl", "folds": 3})
    counts = [str(count) for row in reply["confusion"] for count in row]
    expect(page.locator(".confusion td")).to_have_text(counts)
    page.reload()
    expect(page.locator(".stats").first).to_contain_text(f"{reply['accuracy']:.1%}")

    press(page, "Train a model")
    press(page, "Train")
    page.get_by_role("link", name="Predict with it").click()
    enter(page, "Graph", "cortisol")
    expect(page.locator(".prediction .stats dd")).to_have_text("steroid")
    rows = downloaded_table(page)
    asked = {"queries": [row["id"] for row in rows]}
    predictions = server.post(f"{sample}/models/model/predict", asked)["predictions"]
    assert [row["predicted"] for row in rows] == [each["class"] for each in predictions]
    assert len(rows) == reply["graphs"]


def test_an_evaluation_can_be_cancelled(page, visit, server):
    server.load("slow", molecules(1500, size=60))
    visit("classify?corpus=slow")
    press(page, "Evaluate")
    press(page, "Cancel")
    expect(page.locator(".results h2")).to_have_text("Cancelled")
    assert server.get("/v1/jobs")["jobs"][0]["state"] == "cancelled"
