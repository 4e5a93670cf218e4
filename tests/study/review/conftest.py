"""A real Chromium, for the tests of the page and of what plays in it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import missing
from tests.study.review.tabs import Tab

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright runs, its event loop keeps other tests from starting their own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or missing("Chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens an address in a new tab. No tab may fail, break its security policy, or ask anything of another host."""
    context, faults = browser.new_context(viewport={"width": 1024, "height": 640}), []
    local = ("http://127.0.0.1:", "file:", "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    context.on("weberror", lambda error: faults.append(error.error))

    def visit(address):
        tab = Tab(context.new_page())
        tab.page.goto(address)
        tab["label"].not_to_be_empty()
        return tab

    yield visit
    context.close()
    assert faults == []
