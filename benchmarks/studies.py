"""Whole studies: Ray beside one process, a ledger of 100,000 segments, an hour's report, and a large review.

Arguments: any of `ray`, `ledger`, `measures`, `report` and `review`.
"""

import json
import time
from dataclasses import replace
from functools import partial

from benchmarks.common import cold_home, kgtool, quickest, run_parts, scratch, show, words
from benchmarks.footage import long_video
from benchmarks.review import new_page, review
from kg import KnowledgeGraph
from kgtool_support.files import file_digest
from reasoning import Timeline
from reasoning.looks import Look
from study import PRESETS, Ledger
from study.runs.ledger import StoredRecording
from tests.scripted import WORDS, scripted, seen


def stored_run(home, segments: int, video=None, seconds: float = 3600) -> None:
    """A run of scripted segments, evenly spread over a recording."""
    knowledge = KnowledgeGraph(home=home).knowledge()
    recognizer, ledger = scripted(WORDS, PRESETS["best"], knowledge=knowledge), Ledger(home=home)
    some = recognizer.timeline([seen([f"{verb} milk" for verb in WORDS.verbs for _ in range(2)])], "video.mp4")
    step = seconds / segments
    timeline = Timeline(
        tuple(replace(some[n % len(some)], start_s=n * step, end_s=(n + 0.9) * step) for n in range(segments))
    )
    run = ledger.start("video.mp4", "best", str(segments), recognizer.provenance())
    ledger.add(run, 0, StoredRecording("video.mp4", str(video), video and file_digest(video)), timeline)
    ledger.finish(run)


def ray() -> None:
    videos, runs = [long_video(5, start=start) for start in range(6)], []
    for options in ([], ["--ray", "local"]):
        runs.append(
            kgtool(cold_home(), "infer", *videos, *words("gtea"), "--preset", "fast", "--format", "json", *options)
        )
    same = len({json.dumps(json.loads(run.output)["segments"]) for run in runs}) == 1
    show(
        "30 minutes of video: one process, Ray",
        *runs,
        f"{runs[1].seconds / runs[0].seconds - 1:+.0%}",
        f"same segments: {same}",
    )


def ledger() -> None:
    for segments in (100, 100_000):
        stored_run(home := scratch(), segments)
        commands = (["runs"], ["explain", "last"], ["explain", "last", "--segment", segments])
        timings = [quickest(partial(kgtool, home, *command)) for command in commands]
        show(f"{segments} segments: runs, explain, explain the last", *timings)


def measures() -> None:
    home = scratch()
    recognizer, stored = scripted(knowledge=KnowledgeGraph(home=home).knowledge()), Ledger(home=home)
    (action,) = recognizer.timeline([seen(["take milk"] * 3)])
    timeline = Timeline(tuple(replace(action, start_s=5 * n, end_s=5 * n + 3) for n in range(400)))
    looks = [Look("", 0.4 * n, 0.4 * n + 0.3, 0.5, 0.5, WORDS.nouns[n // 3 % 5], 0.9, False) for n in range(5000)]
    run = stored.start("study", "best", "", recognizer.provenance(), tracks=("actions", "looks"))
    for position in range(40):
        stored.add(run, position, StoredRecording(f"{position}.mp4", str(position), None), timeline, looks=looks)
    stored.finish(run)
    commands = (["--table", "looks"], ["--table", "eye-hand"], ["--scarf", home / "scarf.png"])
    timings = [kgtool(home, "measures", *command) for command in commands]
    show("40 recordings of 5,000 fixations: looks, eye-hand, scarf", *timings)


def report() -> None:
    from playwright.sync_api import sync_playwright

    stored_run(home := scratch(), 2000, long_video(60, 1080))
    written = kgtool(home, "report", "last", "--out", home / "report.html")
    with sync_playwright() as playwright:
        page = new_page(playwright)
        start = time.perf_counter()
        page.goto((home / "report.html").as_uri())
        page.wait_for_selector(".segment")
        loaded = time.perf_counter()
        for key in ["j"] * 50:
            page.keyboard.press(key)
        pressed = time.perf_counter()
    size = f"{(home / 'report.html').stat().st_size / 1e6:.1f} MB"
    show("2,000 segments", written, size, f"opens in {loaded - start:.2f} s", f"{20 * (pressed - loaded):.0f} ms a key")


if __name__ == "__main__":
    run_parts(ray, ledger, measures, report, review)
