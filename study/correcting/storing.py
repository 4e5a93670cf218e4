"""Store a manifest's labelled rows as corrections."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import NamedTuple

from exact_bridge.files.formats import is_event_file
from grounding.evidence import Recording
from grounding.gaze import GazeOptions
from grounding.moments import span_bounds
from grounding.video.footage import open_footage
from grounding.vocabulary import Vocabulary
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from reasoning.looks import Look
from study.coding.corrections import Corrections, Edit, History
from study.coding.selection import listed
from study.correcting.fixations import Answers, answers_of, spelled_as_in, with_answers
from study.correcting.sources import completed, identified
from study.correcting.stretches import label_of_row, replaced, stated, vocabulary_of
from study.inputs.labels import with_pairs
from study.inputs.manifest import ManifestRow, recordings_of
from study.runs.ledger import Ledger, StoredRecording
from study.runs.ledger.edits import NewEdit
from study.runs.ledger.owner import coder_name
from study.runs.ledger.records import RunRecording
from study.runs.rebuilding import stored_vocabulary

EDIT_NAME = "load a manifest"


@dataclass(frozen=True)
class Corrected:
    """What a manifest gave of one coder and one recording. Unless it `changed` them, the ledger had it all already."""

    file: str
    coder: str
    segments: int
    idle_s: float
    changed: bool
    fixations: int = 0


class _Stated(NamedTuple):
    """What one coder's rows say of one recording."""

    actions: Corrections
    looks: Answers


def correct(
    ledger: Ledger,
    rows: Sequence[ManifestRow],
    *,
    coder: str | None = None,
    gaze: GazeOptions | None = None,
    study: StrPath | None = None,
) -> list[Corrected]:
    """Store the labelled rows as corrections, in one edit for each recording and coder, and all of them or none.

    A row belongs to `coder`, or else to the coder that it names, or else to this user. It replaces what that coder had
    in its time. Reviewed time that no row covers becomes idle. The subject, gaze file and gaze options that neither the
    rows nor `gaze` give are those that the ledger has. Recordings that have moved are looked for under `study`.

    A row with a noun and no verb is a fixation, at its gaze point or else at that of the fixation which has its times
    in the recording's newest run of looks. So is a `checked` row with no label, which is on none of the nouns.

    Raises `KgtoolError` if no row is labelled, a file is missing, or rows overlap or run past their recording's end.
    """
    if not any(row.verb or row.label or row.is_look for row in rows):
        raise KgtoolError(
            "The manifest has no labelled row: fill its verb and noun columns, or its label column, or for fixations "
            "its noun column. If it has a column `checked`, set that to true."
        )
    actions = [row for row in with_pairs(rows) if row.verb]
    own_words = vocabulary_of(actions, None) if actions else None
    rows = _of_labelled_files(_without_stray_rows(rows))
    files = identified(ledger, dict.fromkeys(path for row in rows for path in (row.path, row.gaze) if path), study)
    rows_by_content = defaultdict(list)
    for row in rows:
        rows_by_content[files[row.path].sha256].append(replace(row, gaze=row.gaze and files[row.gaze].path))
    hashes = {file.path: file.sha256 for file in files.values()}
    newest, noted, histories = ledger.newest_runs(), ledger.edits.sources(), ledger.edits.histories()
    of_actions, of_looks = ledger.newest_recordings("actions"), ledger.newest_recordings("looks")
    codebook_of = cache(lambda run_id: stored_vocabulary(ledger.provenance(run_id)))

    def codebook(place: RunRecording | None) -> Vocabulary | None:
        return codebook_of(place[0]) if place else None

    sources, new_edits, results = [], [], []
    for sha256, own in rows_by_content.items():
        run_id, as_run = newest.get(sha256, (None, None))
        (recording,), _ = recordings_of([replace(row, path=files[own[0].path].path) for row in own], gaze)
        given = _source(recording, sha256, gaze_sha256=hashes[recording.gaze] if recording.gaze else None)
        sources.append(source := completed(given, as_run, noted.get(sha256)))
        duration_s = _duration_s(recording, is_in_a_run=run_id is not None)
        _check_one_subject(own)
        by_actions = _actions_by_coder(own, duration_s, codebook(of_actions.get(sha256)) or own_words, coder)
        looked = of_looks.get(sha256)
        found = ledger.looks(*looked[:2]) if looked else []
        by_looks = _looks_by_coder(own, duration_s, codebook(looked), coder, found)
        for name in dict.fromkeys([*by_actions, *by_looks]):
            said = _Stated(by_actions.get(name, Corrections(())), by_looks.get(name, {}))
            history = histories[sha256].get(name) or History()
            if edit := _edit(history, said):
                new_edits.append(NewEdit(source, name, history.version, edit))
            idle_s = sum(stretch.end_s - stretch.start_s for stretch in said.actions if stretch.kind == "idle")
            results.append(
                Corrected(recording.name, name, len(said.actions.checked), idle_s, bool(edit), len(said.looks))
            )
    if not results and not actions:
        raise KgtoolError("No row of the manifest is a segment with a verb, or a fixation with a gaze point.")

    ledger.locations.remember(hashes)
    ledger.edits.append(new_edits)
    for source in sources:
        if source.sha256 in noted and source != noted[source.sha256]:
            ledger.edits.note_source(source)
    return results


