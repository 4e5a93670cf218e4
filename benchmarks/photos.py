"""What photographs add to the nouns of actions, with GTEA's segments given.

`photos.csv` holds model-labelled boxes in pixels. A video's photographs are the first three crops of each noun that
come from the other videos, so some nouns have none. The settings were chosen on Cheese and Coffee.
Arguments: any of `best` and `fast`.
"""

import csv
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, extract_home, run_parts, scratch, show
from benchmarks.motion import gtea_videos, recognizer_for, segments_of
from grounding import open_footage

PHOTOS_PER_NOUN = 3
BOXES = Path(__file__).with_suffix(".csv")


def photos_for(video: Path) -> Path:
    """A new folder of photographs, none of which is from `video`."""
    folder, counts = scratch(), Counter()
    for box in csv.DictReader(BOXES.read_text().splitlines()):
        noun = box["noun"]
        if box["file"] == video.name or counts[noun] == PHOTOS_PER_NOUN:
            continue
        counts[noun] += 1
        footage = open_footage(DATA / "gtea" / box["file"])
        (frame,) = footage.pictures(footage.frames_at(np.array([float(box["time_s"])])))
        (folder / noun).mkdir(exist_ok=True)
        crop = frame.crop([int(box[side]) for side in ("left", "top", "right", "bottom")])
        crop.save(folder / noun / f"{counts[noun]}.png")
    return folder


def show_nouns(preset: str) -> None:
    """For each video, the nouns and the verbs that are right without photographs, and with them."""
    plain = recognizer_for("gtea", preset)
    for video, rows in gtea_videos().items():
        cells = []
        for title, recognizer in (("without", plain), ("with", plain.replace(photos=photos_for(video)))):
            cases = list(zip(segments_of(recognizer, rows), rows, strict=True))
            nouns = sum(segment.noun == row.noun for segment, row in cases)
            verbs = sum(segment.verb == row.verb for segment, row in cases)
            cells.append(f"{title}: {nouns} of {len(rows)} nouns ({nouns / len(rows):.0%}), {verbs} verbs")
        show(f"{preset}, {video.stem}", *cells)


def best() -> None:
    show_nouns("best")


def fast() -> None:
    show_nouns("fast")


if __name__ == "__main__":
    extract_home()
    run_parts(best, fast)
