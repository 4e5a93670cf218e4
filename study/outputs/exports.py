"""Write a run's coding in the formats of other tools."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, Literal

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, relative_path, replacing
from study.coding.boris import write_boris
from study.coding.coding import Coding
from study.coding.elan import write_elan
from study.outputs.coding_tables import table_rows, write_csv_table, write_json_table
from study.outputs.overlay import write_overlay
from study.outputs.run_inputs import check_outputs, reopen
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger
from study.runs.ledger.owner import coder_name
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
    coder: str | None = None,
    guesses: bool = False,
    checked_only: bool = False,
    blank: bool = False,
    absolute_paths: bool = False,
    force: bool = False,
    study: StrPath | None = None,
) -> list[Path]:
    """Write a run's coding to `out`, and return the files written. `run` is a run's id, the start of one, or `last`.

    The coding has everyone's corrections, or only those of `coder`, or with `guesses` nobody's. `checked_only` leaves
    out the guesses. `blank` leaves all segments out of ELAN and BORIS files, for blind coding by `coder` or anyone.

    `eaf`, `vtt` and `mp4` take a file for each recording, so `out` must be a folder if there are several. Recordings
    that have moved are looked for under `study`, and then as `locate` says. A CSV that will not stay where it is
    written needs `absolute_paths` to them.

    Raises `KgtoolError`, before anything is written, if a file is an input of the run, or exists and `force` is off.
    """
    if blank and kind not in ("eaf", "boris"):
        raise KgtoolError("--blank goes with --to eaf or --to boris.")
    if guesses and checked_only:
        raise KgtoolError("Give --guesses or --checked-only, not both.")
    out, run_id = Path(out), ledger.run(run).id
    recordings = Codings(ledger, coder=None if blank else coder, guesses=guesses).of_run(run_id)
    verbs, nouns = _words(ledger.provenance(run_id), recordings)
    if blank:
        coders = () if coder is None else (coder_name(coder),)
        recordings = [replace(recording, segments=[], coders=coders) for recording in recordings]
    elif checked_only:
        recordings = _checked_only(recordings)
    if kind != "json":
        recordings = _located(ledger, recordings, kind, near=[study, out if out.is_dir() else out.parent])

    writers: dict[Path, Writer]
    if kind == "json":
        writers = {out: partial(write_json_table, run_id, table_rows(ledger, run_id, recordings), as_inferred=guesses)}
    elif kind == "csv":
        paths = {recording.position: recording.source.path for recording in recordings}
        if not absolute_paths:
            paths = {position: relative_path(Path(path), out.parent) for position, path in paths.items()}
        writers = {out: partial(write_csv_table, table_rows(ledger, run_id, recordings), paths)}
    elif kind == "boris":
        writers = {out: partial(write_boris, [recording.to_coding() for recording in recordings], verbs, nouns)}
    else:
        writers = _writer_for_each(recordings, kind, out, verbs, nouns)
    check_outputs(ledger, run_id, writers, force=force)
    for file, write in writers.items():
        with replacing(file) as draft:
            write(draft)
    return list(writers)


def _words(provenance: dict[str, Any], recordings: Sequence[CodedRecording]) -> tuple[list[str], list[str]]:
    """Return the run's verbs and its nouns, each followed by those that coders added in any of its recordings."""
    labels = [stretch.label for recording in recordings for stretch in recording.corrections.checked]
    verbs = [*provenance["verbs"], *(label.verb for label in labels)]
    nouns = [*provenance["nouns"], *(noun for label in labels for noun in (label.noun, *label.other_nouns) if noun)]
    return list(dict.fromkeys(verbs)), list(dict.fromkeys(nouns))


def _checked_only(recordings: Sequence[CodedRecording]) -> list[CodedRecording]:
    if not any(recording.corrections.checked for recording in recordings):
        notices.warning("No segment of this run is checked, so the export is empty. `kgtool review` checks them.")
    return [
        replace(recording, segments=[segment for segment in recording.segments if segment.checked])
        for recording in recordings
    ]


def _located(
    ledger: Ledger, recordings: Sequence[CodedRecording], kind: ExportFormat, near: Sequence[StrPath | None]
) -> list[CodedRecording]:
    """Return the recordings with the paths that they have now. Raises `KgtoolError` if `kind` needs a missing file."""
    places = locate(ledger, [recording.source for recording in recordings], near)
    for place in places:
        if kind == "mp4" or (kind == "boris" and not place.has_video):
            place.required()
        elif kind == "eaf" and not place.has_video:
            notices.warning("%s was not found, and ELAN will ask for it. Pass --study.", place.missing[0])
    return [replace(recording, source=place.source) for recording, place in zip(recordings, places, strict=True)]


def _writer_for_each(
    recordings: Sequence[CodedRecording], kind: ExportFormat, out: Path, verbs: Sequence[str], nouns: Sequence[str]
) -> dict[Path, Writer]:
    """Return a file for each recording, with the function that writes it."""
    files = _file_for_each([Path(recording.source.path) for recording in recordings], out, kind)
    writers: dict[Path, Writer] = {}
    for file, recording in zip(files, recordings, strict=True):
        coding = recording.to_coding()
        writers_by_kind: dict[str, Writer] = {
            "eaf": partial(write_elan, coding, verbs, nouns, folder=file.parent),
            "vtt": partial(_write_vtt, coding),
            "mp4": partial(_write_mp4, recording),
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


def _write_mp4(recording: CodedRecording, file: Path) -> None:
    footage, gaze = reopen(recording.source)
    write_overlay(footage, gaze, recording.segments, file)
