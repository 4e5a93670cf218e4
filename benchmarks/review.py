"""How soon an edit, and the guesses that learn from it, show in Chromium, in a study of 20,000 segments.

It is the part `review` of `benchmarks.studies`. The front end is scripted, and its features are as wide as real ones.
"""

import shutil
import statistics
import threading
import zlib
from dataclasses import replace

import numpy as np

from benchmarks.common import scratch, show
from grounding import Vocabulary
from kg import KnowledgeGraph
from study import Ledger, Recognizer, find_recordings
from study.review.review import Review
from study.review.reviser import Reviser
from study.review.server import ReviewServer
from study.runs.ledger import StoredRecording
from tests.scripted import seen

RECORDINGS, SEGMENTS_EACH, MOMENTS_A_SEGMENT = 40, 500, 4
MOMENTS_A_SECOND, FEATURES = 1.5, 7000
EDITS = 40
WORDS = Vocabulary(
    ("take", "open", "pour", "close", "put", "cut", "stir", "spread", "shake", "fold"),
    ("jar", "milk", "bread", "knife", "cup", "spoon", "cheese", "honey", "tea", "sugar", "water", "coffee"),
)
TIME_AN_EDIT = """async (key) => {
  const text = (id) => document.getElementById(id).textContent;
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await painted(); while (!text("saving").includes("Saved"));
  const shown = performance.now();
  if (!text("message").startsWith("Saved")) throw new Error(`Nothing was saved: ${text("message")}`);
  while (text("learning") !== "Guesses up to date") await painted();
  return [shown - start, performance.now() - start];
}"""


class Wide:
    """Sees a different activity in each few moments, with noise. The recording's name is the seed."""

    def check(self, recording):
        pass

    def evidence(self, recording, query):
        random = np.random.default_rng(zlib.crc32(recording.path.name.encode()))
        verbs, nouns = (
            np.array(words)[random.integers(1, len(words), SEGMENTS_EACH).cumsum() % len(words)]
            for words in (WORDS.verbs, WORDS.nouns)
        )
        lines = np.repeat([f"{verb} {noun}" for verb, noun in zip(verbs, nouns, strict=True)], MOMENTS_A_SEGMENT)
        plain = seen(lines.tolist(), WORDS)
        directions = np.random.default_rng(0).standard_normal((plain.features.shape[1], FEATURES), np.float32)
        features = plain.features.astype(np.float32) @ directions
        features += random.standard_normal(features.shape, np.float32)
        times = {"start_s": plain.start_s / MOMENTS_A_SECOND, "end_s": plain.end_s / MOMENTS_A_SECOND}
        return [replace(plain, **times, features=features / np.sqrt(FEATURES, dtype=np.float32))]


def new_page(playwright):
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    return browser.new_page()


def stored_study(recordings: int) -> tuple[Ledger, Recognizer]:
    """A finished run. Its recordings have no pictures, so that no time goes to decoding."""
    home = scratch()
    recognizer = Recognizer(WORDS, knowledge=KnowledgeGraph(home=home).knowledge(), front_end=Wide())
    ledger = Ledger(home=home)
    run = ledger.start("study", "best", "study", recognizer.provenance())
    for position in range(recordings):
        (file := home / f"{position:02}.rec").write_text(file.name)
        (recording,) = find_recordings([file])
        timeline = recognizer.timeline(Wide().evidence(recording, None), recording.name)
        ledger.add(run, position, StoredRecording.of(recording), timeline)
    ledger.finish(run)
    return ledger, recognizer


def review(recordings: int = RECORDINGS, edits: int = EDITS) -> None:
    from playwright.sync_api import sync_playwright

    ledger, recognizer = stored_study(recordings)
    reviewed = Review(ledger, coder="benchmark")
    server = ReviewServer(reviewed, port=0)
    with Reviser(reviewed, lambda: recognizer) as reviser, sync_playwright() as playwright:
        threading.Thread(target=server.run, args=[reviser], daemon=True).start()
        page = new_page(playwright)
        page.goto(server.address)
        page.get_by_text("Guesses up to date").wait_for(timeout=120_000)
        timings_ms = []
        for number in range(edits):
            timings_ms.append(page.evaluate(TIME_AN_EDIT, "1112x"[number % 5]))
            page.keyboard.press("j")
            page.wait_for_timeout(500)  # A quick coder's look at the next segment.
        server.stop()
    study = f"{recordings} recordings, {reviewed.run.segments:,} segments"
    for name, times_ms in zip(("an edit shows", "the guesses are updated"), zip(*timings_ms, strict=True), strict=True):
        show(study, name, f"median {statistics.median(times_ms):.0f} ms", f"worst {max(times_ms):.0f} ms")