def _without_stray_rows(rows: Sequence[ManifestRow]) -> list[ManifestRow]:
    """Leave out a row with no times if others of its file have them: it has lost them, and is not the whole file."""
    timed = {row.path for row in rows if row.span.end_s}
    kept = []
    for row in rows:
        if row.span.end_s is None and row.path in timed:
            label = row.label or str(label_of_row(row)) or "no label"
            notices.warning("%s: a row (%s) has no times while others do, and is left out.", row.name, label)
        else:
            kept.append(row)
    return kept


def _of_labelled_files(rows: Sequence[ManifestRow]) -> list[ManifestRow]:
    """Return the rows of the files of which something is said. The others need not be found or read."""
    paths = {row.path for row in rows if row.verb or row.label or row.is_look or row.reviewed}
    return [row for row in rows if row.path in paths]


def _source(recording: Recording, sha256: str, gaze_sha256: str | None) -> StoredRecording:
    return StoredRecording(
        name=recording.name,
        path=str(recording.path.absolute()),
        sha256=sha256,
        gaze=str(recording.gaze.absolute()) if recording.gaze else None,
        gaze_sha256=gaze_sha256,
        gaze_options=asdict(recording.gaze_options),
        subject=recording.subject,
        columns=dict(recording.columns),
    )


def _edit(history: History, given: _Stated) -> Edit | None:
    """Return the edit that puts what a manifest states in place of what a history has, or None if it has that."""
    before = [*history.corrections, *history.looks]
    after = [*replaced(history.corrections, given.actions), *with_answers(history.looks, given.looks)]
    name = f"{EDIT_NAME} with {len(given.looks)} fixation(s)" if given.looks else EDIT_NAME
    return Edit.between(name, before, after)


def _coder_of(row: ManifestRow, coder: str | None) -> str:
    return coder_name(row.coder or None if coder is None else coder)


def _check_one_subject(rows: Sequence[ManifestRow]) -> None:
    if len(subjects := {row.subject for row in rows if row.subject}) > 1:
        raise KgtoolError(
            f"{rows[0].name}: its rows have several subjects ({listed(sorted(subjects))}). Keep the wearer's, as "
            "`kgtool import --wearer` does."
        )


def _looks_by_coder(
    rows: Sequence[ManifestRow],
    duration_s: float,
    codebook: Vocabulary | None,
    coder: str | None,
    found: Sequence[Look],
) -> dict[str, Answers]:
    """Return what each coder's rows say of one recording's fixations, given those that a run has `found`."""
    rows_by_coder = defaultdict(list)
    for row in rows:
        if row.is_look:
            rows_by_coder[_coder_of(row, coder)].append(row)
    by_coder = {name: answers_of(own, found, duration_s) for name, own in rows_by_coder.items()}
    return {name: spelled_as_in(codebook, answers) for name, answers in by_coder.items() if answers}


def _actions_by_coder(
    rows: Sequence[ManifestRow], duration_s: float, codebook: Vocabulary | None, coder: str | None
) -> dict[str, Corrections]:
    """Return what each coder's rows say of one recording's actions, and warn of words that `codebook` lacks.

    There is no codebook only if no row of the manifest names an action.
    """
    rows = [row for row in rows if not row.is_fixation]
    if not rows or codebook is None:
        return {}
    rows = with_pairs(rows, dict(codebook.activities))
    vocabulary = vocabulary_of(rows, codebook)
    if added := [*vocabulary.verbs[len(codebook.verbs) :], *vocabulary.nouns[len(codebook.nouns) :]]:
        notices.warning("These words are not in the run's codebook, and are added to it: %s.", listed(added))

    rows_by_coder: dict[str, list[ManifestRow]] = defaultdict(list)
    guesses = []
    for row in rows:
        if row.verb or row.coder:
            rows_by_coder[_coder_of(row, coder)].append(row)
        else:
            guesses.append(row)  # It is nobody's, and keeps its time from being idle for any coder.
    groups = rows_by_coder or {coder_name(coder): []}
    by_coder = {name: stated([*own, *guesses], duration_s, vocabulary) for name, own in groups.items()}
    return {name: corrections for name, corrections in by_coder.items() if corrections}


def _duration_s(recording: Recording, *, is_in_a_run: bool) -> float:
    """Return a recording's length, which is infinite for a run's file that only the user's own front end reads.

    Raises `KgtoolError` if one of its spans runs past its end.
    """
    if is_event_file(recording.path):
        from exact_bridge.files.reading import open_events

        duration_s = open_events(recording.path).duration_s
    else:
        try:
            duration_s = open_footage(recording.path).duration_s
        except KgtoolError:
            if not is_in_a_run:
                raise
            duration_s = math.inf
    span_bounds(recording, duration_s)
    return duration_s
