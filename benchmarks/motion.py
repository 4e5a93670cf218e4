"""Whether kgtool sees what is done: verbs, boundaries and idle time on real video, and nothing where nothing happens.

GTEA is given video by video, since its four differ a lot. Adapters are scored on the video that they never saw.
Arguments: any of `given`, `separate`, `epic`, `untrimmed`, `settings`, `trained`, `nothing`, `unmatched` and
`calibration`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import BUILD, DATA, extract_home, run_parts, scratch, show
from benchmarks.footage import cut_video, write_video
from grounding import Recording, Span, Vocabulary, open_footage
from reasoning import Segment, Timeline
from study import PRESETS, Models, Recognizer, find_recordings, read_manifest, read_vocabulary, recordings_of, train
from study.evaluation.scores import Guess, Metrics, trimmed_scores, untrimmed_scores
from study.inputs.manifest import ManifestRow
from study.interpreter import Interpreter
from tests.pan import write_pan

MODELS = Models()
Rows = list[ManifestRow]


@cache
def rows_of(data_set: str) -> Rows:
    return read_manifest(DATA / data_set / "manifest.csv")


@cache
def gtea_videos() -> dict[Path, Rows]:
    return {path: [row for row in rows_of("gtea") if row.path == path] for path in {r.path: 0 for r in rows_of("gtea")}}


def recognizer_for(data_set: str | None, preset: str = "best") -> Recognizer:
    """With a data set's word lists, or with the default vocabulary."""
    words = read_vocabulary(DATA / data_set / "verbs.txt", DATA / data_set / "nouns.txt") if data_set else None
    return Recognizer(words, PRESETS[preset], models=MODELS)


def segments_of(recognizer: Recognizer, rows: Rows) -> list[Segment]:
    """A segment for each row. The rows of a file must stand together."""
    return [segment for recording in recordings_of(rows)[0] for segment in recognizer.recognize(recording)]


def scored(recognizer: Recognizer, segments: Sequence[Segment], rows: Rows) -> Metrics:
    guesses = [Guess.of(segment, recognizer.vocabulary) for segment in segments]
    return trimmed_scores(guesses, rows, recognizer.knowledge.index)


def as_own_file(row: ManifestRow, *, backwards: bool = False) -> ManifestRow:
    return replace(row, path=cut_video(row.path, row.span.start_s, row.span.end_s, backwards=backwards), span=Span())


def show_given(title: str, recognizer: Recognizer, segments: Callable[[Rows], list[Segment]]) -> None:
    """Verbs / verb macro / exact for each GTEA video and for all, and then the calibration error."""
    by_video = [segments(rows) for rows in gtea_videos().values()]
    scores = [scored(recognizer, own, rows) for own, rows in zip(by_video, gtea_videos().values(), strict=True)]
    scores.append(scored(recognizer, [segment for own in by_video for segment in own], rows_of("gtea")))
    cells = [" / ".join(f"{one[name]:.1f}" for name in ("verb", "verb_macro", "exact")) for one in scores]
    show(title, *cells, f"word {scores[-1]['word']:.1f}", f"calibration {scores[-1]['calibration_error']}")


def show_untrimmed(title: str, recognizer: Recognizer, timelines: list[Timeline]) -> None:
    """Verb F1@25 for each GTEA video and for all, the other scores of all, and how much labelled time is missed."""
    codings = list(gtea_videos().values())
    each = [untrimmed_scores([one], [rows], recognizer) for one, rows in zip(timelines, codings, strict=True)]
    pooled = untrimmed_scores(timelines, codings, recognizer)
    missed_s, labelled_s = np.array([_missed_s(one, rows) for one, rows in zip(timelines, codings, strict=True)]).T
    show(
        title,
        *(one["verb_f1_25"] for one in [*each, pooled]),
        *(f"{name} {pooled[f'verb_{name}']:.1f}" for name in ("f1_10", "f1_50", "edit", "frame_accuracy")),
        f"called idle {missed_s.sum() / labelled_s.sum():.1%}, at worst {(missed_s / labelled_s).max():.1%}",
    )


