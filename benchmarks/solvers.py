"""The annealer against exhaustive search, and the time that reasoning takes, on the moments of real recordings."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, epic_words, extract_home, show, words
from grounding import Evidence, Recording
from reasoning.reasoner import BATCH_MOMENTS
from reasoning.search.exact import solve_exactly
from study import PRESETS, Recognizer, find_recordings, read_vocabulary

ENERGY_TOLERANCE = 1e-5
"""A state this close to the least energy counts as the optimum, since float32 sums differ with their order."""


def compare_solvers(name: str, recognizer: Recognizer, evidence: Evidence, roles: int) -> None:
    """Print how often the annealer finds the optimum, and each solver's time for one moment."""
    reasoner = recognizer.interpreter.reasoner
    rng = np.random.default_rng(0)
    optima = 0
    annealing_s = exact_s = 0.0
    for start in range(0, len(evidence), BATCH_MOMENTS):
        landscape = reasoner.landscape(evidence[start : start + BATCH_MOMENTS], roles)

        started = time.perf_counter()
        annealed = reasoner.annealer.solve(landscape, 1, rng)
        annealing_s += time.perf_counter() - started

        started = time.perf_counter()
        exact = solve_exactly(landscape, 1)
        exact_s += time.perf_counter() - started

        moments = np.arange(landscape.moments)[:, None]
        is_optimum = landscape.energy(moments, annealed) <= landscape.energy(moments, exact) + ENERGY_TOLERANCE
        optima += int(is_optimum.sum())
    show(
        name,
        f"{len(evidence)} moments",
        f"optimum found on {optima / len(evidence):.1%}",
        f"{1000 * annealing_s / len(evidence):.2f} ms",
        f"exhaustive {1000 * exact_s / len(evidence):.2f} ms",
        f"{exact_s / annealing_s:.1f} times",
    )


def time_reasoning(name: str, recognizer: Recognizer, videos: Sequence[Recording]) -> None:
    """Print the time that it takes to go from evidence to a timeline, for each minute of video."""
    chunks_by_video = [list(recognizer.evidence(video)) for video in videos]
    started = time.perf_counter()
    video_s = sum(recognizer.timeline(chunks)[-1].end_s for chunks in chunks_by_video)
    reasoning_s = time.perf_counter() - started
    show(name, f"{60 * reasoning_s / video_s:.2f} s for a minute of video")


def joined_evidence(recognizer: Recognizer, recordings: Sequence[Recording]) -> Evidence:
    """Return the moments of all the recordings as one piece of evidence."""
    chunks = [chunk for recording in recordings for chunk in recognizer.evidence(recording)]
    return Evidence.joined(replace(chunk, features=None) for chunk in chunks)


def main() -> None:
    """Run the comparison under `paper` and `best`, with EGTEA's vocabulary and with EPIC's."""
    extract_home()
    stills = find_recordings([DATA / "egtea"])
    videos = find_recordings([DATA / "gtea"])
    # Pair prompts change no table's size, and thousands of them would take minutes to encode.
    for settings in (PRESETS["paper"], PRESETS["best"].changed(pairs_per_moment=0, noun_prompts=["a photo of a {}."])):
        for size, options in (("19 x 51", words("egtea")), ("97 x 300", epic_words())):
            _, verbs_file, _, nouns_file = options
            recognizer = Recognizer(read_vocabulary(verbs_file, nouns_file), settings)
            evidence = joined_evidence(recognizer, [*stills, *videos])
            compare_solvers(f"{settings.preset}, {size}", recognizer, evidence, roles=2)
        # The rest is measured on the last and larger vocabulary only.
        if settings.reasoning.second_object:
            compare_solvers(f"{settings.preset}, 97 x 300 x 300", recognizer, evidence, roles=3)
        time_reasoning(f"{settings.preset}, 97 x 300: whole reasoning", recognizer, videos)


if __name__ == "__main__":
    main()
