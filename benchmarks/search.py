"""How often `search` finds each true GTEA activity, and how long it takes over 40 hours.

The weights were chosen on a run of the Cheese and Coffee videos. The windows inside guesses were added after a look at
the misses on all four, so the other two are not wholly unseen. A stretch is right if its intersection over union
with a true segment of the activity is at least 0.25; or, by the second rule, if its middle lies in one.
Arguments: any of `accuracy` and `speed`.
"""

import resource
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, extract_home, run_parts, scratch, show
from grounding.summary import Summary, cached_summaries, summary_key
from kg.terms import gerund
from reasoning.timeline import Timeline
from study import PRESETS, Ledger, Models, Recognizer, read_manifest, read_vocabulary, recordings_of
from study.inputs.manifest import ManifestRow, untrimmed
from study.presets import Preset
from study.runs.batch import run_batch
from study.search import Match, Searcher

GTEA = DATA / "gtea"
TUNING = ("S2_Cheese_C1.mp4", "S2_Coffee_C1.mp4")
LEAST_IOU = 0.25
HOURS, REPEATS = 40, 30
"""The long study has recordings that are the Coffee video, of two minutes, so many times over."""


def overlaps_enough(match: Match, start_s: float, end_s: float) -> bool:
    shared_s = min(match.end_s, end_s) - max(match.start_s, start_s)
    return shared_s >= LEAST_IOU * (max(match.end_s, end_s) - min(match.start_s, start_s))


def has_middle_inside(match: Match, start_s: float, end_s: float) -> bool:
    return start_s <= (match.start_s + match.end_s) / 2 <= end_s


def stored_run(rows: Sequence[ManifestRow], preset: Preset, models: Models) -> tuple[Ledger, str, Recognizer]:
    """An untrimmed run of the rows' videos, in a ledger of its own. It is not published to the graph."""
    home, ledger = extract_home(), Ledger(f"sqlite:///{scratch()}/ledger.sqlite")
    recognizer = Recognizer(read_vocabulary(GTEA / "verbs.txt", GTEA / "nouns.txt"), preset, models=models)
    return ledger, run_batch(recognizer, untrimmed(recordings_of(rows)[0]), ledger, home), recognizer


def found(searcher: Searcher, rows: Sequence[ManifestRow], form: Callable[[str], str]) -> list[float]:
    """The percentage of activities that are found first, among the first three, and there by the second rule."""
    truth = defaultdict(list)
    for row in rows:
        truth[f"{form(row.verb)} {row.noun}"].append((row.name, row.span.start_s, row.span.end_s))
    hits = []
    for phrase, segments in truth.items():
        matches = searcher.search(phrase, limit=3)
        by_iou, by_middle = (
            [any(file == match.file and rule(match, *times) for file, *times in segments) for match in matches]
            for rule in (overlaps_enough, has_middle_inside)
        )
        hits.append((by_iou[0], any(by_iou), any(by_middle)))
    return (100 * np.mean(hits, axis=0)).tolist()


def accuracy() -> None:
    extract_home()
    rows, models = read_manifest(GTEA / "manifest.csv"), Models()
    groups = {
        "the two for tuning": [row for row in rows if row.name in TUNING],
        "the other two": [row for row in rows if row.name not in TUNING],
        "all four": rows,
    }
    show("preset", "videos in the run", "activities", "phrase", "first", "first three", "first three, by the middle")
    for preset in ("best", "fast"):
        for name, own in groups.items():
            ledger, run, _ = stored_run(own, preset, models)
            searcher, count = Searcher(ledger, run, models=models), len({(row.verb, row.noun) for row in own})
            for form in (str, gerund):
                show(preset, name, count, f"{form('pour')} mayonnaise", *found(searcher, own, form))


def long_study(models: Models) -> tuple[Ledger, str]:
    """A run of `HOURS` recordings of an hour each, with their summaries in `models`' cache."""
    rows = [row for row in read_manifest(GTEA / "manifest.csv") if row.name == TUNING[1]]
    ledger, short_run, recognizer = stored_run(rows, "best", Models())
    ((source, timeline),) = ledger.timelines(short_run)
    settings = recognizer.settings.perception
    (summary,) = cached_summaries(recognizer.models.cache, [summary_key(source.recording(), settings)]).values()
    shifts_s = (summary.time_s[0] + summary.time_s[-1]) * np.arange(REPEATS)
    hour = Summary(
        (shifts_s[:, None] + summary.time_s).ravel(),
        np.tile(summary.embeddings, (REPEATS, 1)),
        np.tile(summary.scales, REPEATS),
        summary.actions,
        np.tile(summary.motions, REPEATS),
    )
    segments = tuple(
        replace(segment, start_s=segment.start_s + shift_s, end_s=segment.end_s + shift_s)
        for shift_s in shifts_s.tolist()
        for segment in timeline
    )
    run = ledger.start("long", "best", "long", ledger.provenance(short_run))
    for position in range(HOURS):
        own = replace(source, name=f"{position}.mp4", sha256=f"{position:064x}")
        ledger.add(run, position, own, Timeline(segments))
        hour.store(models.cache, summary_key(own.recording(), settings, [f"{position:064x}"]))
    ledger.finish(run)
    return ledger, run


def speed() -> None:
    extract_home()
    models = Models(home=scratch())
    ledger, run = long_study(models)
    encoder = models.image_encoder(PRESETS["best"].perception)
    encoder.texts(["This loads the model."])
    show("search", "seconds", "seconds with the labels", "memory gained, MB")
    searcher = Searcher(ledger, run, models=models)
    for phrase in ("pouring water", "opening the sugar", "a red mug"):
        before_mb, start = resident_mb(), time.perf_counter()
        matches = searcher.search(phrase)
        searched = time.perf_counter()
        searcher.rows(matches)
        show(phrase, f"{searched - start:.2f}", f"{time.perf_counter() - start:.2f}", resident_mb() - before_mb)


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


if __name__ == "__main__":
    run_parts(accuracy, speed)