def _missed_s(timeline: Timeline, rows: Rows) -> tuple[float, float]:
    """The labelled time that no segment covers, and all labelled time."""
    labelled_s = sum(row.span.end_s - row.span.start_s for row in rows)
    covered_s = sum(
        max(0, min(segment.end_s, row.span.end_s) - max(segment.start_s, row.span.start_s))
        for segment in timeline
        for row in rows
    )
    return labelled_s - covered_s, labelled_s


def given() -> None:
    best = recognizer_for("gtea")
    variants = {
        "best": best,
        "best, no order": best.replace(settings=best.settings.changed(order_weight=0)),
        "best, no video model": best.replace(settings=best.settings.changed(video_model="none")),
        "fast": recognizer_for("gtea", "fast"),
    }
    for title, recognizer in variants.items():
        show_given(title, recognizer, lambda rows, recognizer=recognizer: segments_of(recognizer, rows))


def separate() -> None:
    best = recognizer_for("gtea")
    show_given("best, separate files", best, lambda rows: segments_of(best, [as_own_file(row) for row in rows]))


def epic() -> None:
    best, rows = recognizer_for("epic"), rows_of("epic")
    segments = segments_of(best, rows)
    scores = scored(best, segments, rows)
    opening = [(segment, row) for segment, row in zip(segments, rows, strict=True) if row.verb == "open"]
    backwards = segments_of(best, [as_own_file(row, backwards=True) for _, row in opening])
    both = sum(
        (forward.verb, backward.verb) == ("open", "close")
        for (forward, _), backward in zip(opening, backwards, strict=True)
    )
    cells = [f"{name} {scores[name]}" for name in ("word", "exact", "verb", "calibration_error")]
    show("EPIC", *cells, f"open forwards and close backwards: {both} of {len(opening)}")


def untrimmed() -> None:
    for preset in ("best", "fast"):
        recognizer = recognizer_for("gtea", preset)
        show_untrimmed(f"{preset}, untrimmed", recognizer, [recognizer.recognize(video) for video in gtea_videos()])


def settings() -> None:
    """The main settings, each time chosen on three GTEA videos and scored on the fourth."""
    best, videos = recognizer_for("gtea"), gtea_videos()
    given_evidence = [list(best.evidence(recordings_of(rows)[0][0])) for rows in videos.values()]
    whole_evidence = [list(best.evidence(Recording(video, video.name))) for video in videos]
    separate_evidence = [
        [list(best.evidence(recordings_of([as_own_file(row)])[0][0])) for row in rows] for rows in videos.values()
    ]

    def verb_accuracy(interpreter: Interpreter, video: int) -> float:
        """The mean over both ways to give the segments: as rows of one video, and as separate files."""
        segments = [*interpreter.timeline(given_evidence[video])]
        segments += [interpreter.timeline(evidence)[0] for evidence in separate_evidence[video]]
        return scored(best, segments, 2 * [*videos.values()][video])["verb"]

    def verb_f1(interpreter: Interpreter, video: int) -> float:
        timeline = interpreter.timeline(whole_evidence[video])
        return untrimmed_scores([timeline], [[*videos.values()][video]], best)["verb_f1_25"]

    for score, choices in (
        (verb_accuracy, {"video_weight": (0.5, 1, 1.5), "order_weight": (1, 2, 3), "action_weight": (0.25, 0.5)}),
        (verb_f1, {"switch_cost": (6, 7, 8, 10), "idle_cost": (1, 2), "order_weight": (1, 2)}),
    ):
        grid = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
        interpreters = [best.interpreter_with(best.settings.changed(alternatives=0, **one), None) for one in grid]
        scores = np.array([[score(one, video) for video in range(len(videos))] for one in interpreters])
        on_the_others = scores.sum(axis=1, keepdims=True) - scores
        left_out = scores[on_the_others.argmax(axis=0), range(len(videos))]
        show(score.__name__, *left_out, f"mean {left_out.mean():.1f}")


