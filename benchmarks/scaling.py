"""How time and memory grow with the size of a study.

Arguments: the names of the parts to run; by default, all.
"""

import timeit
from functools import partial

from benchmarks.common import run_parts, scratch, show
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


if __name__ == "__main__":
    run_parts(listing)
