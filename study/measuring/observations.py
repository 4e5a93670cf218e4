"""What was looked at and done in a run's recordings, gathered from the ledger. No video is opened."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from study.measuring.events import Event, Events
from study.measuring.windows import Window, windows_of_manifest, windows_of_run
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger, Run
from study.runs.ledger.records import RunRecording, Track

TRACKS: tuple[Track, ...] = ("looks", "actions")
COMMANDS: dict[Track, str] = {"looks": "`kgtool looks` on them with their gaze", "actions": "`kgtool infer` on them"}
CONTENTS: dict[Track, str] = {"looks": "fixations", "actions": "actions"}


@dataclass(frozen=True)
class Observation:
    """One recording, with the windows in which it is measured."""

    file: str
    subject: str
    windows: Sequence[Window]
    fixations: Events
    actions: Events
    runs: Mapping[Track, str]
    """The id of the run that each track is from. A track that no run has is absent."""
    codings: Mapping[Track, CodedRecording]


@dataclass(frozen=True)
class Observations:
    """A run's recordings, in order. `nouns` are all that a fixation could be on."""

    run: Run
    recordings: Sequence[Observation]
    nouns: Sequence[str]

    @classmethod
    def read(
        cls,
        ledger: Ledger,
        run: str = "last",
        *,
        needed: Collection[Track] = (),
        optional: Collection[Track] = TRACKS,
        manifest: StrPath | None = None,
        coder: str | None = None,
        guesses: bool = False,
    ) -> "Observations":
        """Gather a run's coding, as `Codings` gives it. `manifest` gives subjects, further columns and windows.

        A track that the run did not look for is taken, for each recording, from the newest run that did. A recording
        that still lacks a `needed` track is left out with a notice, and if all do, `KgtoolError` is raised.
        """
        stored_run = ledger.run(run)
        sources = ledger.sources(stored_run.id).items()
        own = [RunRecording(stored_run.id, position, source) for position, (source, error) in sources if error is None]
        if not own:
            raise KgtoolError(f"Run {stored_run.id} has no recording yet. Repeat its command to resume it.")
        windows = [windows_of_run(place.source, spans_are_windows=not stored_run.has_actions) for place in own]
        if manifest is not None:
            windows = windows_of_manifest(manifest, [place.source for place in own], windows)

        reader = _Reader(ledger, stored_run, Codings(ledger, coder=coder, guesses=guesses), {*needed, *optional})
        recordings = [reader.observation(place, its) for place, its in zip(own, windows, strict=True) if its]
        for track in needed:
            recordings = _having(track, recordings, stored_run)
        _note_sources(recordings, stored_run)
        return cls(stored_run, recordings, _nouns(ledger, recordings))

    def windows(self) -> Iterator[tuple[Observation, Window]]:
        """Yield every window, with its recording."""
        return ((recording, window) for recording in self.recordings for window in recording.windows)

    def runs_of(self, track: Track) -> list[str]:
        """Return the ids of the runs that a track is from."""
        return _runs_of(track, self.recordings)


class _Reader:
    """Reads each recording's tracks from a run, or else from the newest run that has them."""

    def __init__(self, ledger: Ledger, run: Run, codings: Codings, tracks: Collection[Track]) -> None:
        self._tracks = [track for track in TRACKS if track in tracks]
        self._elsewhere = {
            track: {} if has_track(run, track) else ledger.newest_recordings(track) for track in self._tracks
        }
        self._run = run
        self._codings = codings

    def observation(self, own: RunRecording, windows: Sequence[Window]) -> Observation:
        own_coding = self._codings.of(*own)
        runs, codings = {}, {}
        for track in self._tracks:
            if other := self._elsewhere[track].get(own.source.identity):
                run_id, coding = other.run_id, self._codings.of(*other)
            else:
                run_id, coding = own.run_id, own_coding
            if _is_known(track, coding, was_sought=bool(other) or has_track(self._run, track)):
                runs[track], codings[track] = run_id, coding
        return Observation(
            file=own.source.name,
            subject=next((coding.subject for coding in (own_coding, *codings.values()) if coding.subject), ""),
            windows=windows,
            fixations=Events(_fixations(codings["looks"]) if "looks" in codings else ()),
            actions=Events(_actions(codings["actions"]) if "actions" in codings else ()),
            runs=runs,
            codings=codings,
        )


