"""The page, in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from study import Ledger, read_manifest, write_report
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
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or missing("Chromium"), args=QUIET)


@pytest.fixture
def page(browser, video, tmp_path):
    write_report(Ledger(), "last", tmp_path / "pages" / "report.html")
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )
    page.goto((tmp_path / "pages" / "report.html").as_uri())
    yield page
    page.close()
    assert faults == []


def click_time(page, seconds):
    page.click("#timeline", position={"x": page.locator("#timeline").bounding_box()["width"] * seconds / 8, "y": 20})


def test_corrections_survive_a_reload_and_only_they_become_labels(page, video, tmp_path):
    expect(page.locator("#video")).to_be_visible()
    click_time(page, 1)
    page.keyboard.press("n")
    page.keyboard.type('=cup, "big"\n')
    click_time(page, 1.5)
    page.keyboard.press("]")
    page.keyboard.press("j")
    expect(page.locator("#title")).to_contain_text("=1+1 </script>")
    expect(page.locator("#graph")).to_contain_text("</script>")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 of 3 checked")
    with page.expect_download() as download:
        page.keyboard.press("s")
    rows = read_manifest(download.value.path())
    assert [(row.verb, row.noun) for row in rows] == [("take", '=cup, "big"'), ("", ""), ("a'b\"c", "crème")]
    assert (rows[0].path, rows[0].gaze.name, rows[0].span.end_s) == (
        video,
        "coffee-gaze.txt",
        pytest.approx(1.5, abs=0.03),
    )


def test_segments_are_added_deleted_and_restored(page):
    click_time(page, 5)
    page.keyboard.press("a")
    page.keyboard.type("take\n")
    expect(page.locator("#progress")).to_have_text("1 of 4 checked")
    page.keyboard.press("k")
    page.keyboard.press("x")
    expect(page.locator("#activities")).not_to_contain_text("</script>")
    page.keyboard.press("z")
    expect(page.locator("#activities")).to_contain_text("</script>")


def test_thumbnails_stand_in_for_a_video_that_cannot_play(page, video):
    video.unlink()
    page.reload()
    expect(page.locator("#still")).to_be_visible()
    assert page.evaluate("document.getElementById('still').naturalWidth") > 100
