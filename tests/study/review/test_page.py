"""The review page and the report, in a real Chromium.

The `video` run has "take jar" from 0 to 2 s, `SECOND` from 2 to 4 s, a gap, and `THIRD` from 6 to 8 s.
"""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from reasoning import Timeline
from study import Ledger, Recognizer, Workspace, find_recordings, write_report
from study.coding.corrections import Label
from study.coding.corrections.operations import Check, Shown
from study.review.review import Review
from study.review.reviser import Status
from study.runs.ledger import StoredRecording
from tests.builders import write_video
from tests.study.conftest import ODD, OnVideo
from tests.study.review.serving import served, stored

SECOND, THIRD = "=1+1 </script>", "a'b\"c crème"


@pytest.fixture
def server(video):
    with served() as server:
        yield server


@pytest.fixture
def tab(server, visit):
    tab = visit(server.address)
    tab["video"].to_be_visible()
    return tab


def infer(path):
    with Workspace() as workspace:
        workspace.infer(Recognizer(ODD, front_end=OnVideo(), seed=1), find_recordings([path]))


def test_enter_confirms_what_is_on_screen_and_plays_the_next_to_its_end(tab):
    tab.press("Enter")
    tab["label"].to_have_text(SECOND)
    tab.page.wait_for_function("() => video.paused && video.currentTime > 3.9")
    assert tab.page.evaluate("video.currentTime") < 4
    tab["label"].to_have_text(SECOND)

    tab.go_to(5)
    tab["label"].to_have_text("No segment here")
    tab.press("Enter")
    tab["label"].to_have_text(THIRD)
    assert stored() == [(0, 2, "take jar")]

    tab.go_to(1)
    tab.press("ArrowRight")
    frame_times_s = Review(Ledger()).sheets[0].footage.frame_times_s
    assert tab.page.evaluate("video.currentTime") == pytest.approx(frame_times_s[frame_times_s > 1][0], abs=0.001)
    assert tab.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1024, 640]
    assert "token" not in tab.page.url


def test_the_next_guess_is_awaited_and_the_selected_one_stays_put(video, visit):
    review, reviser = Review(Ledger(), coder="first"), SimpleNamespace(status=Status("learning"))
    first, second, third = review.sheets[0].guesses
    with served(review, reviser=reviser) as server:
        tab = visit(server.address)
        tab.page.evaluate("performance.now = () => 0")  # The wait for the guesses then has no end.
        tab.press("Enter", "Enter")
        tab["state"].to_have_text("✓ Checked")
        tab.press("Enter")
        with review.changed:
            review.sheets[0].revise([first, replace(second, configurations=third.configurations), third])
            reviser.status = Status("ready")
            review.announce()
        tab["label"].to_have_text(THIRD)
        assert stored() == [(0, 2, "take jar")]

        with review.changed:
            review.sheets[0].revise([first, second, replace(third, configurations=first.configurations)])
            review.announce()
        tab.shows("take jar (checked)", f"{THIRD} (guess)", "take jar (guess)")
        tab.press("k")
        tab.shows("take jar (checked)", f"{SECOND} (guess)", "take jar (guess)")


def test_quick_keys_are_kept_in_order_and_can_be_undone(tab):
    tab.press("1", "j", "x", "j", "1")
    tab.shows("take jar (checked)", f"{THIRD} (checked)")
    expect(tab.page.locator("[data-command=undo]")).to_contain_text(f"Undo: check {THIRD}")
    tab.press("z", "Control+z")
    tab.shows("take jar (checked)", f"{SECOND} (guess)", f"{THIRD} (guess)")
    tab.press("Shift+Z")
    tab.shows("take jar (checked)", f"{THIRD} (guess)")
    tab.go_to(3)
    tab["label"].to_have_text("Nothing is done here")
    tab.press("0")
    tab["label"].to_have_text(SECOND)


def test_a_bracket_just_past_an_end_extends_that_segment(tab):
    tab.go_to(2.2)
    expect(tab.page.locator("[data-command=end-here]")).to_contain_text("End “take jar”")
    tab.press("]")
    tab["label"].to_have_text("take jar")
    tab.press("1")
    tab.go_to(4.3)
    tab.press("]")
    tab["label"].to_have_text(SECOND)
    tab.press("1")
    tab.saved()
    assert stored() == [(0, 2.2, "take jar"), (2.2, 4.3, SECOND)]


def test_segments_are_dragged_drawn_split_joined_and_reviewed(tab):
    tab.drag(1.98, 1.5)
    tab["end"].to_have_value("0:01.50")
    tab.drag(4.5, 5.5)
    tab.type("ta\ncre\n")
    tab["label"].to_have_text("take crème")
    tab.go_to(7)
    tab.press("s")
    tab["end"].to_have_value("0:07.00")
    tab.press("g")
    tab["end"].to_have_value("0:08.00")
    tab.page.fill("#start", "6,25")
    tab.press("Enter")
    tab.go_to(8)
    tab.press("Shift+R")
    tab.saved()
    times_s = [time_s for start_s, end_s, _ in stored() for time_s in (start_s, end_s)]
    assert times_s == pytest.approx([0, 1.5, 1.5, 4, 4.5, 5.5, 6.25, 8], abs=0.02)
    assert Review(Ledger(), coder="first").sheets[0].progress().reviewed_s == pytest.approx(8)


