"""Fixations in the review page: their track, the grid, learning, photographs and search, in a real Chromium.

Each video has two fixations in each second: on a jar for two seconds, on milk for one, and then on none.
"""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from grounding.gaze import Fixation
from grounding.looks.evidence import LookEvidence
from grounding.objects.photos import Photos
from kg import KgtoolError
from study import Ledger, Recognizer, Reviser, Workspace, find_recordings, write_report
from study.coding.corrections.looks import CheckLooks, Place
from study.review.pictures.examples import Box
from study.review.review import Change, Review
from study.review.server.downloads import exported
from study.runs.codings import Codings
from tests.builders import write_video
from tests.scripted import WORDS, Scripted, seen
from tests.study.review.serving import served

LOOKED_AT = ["jar"] * 4 + ["milk"] * 2 + ["-"] * 2
FIXATIONS = tuple(Fixation(number / 2, number / 2 + 0.4, 0.25, 0.5, number + 1) for number in range(len(LOOKED_AT)))


class Watching(Scripted):
    """It is surer of each fixation than of the one before."""

    def check(self, recording):
        pass

    def evidence(self, recording, query):
        return [seen(["take jar"] * 2 + ["pour milk"] * 2, query.vocabulary)]

    def look_evidence(self, recording, vocabulary):
        is_on = np.array(LOOKED_AT)[:, None] == np.array([*vocabulary.nouns, "-"])
        features = np.eye(64)[np.unique(LOOKED_AT, return_inverse=True)[1]]
        return LookEvidence(FIXATIONS, is_on * np.linspace(2.5, 4, len(FIXATIONS))[:, None], features)


def recognizer():
    return Recognizer(WORDS, front_end=Watching())


@pytest.fixture
def videos(tmp_path, monkeypatch):
    """Two videos, which are red on the left, where the fixations are, and blue on the right."""
    monkeypatch.chdir(tmp_path)
    picture = np.zeros((96, 128, 3), np.uint8)
    picture[:, :64, 0] = picture[:, 64:, 2] = 255
    files = [write_video(tmp_path / f"{name}.mp4", [picture] * count) for name, count in (("a", 40), ("b", 41))]
    (tmp_path / "gaze.csv").write_text("time_s,x,y\n" + "".join(f"{step / 10},0.25,0.5\n" for step in range(41)))
    return [replace(recording, gaze=tmp_path / "gaze.csv") for recording in find_recordings(files)]


@pytest.fixture
def looks(videos):
    """A review of a run of fixations alone."""
    with Workspace() as workspace:
        workspace.looks(recognizer(), videos)
    return Review(Ledger(), coder="first")


@pytest.fixture
def both(videos):
    """A review of a run of actions and fixations."""
    with Workspace() as workspace:
        workspace.infer(recognizer(), videos, looks=True)
    return Review(Ledger(), coder="first")


def answers(position=0, coder="first"):
    return Review(Ledger(), coder=coder).sheets[position].looks.checked()


def check(review, indices, noun, position=0, **options):
    places = tuple(Place(FIXATIONS[index].start_s, FIXATIONS[index].end_s, 0.25, 0.5) for index in indices)
    review.apply(position, review.sheet(position).history.version, CheckLooks(places, noun), **options)


def at(tab, number):
    tab["place"].to_contain_text(f"{number} of 8")
    tab.saved()
    tab.page.wait_for_function("() => !video.seeking")
    tab.page.evaluate("new Promise(requestAnimationFrame)")


def group(tab, name):
    return tab.page.locator("#groups section").filter(has=tab.page.locator("h3 span").get_by_text(name, exact=True))


def select_seen(tab, name, count):
    expect(group(tab, name).locator(".tile[data-seen]")).to_have_count(count)
    group(tab, name).get_by_role("button", name="Select seen").click()


def test_one_key_answers_a_fixation_and_goes_on(looks, visit):
    with served(looks) as server:
        tab = visit(server.address)
        tab["video"].to_be_visible()
        tab["verb"].to_be_hidden()
        for number, keys in enumerate(("\n", "2", "x", "nbred\n"), start=1):
            at(tab, number)
            tab.type(keys)
        at(tab, 5)
        tab.type("nkettle\n")
        tab["message"].to_contain_text("“kettle” is not in the codebook")
        tab.press("ArrowDown", "Enter")
        at(tab, 6)
        assert answers() == {0: "jar", 1: "milk", 2: None, 3: "bread", 4: "kettle"}
        tab["recordings"].to_contain_text("5 of 8 fixations")
        tab.page.locator(".look").nth(1).click()
        tab.press("0")
        tab["label"].to_have_text("jar")
        tab.press("z")
        tab["label"].to_have_text("milk")
        assert tab.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1024, 640]
    assert "kettle" in Review(Ledger(), coder="second").vocabulary.nouns


