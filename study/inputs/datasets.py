"""Manifests from the annotation files of public egocentric data sets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from grounding.evidence import Span
from grounding.video.footage import VIDEO_SUFFIXES
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, text_lines
from study.inputs.manifest import ManifestRow

DataSet = Literal["gtea-gaze", "gtea-gaze-plus", "egtea", "charades-ego", "epic-kitchens"]


def convert(
    data_set: DataSet, annotations: StrPath, videos: StrPath, *, gaze: StrPath | None = None
) -> list[ManifestRow]:
    """Videos and gaze files are found by their recording's name, at any depth of their folders."""
    readers: dict[str, Callable[[Path], Iterator[ManifestRow]]] = {
        "gtea-gaze": lambda path: _gtea(path, fps=30),
        "gtea-gaze-plus": lambda path: _gtea(path, fps=24),
        "egtea": _egtea,
        "charades-ego": _charades,
        "epic-kitchens": _epic,
    }
    try:
        rows = list(readers[data_set](Path(annotations)))
    except (ValueError, KeyError, IndexError) as error:
        raise KgtoolError(f"{annotations}: this is not laid out as {data_set}'s annotations are ({error!r}).") from None
    if not rows:
        raise KgtoolError(f"{annotations}: it holds no annotation of {data_set}.")
    clips = {path.stem: path for path in Path(videos).rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES}
    gazes = (
        {path.stem: path for path in Path(gaze).rglob("*") if path.suffix.lower() in (".txt", ".csv", ".tsv")}
        if gaze
        else {}
    )
    for what, found in (("video", clips), *[("gaze file", gazes)] * bool(gaze)):
        if lacking := sorted({row.name for row in rows} - found.keys()):
            notices.warning("%d recordings have no %s, such as %s.", len(lacking), what, lacking[0])
    return [
        replace(row, path=clips.get(row.name, Path(videos, f"{row.name}.mp4")), gaze=gazes.get(row.name))
        for row in rows
    ]


def _row(
    name: str, start_s: float, end_s: float, verb: str, nouns: list[str], subject: str, label: str = ""
) -> ManifestRow:
    span = Span(round(start_s, 3), round(max(start_s, end_s), 3))
    return ManifestRow(Path(name), name, span, None, verb, nouns[0] if nouns else "", tuple(nouns[1:]), label, subject)


def _gtea(path: Path, fps: int) -> Iterator[ManifestRow]:
    """A text file for each recording, with lines such as `<pour><milk,cup> (120-210)`, in frames from 1."""
    for file in sorted(path.glob("*.txt")) if path.is_dir() else [input_file(path)]:
        for verb, nouns, first, last in re.findall(r"<(.+?)>\s*<(.*?)>\s*\((\d+)-(\d+)\)", "".join(text_lines(file))):
            yield _row(
                file.stem,
                max(0, int(first) - 1) / fps,
                int(last) / fps,
                verb,
                nouns.split(","),
                file.stem.split("_")[0],
            )


def _egtea(path: Path) -> Iterator[ManifestRow]:
    """A split file, of clips' names with their action, verb and noun numbers. The `_idx.txt` files are beside it."""
    verbs, nouns = (
        {
            line.split()[-1]: " ".join(line.split()[:-1]).lower().replace("_", " ")
            for line in text_lines(input_file(path.with_name(name)))
            if line.strip()
        }
        for name in ("verb_idx.txt", "noun_idx.txt")
    )
    for clip, _, verb, *objects in filter(None, map(str.split, text_lines(input_file(path)))):
        session, start_ms, end_ms, _, _ = clip.rsplit("-", 4)
        yield _row(
            session,
            int(start_ms) / 1000,
            int(end_ms) / 1000,
            verbs[verb],
            [nouns[n] for n in objects],
            session.split("-")[0],
        )


def _charades(path: Path) -> Iterator[ManifestRow]:
    """Rows get their class id as `label`. A video with no action gets an unlabelled row: it counts towards mAP."""
    for _, (name, subject, actions, length) in _table(path, "id", "subject", "actions", "length"):
        if not actions:
            yield ManifestRow(Path(name), name, subject=subject)
        for label, start, end in map(str.split, filter(None, actions.split(";"))):
            end_s = min(float(end), float(length))
            yield _row(name, min(float(start), max(0, end_s - 0.1)), end_s, "", [], subject, label)


def _epic(path: Path) -> Iterator[ManifestRow]:
    """Labels are the keys of their classes, from the two class files beside the annotations."""
    verbs, nouns = (
        dict(cells for _, cells in _table(path.with_name(f"EPIC_100_{kind}_classes.csv"), "id", "key"))
        for kind in ("verb", "noun")
    )
    columns = (
        "video_id",
        "participant_id",
        "start_timestamp",
        "stop_timestamp",
        "verb_class",
        "noun_class",
        "all_noun_classes",
    )
    for _, (name, subject, start, stop, verb, noun, every_noun) in _table(path, *columns):
        start_s, end_s = (
            sum(60**place * float(part) for place, part in enumerate(reversed(stamp.split(":"))))
            for stamp in (start, stop)
        )
        objects = dict.fromkeys([noun, *re.findall(r"\d+", every_noun)])
        yield _row(name, start_s, end_s, verbs[verb], [nouns[number] for number in objects], subject)


def _table(path: Path, *columns: str) -> Iterator[tuple[int, list[str]]]:
    table = Table.find(path, lambda found: set(columns) <= set(found))
    if table is None:
        raise KgtoolError(f"{path}: it needs the columns {', '.join(columns)}.")
    return table.rows(*columns)
