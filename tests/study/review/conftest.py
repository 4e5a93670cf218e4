"""A real Chromium, for the tests of the page and of what plays in it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import missing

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