def test_the_report_has_both_tracks(both, visit, tmp_path):
    check(both, [0], "cup")
    write_report(Ledger(), "last", tmp_path / "report.html")
    tab = visit((tmp_path / "report.html").as_uri())
    tab["label"].to_have_text("take jar")
    tab.press("t")
    tab["label"].to_have_text("cup")
    tab.press("j")
    expect(tab.page.locator(".look.selected")).to_have_attribute("title", "jar (guess)")
    tab["dwell"].to_contain_text("jar1.2 s")


def test_a_blind_coder_is_told_no_noun_and_cannot_search(looks, visit):
    with served(Review(Ledger(), coder="second", blind=True)) as server:
        tab = visit(server.address)
        told = tab.page.request.post(tab.page.url.partition("#")[0] + "api/recording", data={"position": 0}).json()
        assert "jar" not in str(told["news"]["looks"])
        refusal = tab.page.request.post(tab.page.url.partition("#")[0] + "api/search", data={"text": "jar"})
        assert "blind" in refusal.text()
        at(tab, 1)
        tab.press("Enter")
        at(tab, 2)
        tab.press("3")
        at(tab, 3)
    assert answers(coder="second") == {1: "bread"}


def test_the_grid_answers_many_across_recordings_in_one_edit(looks, visit):
    with served(looks) as server:
        tab = visit(server.address)
        tab.press("c")
        jars = group(tab, "jar").locator(".tile")
        select_seen(tab, "jar", 8)
        shares = [int(text.strip("%")) for text in jars.all_inner_texts()]
        assert shares == sorted(shares)
        assert shares[0] < shares[-1]
        tab.press("Enter")
        tab["grid-progress"].to_have_text("8 of 16 checked")
        assert answers(0) == answers(1) == dict.fromkeys(range(4), "jar")
        tab.press("z")
        tab["grid-progress"].to_have_text("0 of 16 checked")
        assert answers(0) == answers(1) == {}

        expect(group(tab, "jar").locator("[data-seen]")).to_have_count(8)
        jars.nth(0).click()
        jars.nth(2).click(modifiers=["Shift"])
        tab.type("ncu\n")
        expect(group(tab, "cup").locator(".tile")).to_have_count(3)
        assert (answers(0), answers(1)) == ({0: "cup", 1: "cup"}, {0: "cup"})
        for key, wanted in (("x", {0: None, 1: None}), ("0", {})):
            for tile in tab.page.locator(".tile.checked").all():
                tile.scroll_into_view_if_needed()
                expect(tile).to_have_attribute("data-seen", "")
                tile.click()
            tab.press(key)
            expect(group(tab, "none").locator(".tile")).to_have_count(4 + 3 * bool(wanted))
            assert answers() == wanted


def test_a_crop_that_was_never_on_screen_cannot_be_selected(looks, visit):
    with served(looks) as server:
        tab = visit(server.address)
        tab.page.set_viewport_size({"width": 700, "height": 300})
        tab.press("c")
        expect(group(tab, "jar").locator("[data-seen]")).to_have_count(5)
        tab.page.locator(".tile").first.click()
        tab.page.evaluate("groups.scrollTop = groups.scrollHeight")
        expect(tab.page.locator(".tile").last).to_have_attribute("data-seen", "")
        tab.page.locator(".tile").last.click(modifiers=["Shift"])
        tab.press("Enter")
        tab["grid-progress"].to_have_text("9 of 16 checked")
    assert set(answers().values()) == {"jar", None}


