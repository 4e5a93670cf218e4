"""The two sides of a comparison: codings from files, from a run, or from one coder's corrections."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import input_file
from study.coding.boris import event_tables
from study.coding.coding import Coding, Entry
from study.coding.corrections import Interval
from study.coding.corrections.stretches import Timed, uncovered
from study.coding.elan import Tiers
from study.coding.look_entries import NO_NOUN, LookEntry
from study.coding.reading import TABLE_SUFFIXES, read_codings
from study.coding.selection import Selection, by_video, listed
from study.inputs.labels import with_pairs
from study.inputs.manifest import ManifestRow, read_manifest
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger, Run
from study.runs.ledger.records import Track

ANY = Selection()


def codings_named(
    name: str,
    tiers: Tiers | None = None,
    *,
    selection: Selection | None = None,
    ledger: Ledger | None = None,
    guesses: bool = False,
    track: Track | None = None,
) -> list[Coding]:
    """Return the codings in a manifest, an ELAN or BORIS file, a folder of such files, or a stored run.

    A `name` that has no suffix and is not an existing path names a run in `ledger`, which by default is the user's
    own. `tiers` names the tiers to read in ELAN files, and `selection` the codings to keep.

    If `selection` names a coder of a run, the codings hold what that person checked, and all time that they have not
    reviewed is uncoded. Otherwise they are the run's coding, or with `guesses` the run as it was inferred.
    A run gives what it has on `track`, or by default on the tracks that it looked for.

    Raises `KgtoolError` if there is no such file, run or coding.
    """
    path, selection = Path(name), selection or ANY
    if _is_run(name):
        ledger = ledger or Ledger()
        run = ledger.run(name)
        tracks = (track,) if track else run.tracks
        codings = _by_coders(ledger, run, tracks) if selection.coder else _of_run(ledger, run, tracks, guesses=guesses)
    elif path.suffix.lower() in TABLE_SUFFIXES and not event_tables(input_file(path)):
        codings = _manifest_codings(path)
    else:
        codings = read_codings(path, tiers)
    return selection.of(codings)


def sides_named(
    a: str,
    b: str,
    tiers: Tiers | None = None,
    *,
    selections: tuple[Selection, Selection] = (ANY, ANY),
    ledger: Ledger | None = None,
    guesses: bool = False,
    track: Track | None = None,
) -> tuple[list[Coding], list[Coding]]:
    """Return the two sides that `agreement` compares, each as `codings_named` gives it.

    If both name one run that has corrections, a side with no coder is the other coder. With `guesses`, the last such
    side is the guesses. Raises `KgtoolError` if that leaves nobody to compare with, or `guesses` applies to no side.
    """
    sides = list(zip((a, b), selections, strict=True))
    if guesses and not any(_is_run(name) and not selection.coder for name, selection in sides):
        raise KgtoolError("--guesses goes with a side that is a run, and has no --coder-a or --coder-b.")
    if _is_run(a) and _is_run(b):
        ledger = ledger or Ledger()
        run = ledger.run(a)
        if run.id == ledger.run(b).id:
            for tried in (track,) if track else run.tracks:
                if by_coders := _by_coders(ledger, run, (tried,)):
                    if guesses:
                        return _coder_and_guesses(by_coders, _of_run(ledger, run, (tried,), guesses=True), selections)
                    return _two_coders(by_coders, selections)
    first, second = (
        codings_named(name, tiers, selection=selection, ledger=ledger, guesses=guesses, track=track)
        for name, selection in sides
    )
    return first, second


def _is_run(name: str) -> bool:
    return not Path(name).exists() and not Path(name).suffix


def _of_run(ledger: Ledger, run: Run, tracks: Sequence[Track], *, guesses: bool) -> list[Coding]:
    """Return a run's codings. While a guess is left in them, they do not count as a person's."""
    recordings = [recording.limited_to(tracks) for recording in Codings(ledger, guesses=guesses).of_run(run.id)]
    segments = [segment.checked for recording in recordings for segment in recording.segments]
    fixations = [look.checked for recording in recordings for look in recording.looks]
    for name, is_checked in (("segments", segments), ("fixations", fixations)):
        if checked := sum(is_checked):
            notices.warning("Run %s has %d checked %s. To score kgtool alone, pass --guesses.", run.id, checked, name)
    is_inferred = not (segments or fixations) or not all(segments + fixations)
    return [replace(recording.to_coding(), subject="", coder="", is_inferred=is_inferred) for recording in recordings]


def _by_coders(ledger: Ledger, run: Run, tracks: Sequence[Track]) -> list[Coding]:
    """Return a coding for each coder of each of a run's recordings."""
    recordings = [
        recording.limited_to(tracks)
        for coder in sorted({coder for _, coder in ledger.edits.counts()})
        for recording in Codings(ledger, coder=coder).of_run(run.id)
    ]
    return [
        _as_checked(recording)
        for recording in recordings
        if recording.corrections or any(look.checked for look in recording.looks)
    ]


