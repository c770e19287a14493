"""The system's Chromium on a real server. A script error or a breach of policy fails a test.

The policy forbids any request to another server.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.common import SAMPLE

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")  # Ubuntu's name
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def sample(server):
    return server.load("sample", SAMPLE.read_bytes())


@pytest.fixture
def page(browser):
    faults = []

    def note(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1280, "height": 860}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error.stack))
        opened.on("console", note)
        yield opened
    assert faults == []


@pytest.fixture
def visit(page, server, sample):
    """Opens an address of the server that has the sample."""
    return lambda address: page.goto(f"{server.url}/#/{address}")
