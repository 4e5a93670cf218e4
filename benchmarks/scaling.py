"""How time and memory grow with the size of a study.

Arguments: the names of the parts to run; by default, all.
"""

import sys
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, cold_home, extract_home, kgtool, run_parts, scratch, show, timed, words
from kg import KnowledgeGraph
from study import find_recordings

GAZE = "time,x,y\n" + "".join(f"{sample / 30:.3f},0.5,0.5\n" for sample in range(300))


def listing() -> None:
    """Pair one folder's clips with gaze files that only their content shows to be gaze. No clip is opened."""
    seconds = {}
    for count in (1_000, 10_000):
        folder = scratch()
        for number in range(count):
            (folder / f"clip{number}.mp4").touch()
            (folder / f"clip{number}.csv").write_text(GAZE)
        assert sum(recording.gaze is not None for recording in find_recordings([folder])) == count
        seconds[count] = min(timeit.repeat(partial(find_recordings, [folder]), number=1, repeat=3))
        show(f"Listing {count:,} clips with gaze files", f"{seconds[count]:.2f} s")
    show("Ten times the clips", f"{seconds[10_000] / seconds[1_000]:.1f} times as long (the limit is 15)")


def affinity(verbs: int = 2_000, nouns: int = 20_000) -> None:
    """Print the affinities of as many labels as are allowed. They are the best-linked words, which cost the most."""
    index = KnowledgeGraph("embedded", home=extract_home()).knowledge().index
    names = (index[term] for term in np.argsort(-index.degree(np.arange(len(index))), kind="stable"))
    labels = [name for name in names if name.isascii() and name.isalpha() and not name.endswith("s")]
    folder = scratch()
    (folder / "verbs.txt").write_text("\n".join(labels[:verbs]))
    (folder / "nouns.txt").write_text("\n".join(labels[:nouns]))
    lists = ("--verbs", folder / "verbs.txt", "--nouns", folder / "nouns.txt")
    for format in ("table", "csv", "json"):
        command = (Path(sys.executable).with_name("kgtool"), "affinity", *lists, "--format", format)
        timing = timed("sh", "-c", 'exec "$@" >/dev/null', "sh", *command)  # Gigabytes of output are not kept.
        show(f"`affinity` of {verbs:,} verbs and {nouns:,} nouns, as {format}", f"{timing} (the limit is 4 GB)")


def two_at_once() -> None:
    """Run `infer` alone, and then twice at once, each time in a home of its own with nothing cached.

    Set `OMP_WAIT_POLICY` or `GOMP_SPINCOUNT` to time another way for idle threads to wait.
    """
    arguments = ["infer", DATA / "gtea/S2_Cheese_C1.mp4", *words("gtea")]

    def slowest_of(processes: int) -> float:
        homes = [cold_home() for _ in range(processes)]
        with ThreadPoolExecutor(processes) as pool:
            return max(pool.map(lambda home: kgtool(home, *arguments).seconds, homes))

    alone = min(slowest_of(1), slowest_of(1))  # The first may have to read the weights from disk.
    together = slowest_of(2)
    show("One infer", f"{alone:.1f} s")
    show("Two at once", f"{together:.1f} s", f"{together / alone:.2f} times as long (on two cores, the limit is 2.2)")


if __name__ == "__main__":
    run_parts(listing, affinity, two_at_once)
