import csv
import json
import os
import subprocess
from urllib.parse import urlencode

from tests.harness import ROOT

SAMPLE = ROOT / "server/dashboard/sample.csv"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def address(view, **state):
    pairs = {
        key if isinstance(value, str) else f"{key}.json": (
            value if isinstance(value, str) else json.dumps(value)
        )
        for key, value in state.items()
    }
    return f"{view}?{urlencode(pairs)}"


def names_on_cards(page):
    return page.locator("a.card > strong")


def downloaded_table(page):
    with page.expect_download() as download:
        press(page, "Download CSV")
    with open(download.value.path(), newline="") as file:
        return list(csv.DictReader(file))


def run_curl(page):
    press(page, "Copy as curl")
    command = page.locator("dialog pre").inner_text()
    press(page, "Close")
    without_proxies = {"PATH": os.environ["PATH"]}
    return json.loads(subprocess.check_output(command, shell=True, env=without_proxies))
