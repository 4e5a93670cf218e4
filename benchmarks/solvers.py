"""The annealer against exhaustive search, and the time that reasoning takes, on the moments of real recordings."""

import time
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, epic_words, extract_home, show, words
from grounding import Evidence
from reasoning.search.annealing import solve_exactly
from study import PRESETS, Recognizer, find_recordings, read_vocabulary


def compare(name: str, recognizer: Recognizer, evidence: Evidence, roles: int) -> None:
    reasoner, rng, found, seconds = recognizer.reasoner, np.random.default_rng(0), [], np.zeros(2)
    for start in range(0, len(evidence), 64):
        landscape = reasoner.landscape(evidence[start : start + 64], roles)
        times = [time.perf_counter()]
        annealed = reasoner.annealer.solve(landscape, 1, rng)
        times.append(time.perf_counter())
        exact = solve_exactly(landscape, 1)
        seconds += np.diff([*times, time.perf_counter()])
        rows = np.arange(landscape.moments)[:, None]
        found += (landscape.energy(rows, annealed) <= landscape.energy(rows, exact) + 1e-5).ravel().tolist()
    annealing, adding = 1000 * seconds / len(found)
    show(
        name,
        f"{len(found)} moments",
        f"optimum found on {np.mean(found):.1%}",
        f"{annealing:.2f} ms",
        f"exhaustive {adding:.2f} ms",
        f"{adding / annealing:.1f} times",
    )


def main() -> None:
    extract_home()
    stills, videos = find_recordings([DATA / "egtea"]), find_recordings([DATA / "gtea"])
    # Pair prompts change no table's size, and thousands of them would take minutes to encode.
    for settings in (PRESETS["paper"], PRESETS["best"].changed(pairs_per_moment=0, noun_prompts=["a photo of a {}."])):
        for size, options in (("19 x 51", words("egtea")), ("97 x 300", epic_words())):
            recognizer = Recognizer(read_vocabulary(*options[1::2]), settings, announce=False)
            chunks = [chunk for recording in (*stills, *videos) for chunk in recognizer.evidence(recording)]
            evidence = Evidence.joined(replace(chunk, features=None) for chunk in chunks)
            compare(f"{settings.preset}, {size}", recognizer, evidence, 2)
        if settings.reasoning.second_object:
            compare(f"{settings.preset}, 97 x 300 x 300", recognizer, evidence, 3)
        chunks, start = [list(recognizer.evidence(video)) for video in videos], time.perf_counter()
        seconds = sum(recognizer.timeline(own)[-1].end_s for own in chunks)
        show(
            f"{settings.preset}, 97 x 300: whole reasoning",
            f"{60 * (time.perf_counter() - start) / seconds:.2f} s for a minute of video",
        )


if __name__ == "__main__":
    main()
