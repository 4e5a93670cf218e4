"""A stored run, in the formats of other tools."""

import json
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Literal

from grounding.gaze import Gaze, Scene, read_gaze
from grounding.video.footage import Footage, open_footage
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath, file_digest, replacing
from kgtool_support.output_files import check_output
from kgtool_support.tables import write_csv
from reasoning.timeline import COLUMNS, Timeline
from study.coding.boris import write_boris
from study.coding.coding import Coding
from study.coding.elan import write_elan
from study.outputs.overlay import write_overlay
from study.runs.ledger import Ledger, StoredRecording

ExportFormat = Literal["csv", "json", "eaf", "boris", "vtt", "mp4"]
Writer = Callable[[Path], object]


def export(
    ledger: Ledger, run: str, kind: ExportFormat, out: StrPath, *, blank: bool = False, force: bool = False
) -> list[Path]:
    """Write a run, and return the files. For `eaf`, `vtt` and `mp4` with several recordings, `out` is a folder.

    `blank` leaves the segments out of ELAN and BORIS files, for blind coding.
    """
    if blank and kind not in ("eaf", "boris"):
        raise KgtoolError("--blank goes with --to eaf or --to boris.")
    run_id, out = ledger.run(run).id, Path(out)
    writers: dict[Path, Writer]
    if kind in ("csv", "json"):
        writers = {out: partial(_write_table, run_id, ledger.timeline(run_id), kind)}
    else:
        writers = _coding_writers(ledger, run_id, kind, out, blank=blank)
    inputs = inputs_of(ledger, run_id)
    for file in writers:
        check_output(file, force=force, inputs=inputs)
    for file, write in writers.items():
        with replacing(file) as draft:
            write(draft)
    return list(writers)


def inputs_of(ledger: Ledger, run_id: str) -> list[str | None]:
    """Every file that a run was made from."""
    named = ledger.provenance(run_id).get("files", [])
    return [*named, *(path for source, _ in ledger.sources(run_id).values() for path in (source.path, source.gaze))]


def reopened(source: StoredRecording) -> tuple[Footage, Gaze | None]:
    """A stored recording's video and gaze, if they are still what the run saw."""
    recording = source.recording()
    for path, known in ((recording.path, source.sha256), (recording.gaze, source.gaze_sha256)):
        if path and not (path.is_file() and file_digest(path) == known):
            raise KgtoolError(f"{path} has moved or changed since the run. Put it back, or run `kgtool infer` again.")
    footage = open_footage(recording.path)
    gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options) if recording.gaze else None
    return footage, gaze


def _coding_writers(ledger: Ledger, run_id: str, kind: ExportFormat, out: Path, *, blank: bool) -> dict[Path, Writer]:
    """For the formats that keep recordings apart: each file, and what writes it."""
    provenance, recordings = ledger.provenance(run_id), ledger.timelines(run_id)
    words = provenance["verbs"], provenance["nouns"]
    codings = [Coding.of(Path(source.path), Timeline(()) if blank else timeline) for source, timeline in recordings]
    if kind == "boris":
        return {out: partial(write_boris, codings, *words)}
    return {
        file: {
            "eaf": partial(write_elan, coding, *words, folder=file.parent),
            "vtt": partial(_write_vtt, coding),
            "mp4": partial(_write_mp4, source, timeline),
        }[kind]
        for file, (source, timeline), coding in zip(_files(out, kind, codings), recordings, codings, strict=True)
    }


def _files(out: Path, kind: str, codings: list[Coding]) -> list[Path]:
    if len(codings) == 1 and not out.is_dir():
        return [out]
    if out.suffix.lower() == f".{kind}":
        raise KgtoolError(
            f"The run has {len(codings)} recordings, and {kind} takes a file for each. Give --out a folder."
        )
    names = [coding.video.stem for coding in codings]
    if len({name.casefold() for name in names}) < len(names):
        names = [
            f"{place:03}-{coding.video.parent.name}-{coding.video.stem}" for place, coding in enumerate(codings, 1)
        ]
    return [out / f"{name}.{kind}" for name in names]


def _write_table(run_id: str, timeline: Timeline, kind: str, file: Path) -> None:
    rows = [segment.to_row() for segment in timeline]
    with file.open("w", encoding="utf-8", newline="") as text:
        if kind == "csv":
            write_csv(rows, text, [*COLUMNS, *["activity"] * any(segment.activity for segment in timeline)])
        else:
            detailed = [
                row | {"configuration": segment.best.to_dict()} for row, segment in zip(rows, timeline, strict=True)
            ]
            json.dump({"run": run_id, "segments": detailed}, text, ensure_ascii=False)


def _write_vtt(coding: Coding, file: Path) -> None:
    def stamp(time_s: float) -> str:
        seconds, milliseconds = divmod(round(1000 * time_s), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"

    cues = (
        f"{stamp(e.start_s)} --> {stamp(e.end_s)}\n{escape(' '.join(e.activity.split()), quote=False)}\n"
        for e in coding.entries
    )
    file.write_text("\n".join(["WEBVTT\n", *cues]), "utf-8")


def _write_mp4(source: StoredRecording, timeline: Timeline, file: Path) -> None:
    write_overlay(*reopened(source), timeline, file)
