"""Accuracy on EGTEA stills and GTEA videos. Every adapter is scored on people or videos that it never saw.

Settings were chosen on every other person of EGTEA, so a row gives the others' scores, then everyone's. On GTEA, all
four videos were used, and only the second counts.
Arguments: any of `presets`, `paper` and `trained`.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.common import DATA, extract_home, show
from study import PRESETS, Recognizer, Settings, read_manifest, read_vocabulary, recordings_of, train
from study.evaluation.scores import Guess, commonest_pair, trimmed_scores, untrimmed_scores
from study.inputs.manifest import ManifestRow, untrimmed

FOLDS = 8
UNTRIMMED = ("verb_frame_accuracy", "verb_edit", "verb_f1_10", "verb_f1_25", "verb_f1_50", "activity_f1_25")


@dataclass
class Bench:
    name: str

    def __post_init__(self) -> None:
        self.rows = read_manifest(DATA / self.name / "manifest.csv")
        self.vocabulary = read_vocabulary(DATA / self.name / "verbs.txt", DATA / self.name / "nouns.txt")
        self.groups = sorted(set(map(self.group, self.rows)))
        self.recognizer = Recognizer(self.vocabulary)

    def group(self, row: ManifestRow) -> str:
        return row.subject if self.name == "egtea" else row.name

    def using(self, settings: Settings) -> Recognizer:
        self.recognizer = self.recognizer.replace(settings=settings)
        return self.recognizer

    def plain(self, settings: Settings) -> Iterator[tuple[Recognizer, list[ManifestRow]]]:
        yield self.using(settings), self.rows

    def adapted(
        self, settings: Settings, folds: int = FOLDS, **options: object
    ) -> Iterator[tuple[Recognizer, list[ManifestRow]]]:
        recognizer = self.using(settings)
        for fold in range(min(folds, len(self.groups))):
            left_out = self.groups[fold::folds]
            adapter = train(recognizer, [row for row in self.rows if self.group(row) not in left_out], **options)
            yield recognizer.replace(adapter=adapter), [row for row in self.rows if self.group(row) in left_out]

    def score(self, title: str, parts: Iterator[tuple[Recognizer, list[ManifestRow]]], *, whole: bool = False) -> None:
        cases, timelines, grouped = [], [], []
        for recognizer, rows in parts:
            recordings, numbers = recordings_of(rows)
            own = [[rows[number] for number in part] for part in numbers]
            guesses = [
                Guess.of(segment, self.vocabulary)
                for recording in recordings
                for segment in recognizer.recognize(recording)
            ]
            cases += zip(guesses, (row for part in own for row in part), strict=True)
            if whole and self.name == "gtea":
                timelines, grouped = timelines + list(map(recognizer.recognize, untrimmed(recordings))), grouped + own
        self.show(title, cases)
        if timelines:
            scores = untrimmed_scores(timelines, grouped, self.recognizer)
            show(self.name, f"{title}, untrimmed", *(f"{name} {scores[name]:.1f}" for name in UNTRIMMED))

    def show(self, title: str, cases: list[tuple[Guess, ManifestRow]]) -> None:
        def scored(keep: Callable[[ManifestRow], bool]) -> dict:
            return trimmed_scores(
                *zip(*(case for case in cases if keep(case[1])), strict=True), self.recognizer.knowledge.index
            )

        others, everyone = scored(lambda row: self.group(row) in self.groups[1::2]), scored(lambda _: True)
        triples = (
            " / ".join(f"{scores[name]:.1f}" for name in ("word", "exact", "verb_macro"))
            for scores in (others, everyone)
        )
        show(
            self.name,
            title,
            *triples,
            *(everyone.get(name, np.nan) for name in ("noun", "verb", "second_object")),
            f"{everyone.get('calibration_error')}",
        )


def presets(bench: Bench) -> None:
    best = PRESETS["best"]
    bench.show("commonest pair", [(commonest_pair(bench.rows), row) for row in bench.rows])
    bench.score("best", bench.plain(best), whole=True)
    bench.score("best, no graph", bench.plain(best.without_graph()))
    bench.score("best, ConceptNet alone", bench.plain(best.changed(sources=["conceptnet"])))
    bench.score("best, with eq. 1's evidence", bench.plain(best.grounded_by("both")))
    if bench.name == "gtea":
        bench.score("best, no bonds between segments", bench.plain(best.changed(persistence=0, order_weight=0)))
    bench.score("fast", bench.plain(PRESETS["fast"]), whole=True)


def paper(bench: Bench) -> None:
    for grounding in ("both", "clip", "evidence"):
        settings = PRESETS["paper"].grounded_by(grounding)
        bench.score(f"paper, {grounding}", bench.plain(settings))
        bench.score(f"paper, {grounding}, refined", bench.adapted(settings, folds=2))
    bench.score("paper, three edges", bench.plain(PRESETS["paper"].changed(max_edges=3)))


def trained(bench: Bench) -> None:
    bench.score("best, unlabelled adapter", bench.adapted(PRESETS["best"], folds=2, supervision="none"))
    bench.score("best, the scene alone", bench.adapted(PRESETS["best"], folds=2, supervision="none", rounds=0))
    bench.score("best, trained on labels", bench.adapted(PRESETS["best"]), whole=True)


if __name__ == "__main__":
    extract_home()
    show("data", "system", "others: word / exact / verb macro", "all", "noun", "verb", "second object", "calibration")
    for name in ("egtea", "gtea"):
        bench = Bench(name)
        for part in sys.argv[1:] or ["presets", "paper", "trained"]:
            {"presets": presets, "paper": paper, "trained": trained}[part](bench)