def test_it_learns_but_moves_nothing_that_the_coder_is_looking_at(looks, visit):
    reviser = Reviser(looks, recognizer)
    with served(looks) as server:
        tab = visit(server.address)
        tab.press("c")
        select_seen(tab, "jar", 8)
        check(looks, [1, 2], "cup")
        reviser.catch_up()
        expect(tab.page.locator(".look").nth(3)).to_have_attribute("title", "cup (guess)")
        tab["label"].to_have_text("jar")
        expect(group(tab, "jar").locator("[aria-pressed=true]")).to_have_count(8)
        tab.press("Enter")
        expect(tab.page.locator("#grid .message")).to_contain_text("changed in another tab")
        expect(group(tab, "cup").locator(".tile")).to_have_count(8)
    assert [one.look.noun for one in Codings(Ledger()).of_run(looks.run.id)[1].looks][:5] == [*["cup"] * 4, "milk"]
    looks.apply(0, 1, "undo")
    reviser.catch_up()
    assert looks.sheets[1].looks.guesses == looks.sheets[1].looks.inferred()


def test_checking_fixations_leaves_the_actions_alone(both):
    reviser = Reviser(both, recognizer)
    reviser.catch_up()
    check(both, [0], "cup")
    assert reviser.status.looks_behind == (0, 1)
    reviser.catch_up()
    assert [sheet.revision for sheet in both.sheets.values()] == [0, 0]
    assert (reviser.status.state, reviser.status.looks_behind) == ("ready", ())


def test_changes_are_stored_all_or_none(looks):
    good, bad = (CheckLooks((Place(0, 0.4, 0.25, 0.5),), noun) for noun in ("JAR", "kettle"))
    with pytest.raises(KgtoolError, match="'kettle' is not in the codebook"):
        looks.apply_together([Change(0, 0, good), Change(1, 0, bad)])
    assert answers(0) == {}
    looks.apply_together([Change(0, 0, good), Change(1, 0, bad)], allow_new=True)
    assert (answers(0), answers(1)) == ({0: "jar"}, {0: "kettle"})


def test_a_key_saves_the_crop_or_a_dragged_box_as_a_photo(both, visit):
    folder = both.examples.folder
    with served(both) as server:
        tab = visit(server.address)
        tab["video"].to_be_visible()
        screen = tab.page.locator("#gaze").bounding_box()
        for share, press in ((0.6, tab.page.mouse.down), (0.75, tab.page.mouse.up)):
            tab.page.mouse.move(screen["x"] + share * screen["width"], screen["y"] + share * screen["height"], steps=2)
            press()
        tab.press("i")
        tab["message"].to_contain_text(f"Saved a photo of “jar”: {folder}")
        tab.press("t", "j", "j", "j", "j", "i")
        tab["message"].to_contain_text("Saved a photo of “milk”")
        tab.press("i")
        tab["message"].to_contain_text("saved already")
    (blue,), (red,) = Photos.read(folder).files.values()
    assert [np.asarray(Image.open(file)).mean(axis=(0, 1)).argmax() for file in (blue, red)] == [2, 0]
    assert Image.open(red).size == (24, 24)


def test_any_label_can_have_photos_and_the_recognizer_takes_them_up(looks, tmp_path):
    used = []

    class Noting(Recognizer):
        def replace(self, **changes):
            used.append(changes["photos"])
            return super().replace(**changes)

    review = Review(Ledger(), coder="first", photos=tmp_path / "photos")
    labels = ["../up", "cup/mug", "CON", "100%25", "?"]
    for label in labels:
        check(review, [0], label, allow_new=True)
        for right in (0.4, 0.9):
            review.save_example(0, 0.0, Box(0, 0, right, 1), label)
    photos = Photos.read(tmp_path / "photos")
    assert {label: len(files) for label, files in photos.files.items()} == dict.fromkeys(labels, 2)
    Reviser(review, lambda: Noting(WORDS, front_end=Watching())).catch_up()
    assert used == [photos]
    with pytest.raises(KgtoolError, match="Drag a larger one"):
        review.save_example(0, 0.0, Box(0.99, 0, 2, 1), "jar")


def test_search_opens_the_chosen_stretch(both, visit):
    with served(both) as server:
        tab = visit(server.address)
        tab.press("/")
        tab.type("pour milk\n")
        expect(tab.page.locator("#matches img").first).to_have_js_property("naturalWidth", 128)
        tab.page.locator("#matches button", has_text="b.mp4").first.click()
        expect(tab.page.locator("#recordings [aria-current=true]")).to_contain_text("b.mp4")
        tab["label"].to_have_text("pour milk")


def test_a_download_has_the_fixations(both):
    check(both, [0], "cup")
    archive = zipfile.ZipFile(io.BytesIO(exported(both, "csv").content))
    actions, fixations = (archive.read(name).decode() for name in archive.namelist())
    assert "take,jar" in actions
    assert ",cup," in fixations
