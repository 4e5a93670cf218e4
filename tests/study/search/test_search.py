"""Search over real videos, with an encoder that sees only colours."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from grounding import Vocabulary
from grounding.evidence import Recording, Span
from grounding.objects.encoder import ImageEncoder
from grounding.summary import Summary
from kg import KgtoolError, KnowledgeGraph
from kgtool_support.arrays import unit_rows
from study import PRESETS, Ledger, Recognizer, correct, read_manifest
from study.coding.corrections import Corrections, Label, Stretch
from study.runs.batch import run_batch
from study.search import Searcher
from study.search.candidates import Candidate, Candidates, candidates_of
from study.search.phrase import Phrase, Wording
from study.search.scoring import Scores
from tests.builders import write_video
from tests.scripted import WORDS, ScriptedLooks, scripted

COLOURS = {"tomato": (250, 0, 0), "lettuce": (0, 250, 0), "plum": (0, 0, 250)}
SALAD = Vocabulary(("take", "cut"), ("tomato", "lettuce"))
SETTINGS = PRESETS["fast"].changed(hands=False, precision="fp32")


class Colours:
    """Embeds a picture as its mean colour, and a text as the colour of the food that it names."""

    side_px, has_patches = 16, False

    def images(self, pictures):
        return unit_rows(np.array([[*np.asarray(picture).mean(axis=(0, 1)), 10] for picture in pictures]))

    def texts(self, texts):
        return unit_rows(np.array([[*(name in text for name in COLOURS), 0.1] for text in texts], np.float32))


@pytest.fixture
def infer(home, tmp_path, monkeypatch):
    """Store a run in a folder that has two videos. Afterwards, encoding a frame is an error."""
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    monkeypatch.setattr(ImageEncoder, "model", Colours())
    for name, foods in {"a.mp4": ("tomato", "lettuce"), "b.mp4": ("lettuce", "plum")}.items():
        write_video(name, [np.full((32, 32, 3), COLOURS[food], np.uint8) for food in foods for _ in range(20)], fps=2)

    def run(*recordings, settings=SETTINGS):
        recordings = recordings or [Recording(Path(name), name) for name in ("a.mp4", "b.mp4")]
        run_batch(Recognizer(SALAD, settings), recordings, Ledger(), home)
        monkeypatch.setattr(Colours, "images", None)

    return run


def best(text, **options):
    (match,) = Searcher(Ledger(), "last", **options).search(text, limit=1)
    return match.file, round(match.start_s), round(match.end_s)


def drop_summaries(home):
    with closing(sqlite3.connect(home / "cache/embeddings.sqlite")) as database, database:
        assert database.execute("DELETE FROM arrays WHERE key LIKE '% scales'").rowcount


def test_the_command_ranks_stretches_with_their_labels(infer, kgtool):
    infer()
    rows = kgtool("search 'cutting a tomato' --limit 3 --format json").json
    assert [row["rank"] for row in rows] == [1, 2, 3]
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert (rows[0]["file"], rows[0]["start_s"], rows[0]["end_s"], rows[0]["noun"]) == ("a.mp4", 0, 10, "tomato")
    assert kgtool("search plum last --format csv").out.startswith("rank,file,start_s,end_s,score,verb,noun,checked")


def test_a_word_outside_the_vocabulary_is_found_without_the_videos(infer):
    infer(settings=SETTINGS.changed(views=[{"crop": 20}]))
    for video in Path().glob("*.mp4"):
        video.unlink()
    assert best("a plum") == ("b.mp4", 10, 20)


def test_a_lost_summary_is_made_from_the_cached_frames_of_a_moved_study(infer, home, tmp_path):
    infer()
    drop_summaries(home)
    (tmp_path / ".far").mkdir()
    shutil.move("b.mp4", tmp_path / ".far")
    (notice,) = Searcher(Ledger(), "last").notices
    assert "searched: b.mp4." in notice
    assert "--study" in notice
    assert best("plum", study=tmp_path / ".far") == ("b.mp4", 10, 20)


def test_recordings_that_left_the_cache_are_named_and_not_encoded(infer, home, kgtool):
    infer()
    (home / "cache/embeddings.sqlite").unlink()
    outcome = kgtool("search tomato --format json")
    assert "a.mp4, b.mp4. Their features are not in the cache. Repeat the run's `kgtool infer`" in outcome.err
    assert {row["noun"] for row in outcome.json} == {"tomato"}


def test_given_spans_and_stills_are_found_as_they_are(infer):
    Image.new("RGB", (32, 32), COLOURS["tomato"]).save("c.png")
    spans = (Span(13, 16), Span(1, 3), Span(2, 2.1))
    infer(Recording(Path("b.mp4"), "b.mp4", spans=spans), Recording(Path("c.png"), "c.png"))
    assert best("plum") == ("b.mp4", 13, 16)
    assert best("tomato") == ("c.png", 0, 0)
    assert len(Searcher(Ledger(), "last").search("plum")) == 4


def test_a_checked_label_comes_first_as_soon_as_it_is_given(infer):
    infer()
    searcher = Searcher(Ledger(), "last")
    assert searcher.search("washing tomatoes")[0].file == "a.mp4"
    Path("labels.csv").write_text("file,start_s,end_s,verb,noun\nb.mp4,2,4,wash,tomato\n")
    correct(Ledger(), read_manifest("labels.csv"), coder="first")
    first, second = searcher.rows(searcher.search("washing tomatoes", limit=2))
    assert (first["file"], first["start_s"], first["verb"], first["checked"]) == ("b.mp4", 2, "wash", True)
    assert (second["file"], second["checked"]) == ("a.mp4", False)


def test_a_run_with_its_own_front_end_is_searched_by_its_labels(home, write, kgtool):
    path = write("a.txt", "take jar\n" * 3 + "pour milk\n" * 3)
    run_batch(scripted(), [Recording(path, "a.txt")], Ledger(), home)
    outcome = kgtool("search 'pouring milk' --format json")
    assert [(row["start_s"], row["verb"]) for row in outcome.json] == [(3, "pour")]
    assert "Only the labels of these recordings are searched: a.txt" in outcome.err
    for text, cause in {" ?! ": "no word", "a" * 201: "201 characters", "a\udcffb": "not text"}.items():
        with pytest.raises(KgtoolError, match=cause):
            Searcher(Ledger(), "last").search(text)


def test_a_run_of_fixations_alone_is_refused(home, write):
    recording = Recording(write("a.txt", "take jar\n"), "a.txt")
    run_batch(Recognizer(WORDS, front_end=ScriptedLooks()), [recording], Ledger(), home, tracks=("looks",))
    with pytest.raises(KgtoolError, match="only fixations"):
        Searcher(Ledger(), "last")


@pytest.fixture
def wording():
    with KnowledgeGraph() as graph:
        return Wording(graph.knowledge().index, Vocabulary(("pour", "turn-on"), ("water", "milk")))


def test_a_phrase_is_split_after_its_verb(wording):
    phrases = {
        "Pour milk": ("pour", "milk"),
        "someone is pouring the milk": ("pour", "the milk"),
        "pours": ("pour", ""),
        "turning on a tap": ("turn on", "a tap"),
        "cut bread": ("cut", "bread"),
        "washing": ("wash", ""),
        "water bottle": ("", "water bottle"),
        "chopping board": ("", "chopping board"),
        "a woman with a {red} hat": ("", "woman with a red hat"),
        "the": ("", "the"),
    }
    assert {text: wording.parse(text) for text in phrases} == {text: Phrase(*own) for text, own in phrases.items()}


def test_motion_tells_apart_stretches_that_look_alike(wording):
    motions = np.array([[0.9, 0.9, 0.1, 0.1], [0.1, 0.1, 0.9, 0.9]], np.float16)
    actions = np.array(["picking up", "pouring"])
    summary = Summary(np.arange(4) + 0.5, np.ones((4, 1), np.int8), np.ones(4), actions, motions)
    candidates = Candidates.of([Candidate(0, 2), Candidate(2, 4)], {})
    for text, expected in {"pouring milk": 1, "taking milk": 0}.items():
        scores = Scores.of(wording.parse(text), wording, [Label()], {0: summary}, np.ones(1))
        assert scores.of_candidates(0, candidates).argmax() == expected


def test_the_time_between_segments_is_searched_in_pieces():
    take, cut = Label("take", "jar"), Label("cut", "bread")
    corrections = Corrections([Stretch(3, 5, "checked", cut)])
    assert sorted(candidates_of([Candidate(0.5, 4, take)], corrections, 13)) == [
        Candidate(0.5, 3, take),
        Candidate(3, 5, cut, checked=True),
        Candidate(5, 9),
        Candidate(9, 13),
    ]


def test_a_brief_action_is_found_inside_a_guess_and_matches_do_not_overlap():
    numbers = {}
    candidates = Candidates.of([Candidate(0, 6, Label("pour", "milk"))], numbers).with_windows(numbers)
    scores = candidates.means(np.arange(6) + 0.5, np.array([0, 0, 0, 0, 1, 1.0]))
    first, *others = candidates.best(scores, 9, may_overlap=False)
    assert (candidates.starts_s[first], candidates.ends_s[first]) == pytest.approx((4, 6))
    assert list(numbers)[candidates.label_numbers[first]] == Label(noun="milk")
    assert candidates.ends_s[others].max() <= 4


def test_importing_it_needs_no_torch():
    subprocess.run([sys.executable, "-c", "import sys, study.search; assert 'torch' not in sys.modules"], check=True)
