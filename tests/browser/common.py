from tests.harness import ROOT

SAMPLE = ROOT / "server/dashboard/sample.csv"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