def _as_checked(recording: CodedRecording) -> Coding:
    """Return what is checked, with an unlabelled entry for each stretch of time whose actions are not reviewed."""
    checked = [segment.to_entry() for segment in recording.segments if segment.checked]
    reviewed: list[Timed] = [*checked, *recording.idle_times()]
    unreviewed = uncovered(Interval(0, math.inf), sorted(reviewed, key=attrgetter("start_s")))
    is_still = any(not entry.end_s for entry in checked)
    uncoded = [] if is_still else [Entry(start_s, end_s, verb="") for start_s, end_s in unreviewed]
    coding = recording.to_coding()
    looks = tuple(look for look in coding.looks if not look.is_guess)
    return replace(coding, entries=tuple(sorted(checked + uncoded)), looks=looks, subject="")


def _coder_and_guesses(
    by_coders: Sequence[Coding], inferred: list[Coding], selections: tuple[Selection, Selection]
) -> tuple[list[Coding], list[Coding]]:
    if selections[1].coder:
        return inferred, selections[1].of(by_coders)
    return selections[0].of(by_coders), inferred


def _two_coders(
    codings: Sequence[Coding], selections: tuple[Selection, Selection]
) -> tuple[list[Coding], list[Coding]]:
    """Divide coders' codings into two sides. If no coder is named, both hold them all, for `agreement` to divide."""
    first, second = (selection.of(codings) for selection in selections)
    if not selections[0].coder and selections[1].coder:
        first = [coding for coding in first if coding not in second]
    elif selections[0].coder and not selections[1].coder:
        second = [coding for coding in second if coding not in first]
    if all(len(versions) == 1 for versions in by_video(codings).values()):
        coders = listed(coding.coder for coding in codings)
        raise KgtoolError(
            f"No recording of the run has two coders (there are {coders}). To compare with kgtool, pass --guesses."
        )
    return first, second


def _manifest_codings(manifest: Path) -> list[Coding]:
    groups = defaultdict(list)
    for row in with_pairs(read_manifest(manifest)):
        groups[row.path, row.subject, row.coder].append(row)
    codings = []
    for (video, subject, coder), rows in groups.items():
        entries = tuple(_entry(row) for row in rows if not row.is_fixation)
        looks = tuple(_look(row) for row in rows if row.is_look)
        codings.append(Coding(video, entries, subject, coder, observation=manifest.name, file=manifest, looks=looks))
    return codings


def _entry(row: ManifestRow) -> Entry:
    return Entry(row.span.start_s or 0.0, row.span.end_s or 0.0, row.verb, row.noun, other_nouns=row.other_nouns)


def _look(row: ManifestRow) -> LookEntry:
    return LookEntry(row.span.start_s or 0.0, row.span.end_s or 0.0, row.noun or NO_NOUN, row.span.point)
