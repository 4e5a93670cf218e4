"""Where the data is, and how a whole process is timed."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("KGTOOL_DATA", ROOT.parent / "shared" / "data"))
BUILD = ROOT / "build" / "benchmarks"
EXTRACT, VECTORS = DATA / "conceptnet/assertions-en.csv.gz", DATA / "conceptnet/numberbatch-en.txt.gz"
BUILD.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_gb:.2f} GB"


def timed(*command: object, **environment: object) -> Timing:
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=variables, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0), errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / 1e6, output.read())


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


def words(data_set: str) -> list[object]:
    return ["--verbs", DATA / data_set / "verbs.txt", "--nouns", DATA / data_set / "nouns.txt"]


def epic_words() -> list[object]:
    classes = DATA / "labels/epic100"
    return ["--verbs", classes / "EPIC_100_verb_classes.csv", "--nouns", classes / "EPIC_100_noun_classes.csv"]


def show(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
