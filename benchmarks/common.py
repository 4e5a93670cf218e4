"""Where the data is, and how a whole process is timed."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KGTOOL_DATA", ROOT.parent / "shared" / "data"))
BUILD = ROOT / "build" / "benchmarks"
EXTRACT, VECTORS = DATA / "conceptnet/assertions-en.csv.gz", DATA / "conceptnet/numberbatch-en.txt.gz"
BUILD.mkdir(parents=True, exist_ok=True)
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_gb:.2f} GB"


def timed(*command: object, **environment: object) -> Timing:
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)], env=variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    seconds, peak_kb = map(float, done.stderr.split()[-2:])
    return Timing(seconds, peak_kb / 1e6, done.stdout)


def kgtool(home: Path, *arguments: object, **environment: object) -> Timing:
    return timed(Path(sys.executable).with_name("kgtool"), *arguments, KGTOOL_HOME=home, **environment)


def quickest(measure, repeats: int = 3) -> Timing:
    return min((measure() for _ in range(repeats)), key=lambda timing: timing.seconds)


def scratch() -> Path:
    """A folder that lasts as long as this process."""
    return Path(tempfile.mkdtemp(dir=_scratch_root().name))


@cache
def _scratch_root() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(dir=BUILD)


def extract_home() -> Path:
    """A lasting KGTOOL_HOME with the ConceptNet extract. It keeps its embeddings, so reruns are quick."""
    home = BUILD / "home"
    if not (home / "layers").exists():
        kgtool(home, "load-conceptnet", EXTRACT, "--numberbatch", VECTORS)
    os.environ["KGTOOL_HOME"] = str(home)
    return home


def cold_home() -> Path:
    """The extract's graph, with no embedding and no run."""
    home = scratch()
    kgtool(home, "load-conceptnet", EXTRACT, "--numberbatch", VECTORS)
    return home


def words(data_set: str) -> list[object]:
    return ["--verbs", DATA / data_set / "verbs.txt", "--nouns", DATA / data_set / "nouns.txt"]


def epic_words() -> list[object]:
    classes = DATA / "labels/epic100"
    return ["--verbs", classes / "EPIC_100_verb_classes.csv", "--nouns", classes / "EPIC_100_noun_classes.csv"]


def run_parts(*parts: Callable[[], None]) -> None:
    """Run those that the command line names; by default, all."""
    named = {part.__name__.replace("_", "-"): part for part in parts}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"There is no part {min(unknown)!r}. The parts are: {', '.join(named)}.")
    for name in sys.argv[1:] or named:
        named[name]()


def show(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
