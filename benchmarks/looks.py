"""Whether kgtool names what lies under the gaze, with words alone, with photographs and with checked fixations.

Settings were chosen on the pictures with even numbers, so those with odd numbers are given apart.
Arguments: any of `words`, `examples` and `speed`.
"""

from functools import cache
from itertools import product

import numpy as np
from PIL import Image

from benchmarks.common import DATA, cold_home, extract_home, kgtool, run_parts, scratch, show
from benchmarks.footage import long_video
from grounding import Vocabulary
from study import Models, Recognizer, read_manifest, read_vocabulary, recordings_of, train
from study.evaluation.metrics import calibration_error
from study.inputs.manifest import ManifestRow

SETS = ("everyday", "kitchen")
MODELS = Models()
PHOTOS_A_NOUN, PHOTO_SIDE = 3, 0.3
FIXATIONS_A_SECOND = 3


@cache
def rows_of(name: str) -> list[ManifestRow]:
    return read_manifest(DATA / "looks" / name / "manifest.csv")


def is_odd(row: ManifestRow) -> bool:
    return int(row.path.stem) % 2 == 1


def recognizer_for(name: str, preset: str = "best") -> Recognizer:
    return Recognizer(read_vocabulary(nouns=DATA / "looks" / name / "nouns.txt"), preset, models=MODELS)


def scored(recognizer: Recognizer, rows: list[ManifestRow], names: dict[str, str] | None = None) -> str:
    """The accuracy, counting none, and the calibration error. `names` gives what the recognizer calls each noun."""
    recordings, numbers = recordings_of(rows)
    looks = [look for recording in recordings for look in recognizer.looks(recording)]
    truths = [rows[number].noun for own in numbers for number in own]
    truths = [names.get(noun, "") for noun in truths] if names else truths
    is_right = np.array([(look.noun or "") == truth for look, truth in zip(looks, truths, strict=True)])
    error = calibration_error(np.array([look.confidence for look in looks]), is_right)
    return f"{is_right.mean():.1%} of {len(rows)}, calibration {error:.3f}"


def words() -> None:
    for preset in ("best", "fast"):
        for name in SETS:
            recognizer, rows = recognizer_for(name, preset), rows_of(name)
            odd, none = [row for row in rows if is_odd(row)], [row for row in rows if not row.noun]
            on_nothing = [f"none: {scored(recognizer, none)}"] if none else []
            show(preset, name, f"odd: {scored(recognizer, odd)}", f"all: {scored(recognizer, rows)}", *on_nothing)


def photos_of(rows: list[ManifestRow], names: dict[str, str]) -> str:
    """A folder with a square around each of the first few points on each noun."""
    folder = scratch()
    for noun, name in names.items():
        (folder / name).mkdir()
        for number, row in enumerate([row for row in rows if row.noun == noun][:PHOTOS_A_NOUN]):
            picture = Image.open(row.path)
            centre, half = np.multiply(row.span.point, picture.size), PHOTO_SIDE * min(picture.size) / 2
            box = (*np.maximum(centre - half, 0).tolist(), *np.minimum(centre + half, picture.size).tolist())
            picture.crop(box).save(folder / name / f"{number}.png")
    return str(folder)


def examples() -> None:
    """Examples come from the even pictures, and the odd ones are scored."""
    for preset, name in product(("best", "fast"), SETS):
        recognizer, rows = recognizer_for(name, preset), rows_of(name)
        even, odd = [row for row in rows if not is_odd(row)], [row for row in rows if is_odd(row)]
        nouns = dict.fromkeys(row.noun for row in even if row.noun)
        show(preset, name, "words alone", scored(recognizer, odd))
        with_photos = recognizer.replace(photos=photos_of(even, {noun: noun for noun in nouns}))
        show(preset, name, "words and photographs", scored(with_photos, odd))
        codes = {noun: f"item {number}" for number, noun in enumerate(nouns)}
        coded = recognizer.replace(vocabulary=Vocabulary(("take",), (*codes.values(),)), photos=photos_of(even, codes))
        show(preset, name, "photographs of nouns that have only numbers", scored(coded, odd, codes))
        show(
            preset,
            name,
            "words and the checked fixations",
            scored(recognizer.replace(adapter=train(recognizer, even)), odd),
        )


def speed() -> None:
    """A whole process with a cold cache, on two minutes of 1080p."""
    seconds, gaze = 120, scratch() / "gaze.csv"
    points = np.random.default_rng(0).uniform(0.1, 0.9, (seconds * FIXATIONS_A_SECOND, 2))
    lines = [
        f"{n / FIXATIONS_A_SECOND:.3f},{(n + 0.8) / FIXATIONS_A_SECOND:.3f},{x},{y}" for n, (x, y) in enumerate(points)
    ]
    gaze.write_text("\n".join(["start_s,end_s,x,y", *lines]))
    arguments = ["looks", long_video(seconds // 60, 1080), "--gaze", gaze, "--nouns", DATA / "gtea/nouns.txt"]
    for preset in ("best", "fast"):
        timing = kgtool(cold_home(), *arguments, "--preset", preset)
        show(preset, f"{len(points)} fixations in {seconds} s", timing, f"{seconds / timing.seconds:.1f} times as fast")


if __name__ == "__main__":
    extract_home()
    run_parts(words, examples, speed)