def has_track(run: Run, track: Track) -> bool:
    """Whether a run looked for a track."""
    return run.has_looks if track == "looks" else run.has_actions


def _is_known(track: Track, coding: CodedRecording, *, was_sought: bool) -> bool:
    """Whether a coding tells of a track. People may have coded it alone, and with no gaze a zero is false."""
    if track == "looks":
        return bool(coding.looks) or (was_sought and coding.source.gaze is not None)
    return bool(coding.segments) or was_sought


def _fixations(coding: CodedRecording) -> Iterator[Event]:
    return (Event(one.look.start_s, one.look.end_s, one.look.noun, checked=one.checked) for one in coding.looks)


def _actions(coding: CodedRecording) -> Iterator[Event]:
    return (
        Event(one.start_s, one.end_s, one.label.noun or None, one.label.verb, one.checked) for one in coding.segments
    )


def _having(track: Track, recordings: Sequence[Observation], run: Run) -> list[Observation]:
    """Return the recordings that have a track. Raises `KgtoolError` if none has."""
    lacking = [recording.file for recording in recordings if track not in recording.runs]
    remedy = f"Run {COMMANDS[track]}, or `kgtool infer --looks` for both fixations and actions."
    if len(lacking) == len(recordings):
        raise KgtoolError(f"No run has the {CONTENTS[track]} of the recordings of run {run.id}. {remedy}")
    if lacking:
        message = "No run has the %s of %d recording(s), such as %s, so they are left out. %s"
        notices.warning(message, CONTENTS[track], len(lacking), lacking[0], remedy)
    return [recording for recording in recordings if track in recording.runs]


def _note_sources(recordings: Sequence[Observation], run: Run) -> None:
    """Say what is taken from other runs, and what a reader of the tables could otherwise not know."""
    for track in TRACKS:
        if others := [run_id for run_id in _runs_of(track, recordings) if run_id != run.id]:
            notices.info("Run %s has no %s. They are taken from run %s.", run.id, CONTENTS[track], ", ".join(others))
    if partial := [recording.file for recording in recordings if not _has_all_fixations(recording)]:
        notices.warning(
            "In %d recording(s), such as %s, fixations were named only within a manifest's rows, and the other time "
            "counts as having none. Run `kgtool looks` on the whole recordings.",
            len(partial),
            partial[0],
        )
    if any(len(_coders(recording)) > 1 for recording in recordings):
        notices.info("Some recordings have several coders. Where they differ, the first stands; see --coder.")


def _has_all_fixations(recording: Observation) -> bool:
    """Whether each window lies within a stretch in which fixations were looked for."""
    if "looks" not in recording.codings:
        return True
    searched = windows_of_run(recording.codings["looks"].source, spans_are_windows=True)
    return all(
        any(stretch.start_s <= window.start_s and window.end_s <= stretch.end_s for stretch in searched)
        for window in recording.windows
    )


def _coders(recording: Observation) -> set[str]:
    return {coder for track in recording.codings for coder in coders_of(recording, track)}


def coders_of(recording: Observation, track: Track) -> set[str]:
    """Return the people who checked some of a track, which the recording must have."""
    coding = recording.codings[track]
    return {one.coder for one in (coding.looks if track == "looks" else coding.segments) if one.checked}


def _runs_of(track: Track, recordings: Sequence[Observation]) -> list[str]:
    return list(dict.fromkeys(recording.runs[track] for recording in recordings if track in recording.runs))


def _nouns(ledger: Ledger, recordings: Sequence[Observation]) -> list[str]:
    """Return the nouns of the runs that named the fixations, and then any that coders added."""
    listed = [noun for run_id in _runs_of("looks", recordings) for noun in ledger.provenance(run_id).get("nouns", ())]
    used = {fixation.noun for recording in recordings for fixation in recording.fixations.all if fixation.noun}
    return [noun for noun in dict.fromkeys([*listed, *sorted(used)]) if noun]
