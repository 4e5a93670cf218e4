"""Manifests from the annotation files of public egocentric data sets."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from grounding.evidence import Span
from grounding.video.footage import VIDEO_SUFFIXES
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from kgtool_support.tables import Table, parse_seconds, text_lines
from study.inputs.manifest import ManifestRow

DataSet = Literal["gtea-gaze", "gtea-gaze-plus", "egtea", "charades-ego", "epic-kitchens"]
GAZE_SUFFIXES = frozenset({".txt", ".csv", ".tsv"})
GTEA_ACTION = re.compile(r"<(.+?)>\s*<(.*?)>\s*\((\d+)-(\d+)\)")
"""A verb, its nouns, and its first and last frames counted from 1, as in `<pour><milk,cup> (120-210)`."""
CHARADES_MIN_DURATION_S = 0.1
"""Some of Charades-Ego's actions are marked past their video's end. They keep this much of the video."""
EPIC_COLUMNS = (
    "video_id",
    "participant_id",
    "start_timestamp",
    "stop_timestamp",
    "verb_class",
    "noun_class",
    "all_noun_classes",
)


def convert(
    data_set: DataSet, annotations: StrPath, videos: StrPath, *, gaze: StrPath | None = None
) -> list[ManifestRow]:
    """Turn a data set's annotations into manifest rows, in the annotations' order.

    Videos and gaze files are found by their recording's name, at any depth of the folders `videos` and `gaze`. Missing
    ones bring a warning, and their rows are kept: the video is taken to be `videos/NAME.mp4`, and the gaze is None.

    Raises `KgtoolError` if the annotations are empty, or are not laid out as that data set's are.
    """
    readers: dict[DataSet, Callable[[Path], Iterator[ManifestRow]]] = {
        "gtea-gaze": lambda path: _gtea_rows(path, fps=30),
        "gtea-gaze-plus": lambda path: _gtea_rows(path, fps=24),
        "egtea": _egtea_rows,
        "charades-ego": _charades_rows,
        "epic-kitchens": _epic_rows,
    }
    try:
        rows = list(readers[data_set](Path(annotations)))
    except (ValueError, KeyError, IndexError) as error:
        raise KgtoolError(f"{annotations}: this is not laid out as {data_set}'s annotations are ({error!r}).") from None
    if not rows:
        raise KgtoolError(f"{annotations}: it holds no annotation of {data_set}.")
    video_files = _files_by_stem(Path(videos), VIDEO_SUFFIXES)
    _warn_of_missing(rows, video_files, "video")
    gaze_files = {}
    if gaze:
        gaze_files = _files_by_stem(Path(gaze), GAZE_SUFFIXES)
        _warn_of_missing(rows, gaze_files, "gaze file")
    return [
        replace(row, path=video_files.get(row.name, Path(videos, f"{row.name}.mp4")), gaze=gaze_files.get(row.name))
        for row in rows
    ]


def _files_by_stem(folder: Path, suffixes: Container[str]) -> dict[str, Path]:
    return {path.stem: path for path in folder.rglob("*") if path.suffix.lower() in suffixes}


def _warn_of_missing(rows: Sequence[ManifestRow], files: dict[str, Path], kind: str) -> None:
    missing = {row.name for row in rows} - files.keys()
    if missing:
        notices.warning("%d recordings have no %s, such as %s.", len(missing), kind, min(missing))


def _action_row(
    name: str,
    *,
    start_s: float,
    end_s: float,
    subject: str,
    verb: str = "",
    nouns: Sequence[str] = (),
    label: str = "",
) -> ManifestRow:
    """A row timed to the millisecond, which never ends before it starts. `convert` fills in its real path."""
    return ManifestRow(
        path=Path(name),
        name=name,
        span=Span(round(start_s, 3), round(max(start_s, end_s), 3)),
        verb=verb,
        noun=nouns[0] if nouns else "",
        other_nouns=tuple(nouns[1:]),
        label=label,
        subject=subject,
    )


def _gtea_rows(path: Path, fps: int) -> Iterator[ManifestRow]:
    """Read one recording's text file, or a folder of them. Each is named `SUBJECT_RECIPE.txt`."""
    files = sorted(path.glob("*.txt")) if path.is_dir() else [input_file(path)]
    for file in files:
        for verb, nouns, first_frame, last_frame in GTEA_ACTION.findall("".join(text_lines(file))):
            yield _action_row(
                file.stem,
                start_s=max(0, int(first_frame) - 1) / fps,
                end_s=int(last_frame) / fps,
                verb=verb,
                nouns=nouns.split(","),
                subject=file.stem.split("_")[0],
            )