def test_a_slip_is_no_label_and_why_explains_only_the_label_shown(tab):
    tab.press("j")
    tab["why"].to_contain_text('supports the object "</script>"')
    tab.type("vtkae\n")
    tab["label"].to_have_text("take </script>")
    tab["why"].to_contain_text(f"Checked by first. kgtool had guessed “{SECOND}”")
    tab["why"].not_to_contain_text("supports")
    tab["show-graph"].to_be_hidden()

    tab.type("nkettle\n")
    tab["message"].to_contain_text("“kettle” is not in the codebook")
    assert stored() == [(2, 4, "take </script>")]
    tab.press("ArrowDown", "Enter")
    tab["label"].to_have_text("take kettle")
    for noun, shown in (("ja", "jar"), ("creme", "jar, crème")):
        tab.type(f"o{noun}\n")
        tab["label"].to_have_text(f"take kettle ({shown})")
    tab.page.get_by_title("Remove jar").click()
    tab["label"].to_have_text("take kettle (crème)")

    tab.press("e")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="CSV").click()
    assert "take,kettle" in download.value.path().read_text("utf-8")


def test_two_tabs_follow_each_other_and_a_stale_one_never_overwrites(server, tab, visit):
    other = visit(server.address)
    tab.press("1")
    other["state"].to_have_text("✓ Checked")

    with other.page.expect_request("**/api/poll"):
        other.page.route("**/api/poll", lambda route: None)  # It hears no more news.
    tab.type("vta")
    tab.press("Tab")
    tab.type("cre\n")
    tab["label"].to_have_text("take crème")
    other.press("x")
    other["message"].to_contain_text("changed in another tab")
    other["label"].to_have_text("take crème")
    assert stored() == [(0, 2, "take crème")]


def test_a_lost_server_is_shown_and_found_again(video, visit):
    with served() as first:
        tab = visit(first.address)
        tab.press("1")
        tab["state"].to_have_text("✓ Checked")
    tab["lost"].to_contain_text("editing is off")
    tab.press("j", "1")
    tab["verb"].to_be_disabled()
    with served(port=first.port) as second:
        visit(second.address)
        tab["lost"].to_be_hidden()
        tab.shows("take jar (checked)", f"{SECOND} (guess)", f"{THIRD} (guess)")
    assert stored() == [(0, 2, "take jar")]


def test_mpeg4_plays_and_corrections_survive_a_new_run_and_a_move(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    pictures = [np.full((48, 64, 3), 3 * number, np.uint8) for number in range(80)]
    infer(write_video(tmp_path / "old" / "a.mp4", pictures, codec="mpeg4"))
    write_report(Ledger(), "last", "report.html")
    visit((tmp_path / "report.html").as_uri())["screen-note"].to_contain_text("(mpeg4) will not play")
    with served() as server:
        tab = visit(server.address)
        tab["video"].to_be_visible()
        tab.press("Enter")
        tab.page.wait_for_function("() => video.currentTime > 2.2")

    shutil.move(tmp_path / "old", tmp_path / "new")
    with served() as server:
        visit(server.address)["video"].to_be_visible()
    infer(tmp_path / "new" / "a.mp4")
    shutil.rmtree(tmp_path / "new")
    with served() as server:
        tab = visit(server.address)
        tab["recordings"].to_contain_text("1 of 3 checked")
        tab["screen-note"].to_contain_text("--study")


def test_a_blind_coder_starts_from_nothing(video, visit):
    with served(Review(Ledger(), coder="second", blind=True)) as server:
        tab = visit(server.address)
        tab.shows()
        tab.press("m")
        tab.go_to(1.5)
        tab.type("mata\n\n")
        tab.shows("take (checked)")
    assert stored("second") == [(0, 1.5, "take")]


def test_a_still_is_shown_and_the_next_recording_is_offered(video, visit, tmp_path):
    ledger = Ledger()
    guess = replace(ledger.guesses(ledger.run("last").id, 0)[0], end_s=0.0)
    run = ledger.start("stills", "best", "stills", ledger.provenance(ledger.run("last").id))
    for position, colour in enumerate(("red", "blue")):
        Image.new("RGB", (40, 30), colour).save(file := tmp_path / f"{colour}.tif")
        ledger.add(run, position, StoredRecording.of(find_recordings([file])[0]), Timeline((guess,)))
    ledger.finish(run)
    with served() as server:
        tab = visit(server.address)
        tab["still"].to_have_js_property("naturalWidth", 40)
        tab.press("Enter")
        tab["message"].to_contain_text("Press U")
        tab.press("u")
        expect(tab.page.locator("#recordings [aria-current=true]")).to_contain_text("blue.tif")
    assert stored() == [(0, 0, "take jar")]


def test_the_report_shows_the_coding_and_says_when_the_video_is_missing(video, visit, kgtool, tmp_path):
    Review(Ledger(), coder="first").apply(0, 0, Check(Shown(0, 2, Label("take", "crème"))))
    out = tmp_path / "pages" / "report.html"
    assert kgtool("report", "last", "--out", out).code == 0
    tab = visit(out.as_uri())
    tab["video"].to_be_visible()
    tab.press("x", "Enter")
    tab.shows("take crème (checked)", f"{SECOND} (guess)", f"{THIRD} (guess)")
    tab["activities"].to_contain_text("take crème2.0 s")
    tab["why"].to_contain_text("</script>")
    tab.page.click("#show-graph")
    tab.page.wait_for_function("() => document.querySelector('#graph img').naturalWidth > 100")

    assert kgtool("report", "last", "--out", out, "--guesses", "--force").code == 0
    video.unlink()
    tab.page.reload()
    tab["label"].to_have_text("take jar")
    tab["screen-note"].to_contain_text("The video is missing")
    tab.page.wait_for_function("() => still.naturalWidth > 100 && !still.hidden")
