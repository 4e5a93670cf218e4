"""`infer` on VIDEO_MINUTES (by default ten) of 720p at 30 fps, whole process and cold cache, beside the plain recipe.

Arguments: any of `presets`, `encoder`, `memory`, `stream` and `vocabularies`.
"""

import os
import shutil
import sys
import time
from itertools import islice
from pathlib import Path

import av
import numpy as np

from benchmarks.common import DATA, epic_words, extract_home, kgtool, scratch, show, words
from benchmarks.footage import FPS, long_video

MINUTES = int(os.environ.get("VIDEO_MINUTES", 10))


def cold_home() -> Path:
    """The extract's graph, with no embedding and no run."""
    return shutil.copytree(
        extract_home(), scratch() / "home", ignore=shutil.ignore_patterns("embeddings.*", "ledger.*")
    )


def plain_model():
    import open_clip

    model, _, prepare = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", "openai")
    return model.eval(), prepare


def plain_seconds(video: Path, frames: int) -> float:
    """open_clip ViT-B/32 in fp32 on every frame, one at a time: 150 frames, scaled, and without its start-up."""
    import torch

    model, prepare = plain_model()
    with av.open(str(video)) as container, torch.inference_mode():
        for number, frame in enumerate(islice(container.decode(video=0), 155)):
            start = time.perf_counter() if number <= 5 else start  # noqa: F821
            model.encode_image(prepare(frame.to_image())[None])
    return (time.perf_counter() - start) * frames / 150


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
    import torch
    from PIL import Image

    from grounding.clip import Clip

    pictures = [Image.open(file).crop((152, 100, 488, 436)) for file in sorted(DATA.glob("egtea/*.jpg"))[:96]]
    (model, prepare), ours = plain_model(), Clip("ViT-B-32-quickgelu", "openai")
    ways = {
        "open_clip, fp32, batches of 32": (
            32,
            lambda batch: model.encode_image(torch.stack(list(map(prepare, batch))), normalize=True).numpy(),
        ),
        f"kgtool, {ours.dtype}": (8, ours.images),
    }
    embeddings = []
    with torch.inference_mode():
        for name, (size, encode) in ways.items():
            encode(pictures[:size])
            start = time.perf_counter()
            embeddings.append(
                np.concatenate([encode(pictures[at : at + size]) for at in range(0, len(pictures), size)])
            )
            show(name, f"{len(pictures) / (time.perf_counter() - start):.1f} images a second")
    show("least cosine", f"{(embeddings[0] * embeddings[1]).sum(axis=1).min():.4f}")


def memory() -> None:
    for minutes in (5, 60):
        show(
            f"{minutes} minutes of 1080p, fast",
            kgtool(cold_home(), "infer", long_video(minutes, 1080), *words("gtea"), "--preset", "fast"),
        )


def stream() -> None:
    from study import Recognizer, read_vocabulary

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
    """Two minutes of video with the prompts cached and the frames not; then all cached, which leaves the reasoning."""
    home = cold_home()
    for start, (name, options) in enumerate({"97 x 300": epic_words(), "--open": ["--open"]}.items()):
        kgtool(home, "infer", DATA / "egtea" / next(DATA.glob("egtea/*.jpg")).name, *options, "--preset", "fast")
        runs = [kgtool(home, "infer", long_video(2, start=start), *options, "--preset", "fast") for _ in range(2)]
        show(f"{name}, fast", runs[0], f"with no encoding: {runs[1]}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["presets", "encoder", "memory", "stream", "vocabularies"]:
        globals()[part]()
