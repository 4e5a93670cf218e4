"""A paragraph for a paper's methods section, which says only what the ledger holds."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from grounding.gaze.fixations import MAX_DISPERSION, MAX_GAP_S, MIN_DURATION_S
from study.measuring.observations import CONTENTS, TRACKS, Observation, Observations, coders_of, has_track
from study.runs.ledger import Ledger
from study.runs.ledger.records import Track

VIDEO_MODELS = {"vjepa2": "V-JEPA 2"}


def methods_paragraph(ledger: Ledger, observations: Observations) -> str:
    """Say how the fixations and actions were found, and how many of them people checked."""
    recordings = observations.recordings
    subjects = {window.subject or recording.subject for recording, window in observations.windows()}
    of_subjects = "" if "" in subjects else f" of {_counted(len(subjects), 'participant')}"
    windows = sum(not window.is_whole for _, window in observations.windows())
    in_windows = f", and measured {_counted(windows, 'time window')} in them" if windows else ""
    sentences = [f"We analysed {_counted(len(recordings), 'recording')}{of_subjects}{in_windows}."]
    for track in TRACKS:
        for run_id in observations.runs_of(track):
            own = [recording for recording in recordings if recording.runs.get(track) == run_id]
            if has_track(ledger.run(run_id, any_state=True), track):
                sentences += _run_sentences(track, ledger.provenance(run_id), own, is_all=len(own) == len(recordings))
        sentences += _checking_sentences(track, [recording for recording in recordings if track in recording.runs])
        if _was_revised(ledger, observations, track):
            sentences.append("Guesses were revised by learning from those corrections.")
    return " ".join(sentences)


def _run_sentences(
    track: Track, provenance: dict[str, Any], recordings: Sequence[Observation], *, is_all: bool
) -> Iterator[str]:
    if not is_all:
        yield f"The following holds for {len(recordings)} of the recordings."
    yield from (
        _look_sentences(provenance, recordings) if track == "looks" else _action_sentences(provenance, recordings)
    )
    aids = [
        aid for key, aid in (("photos", "example photographs"), ("adapter", "a trained adapter")) if provenance.get(key)
    ]
    if aids:
        yield f"It was given {' and '.join(aids)}."


def _look_sentences(provenance: dict[str, Any], recordings: Sequence[Observation]) -> Iterator[str]:
    sources = [_fixation_source(recording, provenance) for recording in recordings]
    for source in filter(None, dict.fromkeys(sources)):
        count = sources.count(source)
        yield f"Fixations were {source}." if count == len(sources) else f"In {count} of them, fixations were {source}."
    nouns = _counted(len(list(filter(None, provenance["nouns"]))), "object")
    tolerance = provenance["settings"]["perception"].get("gaze_tolerance")
    allowing = (
        "" if tolerance is None else f", allowing a gaze error of {100 * tolerance:g}% of the frame's shorter side"
    )
    yield f"{_program(provenance, with_video=False)} assigned each fixation to one of {nouns} or to none{allowing}."


def _fixation_source(recording: Observation, provenance: dict[str, Any]) -> str | None:
    """Say where a recording's fixations came from, or return None if it has none."""
    coding = recording.codings["looks"]
    guesses = [look.guess for look in coding.looks if look.guess]
    if not guesses:
        return None
    if any(guess.id is not None for guess in guesses):
        return "taken as the gaze file gave them"
    if coding.source.spans and all(span["point"] for span in coding.source.spans):
        return "given in a table"
    if provenance["kgtool"] != version("kgtool"):  # The thresholds are not stored, and may have been others.
        return "detected by a dispersion threshold (I-DT)"
    return (
        f"detected by a dispersion threshold (I-DT; horizontal plus vertical range at most {MAX_DISPERSION:.0%} of the "
        f"frame, duration at least {1000 * MIN_DURATION_S:g} ms, no gap over {1000 * MAX_GAP_S:g} ms)"
    )


def _action_sentences(provenance: dict[str, Any], recordings: Sequence[Observation]) -> Iterator[str]:
    are_given = all(recording.codings["actions"].source.spans for recording in recordings)
    task = "labelled actions whose times were given" if are_given else "found and labelled actions"
    verbs = _counted(len(provenance["verbs"]), "verb")
    nouns = _counted(len(list(filter(None, provenance["nouns"]))), "object")
    yield f"{_program(provenance, with_video=True)} {task}, choosing among {verbs} and {nouns}."


def _program(provenance: dict[str, Any], *, with_video: bool) -> str:
    """Name kgtool's version, its preset, and what it saw with."""
    settings = provenance["settings"]
    perception = settings["perception"]
    parts = [f"preset {settings['preset']}"]
    if provenance.get("extensions"):  # One of them may have taken the place of the networks.
        parts.append(f"extended by {', '.join(provenance['extensions'])}")
    elif with_video and provenance.get("events_model"):
        parts.append("with a trained model for event recordings")
    else:
        parts.append(f"image encoder {perception['model']} with {perception['pretrained']} weights")
        if with_video and (video_model := VIDEO_MODELS.get(perception.get("video_model"))):
            parts.append(f"video model {video_model}")
    return f"kgtool {provenance['kgtool']} ({'; '.join(parts)})"


def _checking_sentences(track: Track, recordings: Sequence[Observation]) -> Iterator[str]:
    if not recordings:
        return
    events = [event for one in recordings for event in (one.fixations if track == "looks" else one.actions).all]
    coders = {coder for recording in recordings for coder in coders_of(recording, track)}
    checked = sum(event.checked for event in events)
    whole = f"Of the {len(events):,} {CONTENTS[track]} in the recordings"
    if checked:
        yield f"{whole}, {checked:,} ({checked / len(events):.1%}) were checked, by {_counted(len(coders), 'coder')}."
    else:
        yield f"{whole}, none was checked by a person."


def _was_revised(ledger: Ledger, observations: Observations, track: Track) -> bool:
    """Whether a review has guessed a track again, after the corrections of a coder whose work is measured."""
    revisions = ledger.look_revisions if track == "looks" else ledger.revisions
    coders = {coder for one in observations.recordings if track in one.runs for coder in coders_of(one, track)}
    return any(coder in coders for run_id in observations.runs_of(track) for _, coder in revisions.times(run_id))


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
