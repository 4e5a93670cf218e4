"""Write a run's coding in the formats of other tools."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, relative_path, replacing
from study.coding.boris import write_boris
from study.coding.coding import Coding
from study.coding.elan import write_elan
from study.outputs.coding_tables import look_rows, segment_rows, write_json_table, write_looks_csv, write_segments_csv
from study.outputs.overlay import write_overlay
from study.outputs.run_inputs import check_outputs, reopen
from study.outputs.subtitles import write_vtt
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger, Run
from study.runs.ledger.owner import coder_name
from study.runs.ledger.records import Track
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
    track: Track | None = None,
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
    out the guesses. `blank` leaves all segments, and the nouns of fixations, out of ELAN and BORIS files, for blind
    coding by `coder` or anyone. Of a run with actions and fixations, `track` picks one. Without it both are written,
    but a CSV is one table, and has the actions.

    `eaf`, `vtt` and `mp4` take a file for each recording, so `out` must be a folder if there are several. Recordings
    that have moved are looked for under `study`, and then as `locate` says. A CSV that will not stay where it is
    written needs `absolute_paths` to them.

    Raises `KgtoolError`, before anything is written, if a file is an input of the run, or exists and `force` is off.
    """
    if blank and kind not in ("eaf", "boris"):
        raise KgtoolError("--blank goes with --to eaf or --to boris.")
    if guesses and checked_only:
        raise KgtoolError("Give --guesses or --checked-only, not both.")
    out, stored = Path(out), ledger.run(run)
    run_id, tracks = stored.id, _tracks(stored, kind, track)
    recordings = Codings(ledger, coder=None if blank else coder, guesses=guesses).of_run(run_id)
    recordings = [recording.limited_to(tracks) for recording in recordings]
    verbs, nouns = _words(ledger.provenance(run_id), recordings, tracks)
    if checked_only and not blank:
        recordings = _checked_only(recordings)
    if kind != "json":
        recordings = _located(ledger, recordings, kind, near=[study, out if out.is_dir() else out.parent])

    writers: dict[Path, Writer]
    if kind == "json":
        segments = segment_rows(ledger, run_id, recordings)
        fixations = look_rows(ledger, run_id, recordings) if "looks" in tracks else None
        writers = {out: partial(write_json_table, run_id, segments, fixations, as_inferred=guesses)}
    elif kind == "csv":
        writers = {out: _csv_writer(ledger, run_id, recordings, tracks[0], None if absolute_paths else out.parent)}
    else:
        codings = [_blank(recording, coder) if blank else recording.to_coding() for recording in recordings]
        if kind == "boris":
            writers = {out: partial(write_boris, codings, verbs, nouns)}
        else:
            writers = _writer_for_each(recordings, codings, kind, out, verbs, nouns)
    check_outputs(ledger, run_id, writers, force=force)
    for file, write in writers.items():
        with replacing(file) as draft:
            write(draft)
    return list(writers)


def _tracks(run: Run, kind: ExportFormat, track: Track | None) -> tuple[Track, ...]:
    """Return the tracks to write. Raises `KgtoolError` if the run did not look for the one that is asked for."""
    if track and track not in run.tracks:
        raise KgtoolError(f"Run {run.id} has no {track}. `kgtool infer --looks` makes a run with both tracks.")
    if not track and kind == "csv" and len(run.tracks) > 1:
        notices.info("A CSV is one table, and this one has the actions. For the fixations, pass --track looks.")
        return ("actions",)
    return (track,) if track else run.tracks


def _words(
    provenance: dict[str, Any], recordings: Sequence[CodedRecording], tracks: Sequence[Track]
) -> tuple[list[str], list[str]]:
    """Return the run's verbs and its nouns, each followed by those that coders added in any of its recordings."""
    labels = [stretch.label for recording in recordings for stretch in recording.corrections.checked]
    verbs = [*provenance["verbs"], *(label.verb for label in labels)] if "actions" in tracks else []
    nouns = [*provenance["nouns"], *(noun for label in labels for noun in (label.noun, *label.other_nouns) if noun)]
    nouns += [coded.look.noun for recording in recordings for coded in recording.looks if coded.look.noun]
    return list(dict.fromkeys(verbs)), list(dict.fromkeys(nouns))


def _checked_only(recordings: Sequence[CodedRecording]) -> list[CodedRecording]:
    kept = [
        replace(
            recording,
            segments=[segment for segment in recording.segments if segment.checked],
            looks=[look for look in recording.looks if look.checked],
        )
        for recording in recordings
    ]
    if not any(recording.segments or recording.looks for recording in kept):
        notices.warning("No segment or fixation is checked, so the export is empty. `kgtool review` checks them.")
    return kept


def _blank(recording: CodedRecording, coder: str | None) -> Coding:
    """Return a coding for `coder` to fill in. It has the times and places of the fixations, and nothing else."""
    coding = recording.to_coding()
    looks = tuple(replace(look, label="", is_guess=False) for look in coding.looks)
    return replace(coding, entries=(), looks=looks, coder="" if coder is None else coder_name(coder))


def _csv_writer(
    ledger: Ledger, run_id: str, recordings: Sequence[CodedRecording], track: Track, folder: Path | None
) -> Writer:
    """Return what writes one track as CSV, with paths from `folder`, or whole ones if that is None."""
    paths = {recording.position: recording.source.path for recording in recordings}
    if folder:
        paths = {position: relative_path(Path(path), folder) for position, path in paths.items()}
    if track == "looks":
        return partial(write_looks_csv, look_rows(ledger, run_id, recordings), paths)
    return partial(write_segments_csv, segment_rows(ledger, run_id, recordings), paths)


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
    recordings: Sequence[CodedRecording],
    codings: Sequence[Coding],
    kind: ExportFormat,
    out: Path,
    verbs: Sequence[str],
    nouns: Sequence[str],
) -> dict[Path, Writer]:
    """Return a file for each recording, with the function that writes it."""
    files = _file_for_each([Path(recording.source.path) for recording in recordings], out, kind)
    writers: dict[Path, Writer] = {}
    for file, recording, coding in zip(files, recordings, codings, strict=True):
        writers_by_kind: dict[str, Writer] = {
            "eaf": partial(write_elan, coding, verbs, nouns, folder=file.parent),
            "vtt": partial(write_vtt, coding),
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


def _write_mp4(recording: CodedRecording, file: Path) -> None:
    footage, gaze = reopen(recording.source)
    write_overlay(footage, gaze, recording.segments, file, looks=recording.looks)
