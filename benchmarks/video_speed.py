"""`infer` on ten minutes of 720p at 30 fps, whole process and cold cache, beside the plain recipe.

Arguments: any of `presets`, `encoder`, `memory`, `stream` and `vocabularies`.
"""

import os
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np
import open_clip
import torch
from PIL import Image

from benchmarks.common import DATA, cold_home, epic_words, extract_home, kgtool, run_parts, scratch, show, words
from benchmarks.footage import FPS, long_video
from grounding.objects.image_text_model import ImageTextModel
from grounding.objects.weights import weights_folder
from study import Recognizer, find_recordings, read_vocabulary

MINUTES = 10
WARMING_FRAMES, TIMED_FRAMES = 5, 300


def plain_seconds(video: Path, frames: int) -> float:
    """open_clip ViT-B/32 in fp32 on every frame, one at a time: a part, scaled, and without its start-up."""
    model, _, prepare = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    model, done = model.eval(), []
    with av.open(str(video)) as container, torch.inference_mode():
        for frame in islice(container.decode(video=0), WARMING_FRAMES + TIMED_FRAMES):
            model.encode_image(prepare(frame.to_image())[None])
            done.append(time.perf_counter())
    return (done[-1] - done[WARMING_FRAMES - 1]) * frames / TIMED_FRAMES


def presets() -> None:
    video = long_video(MINUTES)
    show("plain recipe", plain := plain_seconds(video, 60 * MINUTES * FPS))
    for preset in ("fast", "paper", "best"):
        first = kgtool(home := cold_home(), "infer", video, *words("gtea"), "--preset", preset)
        second = kgtool(home, "infer", video, *words("egtea"), "--preset", preset)
        show(
            preset,
            first,
            f"{plain / first.seconds:.1f} times faster",
            f"other vocabulary: {second}",
            f"{second.seconds / first.seconds:.2f} of the first",
        )


def encoder() -> None:
    """Real crops, preprocessing included. The two take turns, and each has its quickest of three."""
    crops = [Image.open(file).crop((152, 100, 488, 436)) for file in sorted(DATA.glob("egtea/*.jpg"))]
    for name, pictures in (
        (("ViT-B-32-quickgelu", "openai"), crops[::4][:96]),
        (("ViT-B-16-SigLIP2", "webli"), crops[::13][:32]),
    ):
        model, _, prepare = open_clip.create_model_and_transforms(f"local-dir:{weights_folder(*name)}")
        ours, seconds = ImageTextModel(*name), []
        for _ in range(3):
            start = time.perf_counter()
            with torch.inference_mode():
                batches = torch.stack(list(map(prepare, pictures))).split(32)
                exact = torch.cat([model.eval().encode_image(batch, normalize=True) for batch in batches]).numpy()
            middle = time.perf_counter()
            quick = np.concatenate([ours.images(pictures[at : at + 8]) for at in range(0, len(pictures), 8)])
            seconds.append((middle - start, time.perf_counter() - middle))
        plain, tuned = len(pictures) / np.min(seconds, axis=0)
        rates = f"open_clip, fp32, batches of 32: {plain:.1f} images a second", f"{ours.dtype}: {tuned:.1f}"
        show(name[0], *rates, f"{tuned / plain:.2f} times", f"least cosine {(exact * quick).sum(axis=1).min():.4f}")


def memory() -> None:
    for minutes in (5, 60):
        show(
            f"{minutes} minutes of 1080p, fast",
            kgtool(cold_home(), "infer", long_video(minutes, 1080), *words("gtea"), "--preset", "fast"),
        )


def stream() -> None:
    extract_home()
    with av.open(str(long_video(MINUTES))) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), 10 * FPS)]
    for preset in ("fast", "best"):
        live, waits = Recognizer(read_vocabulary(*words("gtea")[1::2]), preset).stream(), []
        for number, frame in enumerate(frames):
            start = time.perf_counter()
            live.push(frame, number / FPS, (0.5, 0.5))
            waits.append(1000 * (time.perf_counter() - start))
        show(
            f"stream, {preset}",
            f"mean {np.mean(waits):.1f} ms a frame",
            f"looked-at frames: median {np.median([w for w in waits if w > 5]):.0f} ms",
            f"worst {max(waits):.0f} ms",
        )


def vocabularies() -> None:
    """Two minutes of video, with the prompts cached and the frames not."""
    home, video = extract_home(), long_video(2)
    for preset in ("fast", "best"):
        runs = []
        for options in (words("gtea"), epic_words(), ["--open"]):
            kgtool(home, "infer", video, *options, "--preset", preset)
            runs.append(kgtool(home, "infer", _unseen_copy(video), *options, "--preset", preset))
        share = _reasoning_seconds(video, preset) / runs[1].seconds
        show(f"{preset}: 10 x 16, 97 x 300, --open", *runs, f"reasoning at 97 x 300: {share:.1%}")


def _unseen_copy(video: Path) -> Path:
    """The same frames in a file with another hash: MP4 ignores a `free` box."""
    copy = scratch() / video.name
    copy.write_bytes(video.read_bytes() + b"\0\0\0\x18free" + os.urandom(16))
    return copy


def _reasoning_seconds(video: Path, preset: str) -> float:
    """From the graph to the energy's tables, and from the evidence to the timeline."""
    vocabulary, start = read_vocabulary(*epic_words()[1::2]), time.perf_counter()
    recognizer = Recognizer(vocabulary, preset)
    built = time.perf_counter() - start
    evidence, start = list(recognizer.evidence(*find_recordings([video]))), time.perf_counter()
    recognizer.timeline(evidence)
    return built + time.perf_counter() - start


if __name__ == "__main__":
    run_parts(presets, encoder, memory, stream, vocabularies)