def trained() -> None:
    best = recognizer_for("gtea")
    without = {
        video: best.replace(adapter=train(best, [row for row in rows_of("gtea") if row.path != video]))
        for video in gtea_videos()
    }
    show_given("trained", best, lambda rows: segments_of(without[rows[0].path], rows))
    show_untrimmed("trained, untrimmed", best, [without[video].recognize(video) for video in gtea_videos()])


def nothing() -> None:
    """Videos in which the wearer does nothing. The last three are made from GTEA."""
    video = open_footage(next(iter(gtea_videos())))
    (working,) = video.pictures(video.frames_at(np.array([18.0])))
    half_a_minute = video.pictures(video.frames_at(np.arange(0, 30, 1 / 15)))
    made = {
        "black": [Image.new("RGB", working.size)] * 120,
        "frozen": [working] * 150,
        "pan-over-hands": (working.crop((step, step / 4, step + 560, step / 4 + 360)) for step in range(150)),
        "opposite": (picture.rotate(180) for picture in half_a_minute),
    }
    files = {name: write_video(BUILD / "clips" / f"{name}.mp4", pictures, 15) for name, pictures in made.items()}
    recordings = [
        *find_recordings(sorted(DATA.glob("gaze/**/*.mp4"))),
        *find_recordings([DATA / "gaze/pupil_core", DATA / "gaze/tobii_g3_video"]),
        *find_recordings([write_pan(scratch()).path, *files.values()]),
    ]
    five_rows = Recording(files["frozen"], "frozen", spans=tuple(Span(start, start + 2) for start in range(0, 10, 2)))
    for preset in ("best", "fast"):
        for words in ("gtea", None):
            recognizer = recognizer_for(words, preset)
            found = {recording.name: len(recognizer.recognize(recording)) for recording in recordings}
            frozen = {(segment.best.name, segment.unsure) for segment in recognizer.recognize(five_rows)}
            invented = {name: count for name, count in found.items() if count}
            show(preset, words or "default", f"{len(recordings)} videos", f"segments: {invented}", f"frozen: {frozen}")


def unmatched() -> None:
    """Verbs that V-JEPA 2 has no class for, which are found only by the image encoder and the graph."""
    for data_set in ("gtea", "epic"):
        best = recognizer_for(data_set)
        rows = rows_of(data_set)
        for title, recognizer in (
            ("with", best),
            ("without", best.replace(settings=best.settings.changed(video_weight=0))),
        ):
            cases = zip(segments_of(recognizer, rows), rows, strict=True)
            is_right = [segment.verb == row.verb for segment, row in cases if row.verb in ("stir", "mix", "turn on")]
            show(data_set, f"{title} motion", f"{sum(is_right)} of {len(is_right)}")


def calibration() -> None:
    """With the default vocabulary. A label is right if it is the true one, or a term that the graph equates with it."""
    for preset in ("best", "fast"):
        recognizer = recognizer_for(None, preset)
        for data_set in ("gtea", "epic", "egtea"):
            rows = [_in_words_of(recognizer, row) for row in rows_of(data_set)]
            segments = segments_of(recognizer, rows)
            scores = scored(recognizer, segments, rows)
            confidence = np.mean([segment.confidence for segment in segments])
            cells = f"exact {scores['exact']}", f"mean confidence {confidence:.1%}", scores["calibration_error"]
            show(f"{preset}, default vocabulary", data_set, *map(str, cells))


def _in_words_of(recognizer: Recognizer, row: ManifestRow) -> ManifestRow:
    vocabulary: Vocabulary = recognizer.vocabulary
    if row.noun in vocabulary.nouns or not recognizer.knowledge.index.resolve(row.noun):
        return row
    edges = recognizer.knowledge.ego_edges(row.noun, relations=["Synonym"])
    synonyms = [
        term.replace("_", " ") for edge in edges if edge.source == "household" for term in (edge.start, edge.end)
    ]
    return replace(row, noun=next((noun for noun in synonyms if noun in vocabulary.nouns), row.noun))


if __name__ == "__main__":
    extract_home()
    run_parts(given, separate, epic, untrimmed, settings, trained, nothing, unmatched, calibration)
