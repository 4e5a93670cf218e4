"""ExACT: AFE's speed beside tonic, the ablations on simulated signs, and the bridge on events simulated from GTEA.

Arguments: any of `speed`, `signs`, `ablations` and `bridge`. Set PEER_PYTHON to a Python that has tonic.
"""

import json
import os
import sys
import time
from dataclasses import replace

import numpy as np

from benchmarks.common import BUILD, DATA, extract_home, kgtool, run_parts, scratch, show, timed, words
from exact_bridge import open_events, simulate
from exact_bridge.afe import Framing, adaptive_cuts
from exact_bridge.events import Events
from exact_bridge.model.card import Recipe
from study import Models, Recognizer, read_manifest, read_vocabulary, recordings_of
from study.evaluation.scores import Guess, commonest_pair, trimmed_scores
from study.training import event_tasks

SIGNS = DATA / "events/signs"
TONIC = """
import sys, timeit, numpy, tonic
events = numpy.load(sys.argv[1])
to_frame = tonic.transforms.ToFrame((128, 128, 2), n_event_bins=int(sys.argv[2]))
print(min(timeit.repeat(lambda: to_frame(events), number=1, repeat=3)))
"""
ABLATIONS = {
    "CR with UE, all losses": {},
    "mean": {"fusion": "mean", "uncertainty": False},
    "CR": {"uncertainty": False},
    "UE, contrastive loss alone": {"smooth_l1": 0, "regularisation": 0},
    "UE, with the regularisation loss": {"smooth_l1": 0},
    "UE, with the smooth L1 loss": {"regularisation": 0},
    "no motion maps": {"motion_maps": False},
    "frames of a fixed time": {"framing": Framing("time")},
    "frames of a fixed count": {"framing": Framing("count")},
}


def speed() -> None:
    """Ten million events: a real recording, looped."""
    real, count = open_events(DATA / "events/dvs128/standing_up_s1_1.npz").read(), 10_000_000
    events = Events(np.arange(count), *(np.resize(column, count) for column in (real.x, real.y, real.on)), real.size)
    records = np.rec.fromarrays([events.x, events.y, events.t_us, events.on], dtype=[(name, "i8") for name in "xytp"])
    np.save(file := scratch() / "events.npy", records)
    for measure in ("paper", "code"):
        seconds = []
        for _ in range(4):
            start = time.perf_counter()
            frames = len(adaptive_cuts(events, 0, 15_000, measure)) - 1
            seconds.append(time.perf_counter() - start)
        peer = float(timed(os.environ.get("PEER_PYTHON", sys.executable), "-c", TONIC, file, frames).output)
        show(
            f"AFE, the {measure}'s R, {frames} frames",
            f"{10 / min(seconds):.0f} M/s",
            f"tonic {10 / peer:.1f} M/s",
            f"{peer / min(seconds):.1f} times",
        )


def signs() -> None:
    home = scratch()
    show(
        "events train, cold cache",
        kgtool(home, "events", "train", "--manifest", SIGNS / "train.csv", "--out", home / "model"),
    )
    found = kgtool(
        home, "events", "classify", "--manifest", SIGNS / "test.csv", "--model", home / "model", "--format", "json"
    )
    show("test accuracy", _accuracy(json.loads(found.output)))


def ablations() -> None:
    training, test = read_manifest(SIGNS / "train.csv"), read_manifest(SIGNS / "test.csv")
    for name, changes in ABLATIONS.items():
        models = (event_tasks.train_events(training, scratch(), Recipe(seed=seed, **changes)) for seed in range(3))
        scores = [_accuracy(event_tasks.classify(model, test)) for model in models]
        show(name, float(np.mean(scores)), " ".join(f"{score:.1f}" for score in scores))


def bridge() -> None:
    rows = read_manifest(DATA / "gtea/manifest.csv")
    for video in {row.path for row in rows}:
        if not (BUILD / f"{video.stem}.h5").exists():
            simulate(video, BUILD / f"{video.stem}.h5")
    rows, cases = [replace(row, path=BUILD / f"{row.path.stem}.h5") for row in rows], []
    for left_out in sorted({row.name for row in rows}):
        seen, unseen = ([row for row in rows if (row.name == left_out) == side] for side in (False, True))
        event_tasks.train_events(seen, folder := scratch(), Recipe())
        recognizer = Recognizer(read_vocabulary(*words("gtea")[1::2]), models=Models(events_model=folder))
        timeline, nouns = recognizer.recognize(recordings_of(unseen)[0][0]), {row.noun for row in seen}
        cases += [
            (Guess.of(segment, recognizer.vocabulary), row, row.noun in nouns)
            for segment, row in zip(timeline, unseen, strict=True)
        ]
    guesses, rows, _ = zip(*cases, strict=True)
    for name, own in (
        ("events, through the reasoner", guesses),
        ("commonest pair", [commonest_pair(rows)] * len(rows)),
    ):
        show(name, trimmed_scores(own, rows, recognizer.knowledge.index))
    for familiar in (True, False):
        right = [guess.noun == row.noun for guess, row, known in cases if known == familiar]
        show("nouns seen in training" if familiar else "nouns unseen", f"{sum(right)} of {len(right)}")


def _accuracy(found: list[dict]) -> float:
    truth = read_manifest(SIGNS / "test.csv")
    return 100 * float(np.mean([answer["label"] == row.label for answer, row in zip(found, truth, strict=True)]))


if __name__ == "__main__":
    extract_home()
    run_parts(speed, signs, ablations, bridge)
