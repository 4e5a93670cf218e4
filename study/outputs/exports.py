"""Write a stored run in the formats of other tools."""

import json
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Literal

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, relative_path, replacing
from kgtool_support.tables import write_csv
from reasoning.timeline import COLUMNS, Timeline
from study.coding.boris import write_boris
from study.coding.coding import Coding
from study.coding.elan import write_elan
from study.outputs.overlay import write_overlay
from study.outputs.run_inputs import check_outputs, reopen
from study.runs.ledger import Ledger, StoredRecording
from study.runs.locating import locate

ExportFormat = Literal["csv", "json", "eaf", "boris", "vtt", "mp4"]
Writer = Callable[[Path], None]
"""Writes the content of one exported file to the path that it is given."""


def export(
    ledger: Ledger,
    run: str,
    kind: ExportFormat,
    out: StrPath,
    *,
    blank: bool = False,
    force: bool = False,
    study: StrPath | None = None,
) -> list[Path]:
    """Write a run to `out`, and return the files written. `run` is a run's id, the start of one, or `last`.

    `eaf`, `vtt` and `mp4` take a file for each recording, so `out` must be a folder if there are several.
    `blank` leaves the segments out of ELAN and BORIS files, for blind coding. Recordings that have moved are looked
    for under `study`, and then as `locate` says.

    Raises `KgtoolError`, before anything is written, if a file is an input of the run, or exists and `force` is off.
    """
    if blank and kind not in ("eaf", "boris"):
        raise KgtoolError("--blank goes with --to eaf or --to boris.")
    run_id = ledger.run(run).id
    writers = _writers(ledger, run_id, kind, Path(out), blank=blank, study=study)
    check_outputs(ledger, run_id, writers, force=force)
    for file, write in writers.items():
        with replacing(file) as draft:
            write(draft)
    return list(writers)


def _writers(
    ledger: Ledger, run_id: str, kind: ExportFormat, out: Path, *, blank: bool, study: StrPath | None
) -> dict[Path, Writer]:
    """Return each file of an export, with the function that writes it."""
    if kind == "json":
        return {out: partial(_write_json, run_id, ledger.timeline(run_id))}

    provenance = ledger.provenance(run_id)
    verbs, nouns = provenance["verbs"], provenance["nouns"]
    stored = ledger.timelines(run_id)
    located = locate(ledger, [source for source, _ in stored], near=[study, out if out.is_dir() else out.parent])
    if kind == "csv":
        paths = {place.source.name: relative_path(Path(place.source.path), out.parent) for place in located}
        return {out: partial(_write_csv, ledger.timeline(run_id), paths)}
    recordings = [(place, timeline) for place, (_, timeline) in zip(located, stored, strict=True)]
    for place in located:
        if kind == "mp4" or (kind == "boris" and not place.has_video):
            place.required()
        elif kind == "eaf" and not place.has_video:
            notices.warning("%s was not found, and ELAN will ask for it. Pass --study.", place.missing[0])
    codings = [
        Coding.of(Path(place.source.path), Timeline(()) if blank else timeline) for place, timeline in recordings
    ]
    if kind == "boris":
        return {out: partial(write_boris, codings, verbs, nouns)}

    files = _file_for_each([coding.video for coding in codings], out, kind)
    writers: dict[Path, Writer] = {}
    for file, (place, timeline), coding in zip(files, recordings, codings, strict=True):
        writers_by_kind: dict[str, Writer] = {
            "eaf": partial(write_elan, coding, verbs, nouns, folder=file.parent),
            "vtt": partial(_write_vtt, coding),
            "mp4": partial(_write_mp4, place.source, timeline),
        }
        writers[file] = writers_by_kind[kind]
    return writers


def _file_for_each(videos: list[Path], out: Path, kind: ExportFormat) -> list[Path]:
    """Name a file after each video. If any two names clash, every name also gets a number and the video's folder."""
    if len(videos) == 1 and not out.is_dir():
        return [out]
    if out.suffix.lower() == f".{kind}":
        raise KgtoolError(
            f"The run has {len(videos)} recordings, and {kind} takes a file for each. Give --out a folder."
        )
    names = [video.stem for video in videos]
    if len({name.casefold() for name in names}) < len(names):
        names = [f"{number:03}-{video.parent.name}-{video.stem}" for number, video in enumerate(videos, 1)]
    return [out / f"{name}.{kind}" for name in names]


def _write_csv(timeline: Timeline, paths: dict[str, str], file: Path) -> None:
    """`paths` leads from the file's folder to each named recording, so that the table serves as a manifest."""
    columns = list(COLUMNS)
    if any(segment.activity for segment in timeline):
        columns.append("activity")
    with file.open("w", encoding="utf-8", newline="") as text:
        rows = [segment.to_row() | {"recording_path": paths[segment.file]} for segment in timeline]
        write_csv(rows, text, [*columns, "recording_path"])


def _write_json(run_id: str, timeline: Timeline, file: Path) -> None:
    segments = [segment.to_row() | {"configuration": segment.best.to_dict()} for segment in timeline]
    with file.open("w", encoding="utf-8", newline="") as text:
        json.dump({"run": run_id, "segments": segments}, text, ensure_ascii=False)


def _write_vtt(coding: Coding, file: Path) -> None:
    blocks = ["WEBVTT\n"]
    for entry in coding.entries:
        caption = " ".join(entry.activity.split())  # A blank line within a label would end the cue.
        blocks.append(f"{_timestamp(entry.start_s)} --> {_timestamp(entry.end_s)}\n{escape(caption, quote=False)}\n")
    file.write_text("\n".join(blocks), "utf-8")


def _timestamp(time_s: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}.{milliseconds:03}"


def _write_mp4(source: StoredRecording, timeline: Timeline, file: Path) -> None:
    footage, gaze = reopen(source)
    write_overlay(footage, gaze, timeline, file)