def _egtea_rows(path: Path) -> Iterator[ManifestRow]:
    """Read a split file, of clips' names with their action, verb and noun numbers. The index files are beside it."""
    verbs = _egtea_index(path.with_name("verb_idx.txt"))
    nouns = _egtea_index(path.with_name("noun_idx.txt"))
    for clip, _action_id, verb_id, *noun_ids in _words_by_line(path):
        recording, start_ms, end_ms, _first_frame, _last_frame = clip.rsplit("-", 4)
        yield _action_row(
            recording,
            start_s=int(start_ms) / 1000,
            end_s=int(end_ms) / 1000,
            verb=verbs[verb_id],
            nouns=[nouns[noun_id] for noun_id in noun_ids],
            subject=recording.split("-")[0],
        )


def _egtea_index(path: Path) -> dict[str, str]:
    """Each number's label, from lines such as `Turn on 12`."""
    return {number: " ".join(words).lower().replace("_", " ") for *words, number in _words_by_line(path)}


def _words_by_line(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in text_lines(input_file(path)) if line.strip())


def _charades_rows(path: Path) -> Iterator[ManifestRow]:
    """Rows get their class id as `label`. A video with no action gets an unlabelled row: it counts towards mAP."""
    for name, subject, actions, length in _csv_rows(path, "id", "subject", "actions", "length"):
        if not actions:
            yield ManifestRow(path=Path(name), name=name, subject=subject)
        for action in filter(None, actions.split(";")):
            class_id, start, end = action.split()
            end_s = min(float(end), float(length))
            latest_start_s = max(0, end_s - CHARADES_MIN_DURATION_S)
            start_s = min(float(start), latest_start_s)
            yield _action_row(name, start_s=start_s, end_s=end_s, label=class_id, subject=subject)


def _epic_rows(path: Path) -> Iterator[ManifestRow]:
    """Labels are the keys of their classes, from the two class files beside the annotations."""
    verbs = _epic_classes(path.with_name("EPIC_100_verb_classes.csv"))
    nouns = _epic_classes(path.with_name("EPIC_100_noun_classes.csv"))
    for name, subject, start, stop, verb_id, main_noun_id, all_noun_ids in _csv_rows(path, *EPIC_COLUMNS):
        noun_ids = dict.fromkeys([main_noun_id, *re.findall(r"\d+", all_noun_ids)])
        yield _action_row(
            name,
            start_s=_seconds(start),
            end_s=_seconds(stop),
            verb=verbs[verb_id],
            nouns=[nouns[noun_id] for noun_id in noun_ids],
            subject=subject,
        )


def _epic_classes(path: Path) -> dict[str, str]:
    return dict(_csv_rows(path, "id", "key"))


def _seconds(timestamp: str) -> float:
    seconds = parse_seconds(timestamp)
    if seconds is None:
        raise ValueError(f"{timestamp!r} is not a time such as 00:01:02.50")
    return seconds


def _csv_rows(path: Path, *columns: str) -> Iterator[list[str]]:
    table = Table.find(path, set(columns).issubset)
    if table is None:
        raise KgtoolError(f"{path}: it needs the columns {', '.join(columns)}.")
    return (cells for _, cells in table.rows(*columns))
