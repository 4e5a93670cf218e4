"""Every command, as a process and as a call, on a small input and on one ten times the usual size.

The call is the command's own function in a process that has already imported everything, and is made after the
process, so it finds the embeddings cached. Arguments: the commands to time; by default, all.
"""

import contextlib
import io
import os
import shlex
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.common import kgtool, scratch, show
from benchmarks.footage import long_video
from benchmarks.studies import stored_run
from cli.main import app
from tests.builders import assertions, vectors
from tests.conftest import COFFEE, EXAMPLES

USUAL = {
    "edges": 70_000,
    "labels": 50,
    "gaze_rows": 60_000,
    "segments": 200,
    "events": 1_000_000,
    "minutes": 0.5,
    "clips": 3,
}
WORDS = f"--verbs {EXAMPLES}/verbs.txt --nouns {EXAMPLES}/nouns.txt --preset fast"
COMMANDS = [
    "load-conceptnet edges.csv", "add-knowledge own.csv", "status", "ego knife --radius 2", "path cut knife",
    "affordances knife", "objects cut", "load-conceptnet --numberbatch vectors.txt", "similar knife",
    "affinity --verbs labels.txt --nouns labels.txt", "gaze gaze.txt --fps 30", "gaze gaze.txt --fps 30 --fixations",
    "runs", "explain last", "cypher 'MATCH (s:Segment) RETURN count(s)'", "report last --out r.html --force",
    "export last --to csv --out e.csv --force", "export last --to json --out e.json --force",
    "export last --to vtt --out e.vtt --force", "export last --to eaf --out e.eaf --force",
    "export last --to boris --out e.boris --force", "export last --to mp4 --out e.mp4 --force",
    "import e.eaf --reviewed all --out imported.csv --force", "agreement last e.boris",
    "convert gtea-gaze annotations.txt --videos . --out converted.csv --force",
    f"infer video.mp4 {WORDS}", f"evaluate --manifest imported.csv {WORDS}",
    "train --manifest imported.csv --preset fast --out adapter --force",
    "events info events.npz", "events frames events.npz --out f.png --force",
    "events simulate video.mp4 --out s.h5 --force", "events manifest paf classes --out clips.csv --force",
    "events train --manifest clips.csv --out model --epochs 5 --force",
    "events classify --manifest clips.csv --model model", "events search up --manifest clips.csv --model model",
    "unload",
]  # fmt: skip


def make_inputs(folder: Path, scale: float) -> None:
    rng, size = np.random.default_rng(1), {name: max(2, int(usual * scale)) for name, usual in USUAL.items()}
    terms = ["knife", "cut", *(f"term{number}" for number in range(size["edges"] // 3))]
    ends = rng.zipf(1.3, (size["edges"], 1)) % len(terms), rng.integers(len(terms), size=(size["edges"], 1))
    relations = rng.choice(["IsA", "UsedFor", "RelatedTo", "ReceivesAction"], size["edges"])
    files = {
        "edges.csv": assertions(
            ";".join(f"{terms[b]} {r} {terms[a]} 1" for (a, b), r in zip(np.hstack(ends), relations, strict=True))
        ),
        "vectors.txt": vectors(" ".join(terms[: size["edges"] // 100 + 2])),
        "own.csv": "".join(f"{term},UsedFor,pour\n" for term in terms[2 : 2 + size["labels"]]),
        "labels.txt": "\n".join(terms[: size["labels"]]),
        "gaze.txt": "".join(
            f"{n / 200} {x:.4f} 0.5\n" for n, x in enumerate(np.repeat(rng.random(size["gaze_rows"] // 50), 50))
        ),
        "annotations.txt": "".join(f"<take><cup> ({n}-{n + 1})\n" for n in range(size["segments"])),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    clips = {f"classes/{'ab'[n % 2]}/{n}.npz": 20_000 for n in range(size["clips"])}
    for name, count in {"events.npz": size["events"], **clips}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(
            folder / name,
            t=np.arange(count),
            **{
                key: rng.integers(top, size=count, dtype=np.uint16)
                for key, top in zip("xyp", (128, 128, 2), strict=True)
            },
        )
    minutes = USUAL["minutes"] * scale
    (folder / "video.mp4").symlink_to(long_video(minutes, 360) if scale > 1 else COFFEE)
    stored_run(folder / "home", size["segments"], folder / "video.mp4", 60 * minutes if scale > 1 else 8)


def main() -> None:
    folders = [scratch(), scratch()]
    for folder, scale in zip(folders, (0.1, 10), strict=True):
        make_inputs(folder, scale)
    show("command", "small: process", "call", "ten times the usual: process", "call")
    for command in COMMANDS:
        if not sys.argv[1:] or command.startswith(tuple(sys.argv[1:])):
            cells = []
            for folder in folders:
                os.environ["KGTOOL_HOME"] = str(folder / "home")
                with (
                    contextlib.chdir(folder),
                    contextlib.redirect_stdout(io.StringIO()),
                    contextlib.redirect_stderr(io.StringIO()),
                ):
                    cells.append(kgtool(folder / "home", *shlex.split(command)))
                    start = time.perf_counter()
                    app(shlex.split(command), standalone_mode=False)
                    cells.append(f"{time.perf_counter() - start:.2f} s")
            show(command.replace(WORDS, "").split(" --out")[0], *cells)


if __name__ == "__main__":
    main()
