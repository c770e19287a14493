"""Evaluating, cancelling, training and predicting."""

import zipfile

from playwright.sync_api import expect

from tests.browser.common import address, downloaded_table, enter, names_on_cards, press
from tests.graphs import molecules
from tests.harness import ROOT


def test_a_model_is_evaluated_trained_and_used(page, visit, server, sample):
    visit("classify?corpus=sample&kernel=wl&folds.json=3")
    press(page, "Evaluate")
    reply = server.post(f"{sample}/evaluate", {"kernel": "wl", "folds": 3})
    counts = [str(count) for row in reply["confusion"] for count in row]
    expect(page.locator(".confusion td")).to_have_text(counts)
    page.reload()
    scores = [f"{reply[key]:.3f}" for key in ("roc_auc", "average_precision")]
    scores += [f"{reply[key]:.1%}" for key in ("accuracy", "balanced_accuracy")]
    expect(page.locator(".stats dd")).to_have_text(scores)
    expect(page.locator(".split")).to_contain_text(f"There are {reply['group_count']} scaffolds")
    expect(page.locator(".curve")).to_have_count(len(reply["classes"]))
    corners = page.locator(".curve").first.get_attribute("d")[1:].split("L")
    assert (corners[0], corners[-1]) == ("0.0 260.0", "260.0 0.0")

    press(page, "Train a model")
    press(page, "Train")
    page.get_by_role("link", name="Predict with it").click()
    enter(page, "Graph", "cortisol")
    predictions = server.post(f"{sample}/models/model/predict", {"neighbours": 5})["predictions"]
    [one] = [each for each in predictions if each["id"] == "cortisol"]
    verdict = ["steroid", f"{one['probabilities']['steroid']:.0%}", "steroid"]
    expect(page.locator(".prediction .stats dd")).to_have_text(verdict)
    expect(names_on_cards(page)).to_have_text([each["id"] for each in one["neighbours"]])
    enter(page, "Graph", "F[U](F)(F)(F)(F)F")
    expect(page.locator(".prediction .caution")).to_contain_text("outside the model's domain")

    press(page, "Predict all")
    assert [(r["id"], r["predicted"], float(r["probability"])) for r in downloaded_table(page)] == [
        (each["id"], each["class"], each["probabilities"][each["class"]]) for each in predictions
    ]


def test_a_number_is_learnt_with_the_kernels_that_the_server_picks(page, visit, server, sample):
    few = {"vertices": {"lt": 14}}
    visit(address("classify", corpus="sample", folds=3, filter=few, protocol="best-of-grid"))
    page.get_by_label("Learn", exact=True).select_option("mass")
    press(page, "Evaluate")
    asked = {"task": "regression", "target": "meta.mass", "protocol": "best-of-grid"}
    reply = server.post(f"{sample}/evaluate", asked | {"folds": 3, "filter": few})
    expect(page.locator(".stats dd").last).to_have_text(f"{reply['r2']:.3f}")
    expect(page.locator(".caution")).to_contain_text("The scores are too high")
    expect(page.locator("summary")).to_contain_text(f"chosen from {len(reply['searched'])}")
    assert page.locator(".dots").get_attribute("d").count("M") == reply["graphs"]
    worst = max(reply["predictions"], key=lambda each: abs(each["predicted"] - each["value"]))
    expect(names_on_cards(page).first).to_have_text(worst["id"])


def test_a_rare_class_that_is_predicted_under_a_half_is_explained(page, visit, server):
    graphs = molecules(60, size=6)
    path = server.load("rare", [g | {"class": str(int(i < 12))} for i, g in enumerate(graphs)])
    server.call("PUT", f"{path}/models/m", {"kernel": "wl", "grid": {"C": [1]}, "folds": 3})
    predictions = server.post(f"{path}/models/m/predict", {})["predictions"]
    odd = next(p for p in predictions if p["class"] == "1" and p["probabilities"]["1"] < 0.5)
    server.call("DELETE", f"{path}/graphs/{odd['neighbours'][1]['id']}")
    visit(address("classify", corpus="rare", model="m", query=odd["id"]))
    expect(page.locator(".prediction dd").get_by_text("class 1").first).to_be_visible()
    expect(page.locator(".prediction")).to_contain_text("Only 20.0% of its training graphs are")
    expect(page.locator(".undrawn")).to_have_text("Not in the corpus")


def test_the_first_releases_models_show(page, start_server, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/faults/fixtures/1.zip") as fixture:
        fixture.extractall(tmp_path)
    server = start_server(db=tmp_path / "fixture.db")
    page.goto(f"{server.url}/#/classify?corpus=drugs&model=mass")
    expect(page.locator(".prediction")).to_contain_text("Train it again")
    page.get_by_label("Model").select_option("kind")
    expect(page.locator(".report dd")).to_have_text(["51.4%", "51.0%"])
    press(page, "Predict all")
    predictions = server.post("/v1/corpora/drugs/models/kind/predict", {})["predictions"]
    assert [row["predicted"] for row in downloaded_table(page)] == [p["class"] for p in predictions]


def test_an_evaluation_can_be_cancelled(page, visit, server):
    server.load("slow", molecules(1500, size=60))
    visit("classify?corpus=slow")
    press(page, "Evaluate")
    press(page, "Cancel")
    expect(page.locator(".results h2")).to_have_text("Cancelled")
    assert server.get("/v1/jobs")["jobs"][0]["state"] == "cancelled"
