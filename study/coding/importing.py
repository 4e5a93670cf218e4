"""Turn ELAN and BORIS codings, from a file or a folder, into the rows of a manifest."""

import math
import re
from dataclasses import replace
from pathlib import Path

from grounding.evidence import Span
from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from study.coding.boris.events import NO_SUBJECT
from study.coding.coding import Coding, Entry
from study.coding.elan import Tiers
from study.coding.look_entries import LookEntry
from study.coding.reading import read_codings
from study.coding.selection import Selection, Versions, by_video, listed, version_names
from study.coding.videos import is_present
from study.inputs.manifest import ManifestRow
from study.inputs.recordings import gaze_of


def import_rows(
    path: StrPath,
    *,
    tiers: Tiers | None = None,
    selection: Selection | None = None,
    subject: str | None = None,
    reviewed: tuple[float, float] | None = None,
) -> list[ManifestRow]:
    """Return a manifest row for each segment and labelled fixation in a file or a folder that `selection` keeps.

    `reviewed` is the start and end, in seconds, of what a person has checked in each video; an infinite end means the
    end of the video. A guess of kgtool's that nobody changed gets no label unless it lies wholly within that time.
    A fixation's row is `checked`, and has no verb. One with no label gets no row, which would pass for a segment's.

    `subject` is a regular expression. What it matches in a video's name or else its path, or its first group if it
    has one, is the subject. Without it, the subject is the one that the coding names.

    Where a video has several coders or subjects, each row names its own, and there is a warning. A missing video is
    only warned of too. Raises `KgtoolError` if there are no segments.
    """
    codings = (selection or Selection()).of(read_codings(path, tiers))
    rows = []
    coded = by_video(coding for coding in codings if coding.entries or coding.looks)
    for video, versions in coded.items():
        of_video = _with_subjects(_with_coders(video, versions), subject)
        rows += _video_rows(video, of_video, reviewed)
    if left_out := sum(len(coding.looks) for coding in codings) - sum(row.is_look for row in rows):
        message = "%d fixations are unlabelled or unchanged guesses, and are left out. If you checked them, pass %s."
        notices.warning(message, left_out, "--reviewed all")
    if not rows:
        cause = "no fixation has a person's label" if left_out else "the files hold no annotation"
        raise KgtoolError(f"{path}: {cause}.")
    if empty := {coding.video for coding in codings} - coded.keys():
        notices.warning("Nothing is coded in %s, so the manifest has no row for it.", listed(sorted(empty)))
    unlabelled = sum(not row.verb and not row.is_look for row in rows)
    if unlabelled:
        notices.warning(
            "%d unchanged guesses of kgtool's are left unlabelled. If you checked them, pass --reviewed all.",
            unlabelled,
        )
    return rows


def _with_coders(video: Path, versions: Versions) -> list[Coding]:
    """Return the codings of a video. If it has several versions, `coder` is made to tell them apart."""
    if len(versions) == 1:
        return next(iter(versions.values()))
    names = version_names(versions)
    notices.warning(
        "%s is coded more than once (%s), and each row names its coder. To train or evaluate on one coding, choose it "
        "with --observation or --coder.",
        video,
        listed(names),
    )
    return [
        replace(coding, coder=name)
        for name, codings in zip(names, versions.values(), strict=True)
        for coding in codings
    ]


def _with_subjects(codings: list[Coding], pattern: str | None) -> list[Coding]:
    """Return the codings of a video, with the subject that `pattern` finds if there is a pattern."""
    video = codings[0].video
    if len({coding.coder for coding in codings}) < len(codings):
        cause = f"{video} has several subjects ({listed(coding.subject or NO_SUBJECT for coding in codings)})"
        if pattern is not None:
            raise KgtoolError(f"{cause}, which --subject would merge. Name the wearer with --wearer.")
        notices.warning("%s, and each row names its own. To keep only the wearer's, pass --wearer.", cause)
    if pattern is None:
        return codings
    return [replace(coding, subject=_subject_in(video, pattern)) for coding in codings]


def _subject_in(video: Path, pattern: str) -> str:
    try:
        match = re.search(pattern, video.name) or re.search(pattern, video.as_posix())
    except re.error as error:
        raise KgtoolError(f"--subject is not a regular expression ({error}).") from None
    if match is None:
        raise KgtoolError(f"--subject {pattern!r} matches nothing in {video}.")
    return match[1] if match.re.groups else match[0]


def _video_rows(video: Path, codings: list[Coding], reviewed: tuple[float, float] | None) -> list[ManifestRow]:
    recording = ManifestRow(path=video, name=video.name, gaze=_gaze(video), reviewed=reviewed)
    if reviewed and math.isinf(reviewed[1]):
        recording = replace(recording, reviewed=(reviewed[0], _duration_s(video, codings)))
    rows = []
    for coding in codings:
        for entry in coding.entries:
            row = replace(recording, span=Span(entry.start_s, entry.end_s), subject=coding.subject, coder=coding.coder)
            if not entry.is_guess or _is_reviewed(entry, reviewed):
                row = replace(row, verb=entry.verb, noun=entry.noun, other_nouns=entry.other_nouns)
            rows.append(row)
        # That fixations were reviewed does not make the time between them idle.
        row = replace(recording, subject=coding.subject, coder=coding.coder, reviewed=None, checked=True)
        rows += [
            replace(row, span=Span(look.start_s, look.end_s, look.point), noun=look.noun)
            for look in coding.looks
            if look.label and (not look.is_guess or _is_reviewed(look, reviewed))
        ]
    return rows


def _gaze(video: Path) -> Path | None:
    """Return the gaze file that `infer` pairs with a video, and warn if the video is missing or that is unclear."""
    if not is_present(video):
        notices.warning("%s is not there. Put it there, or correct the manifest.", video)
        return None
    try:
        return gaze_of(video)
    except KgtoolError as error:
        notices.warning("%s Its rows have no gaze.", error)
        return None


def _is_reviewed(entry: Entry | LookEntry, reviewed: tuple[float, float] | None) -> bool:
    if reviewed is None:
        return False
    start_s, end_s = reviewed
    return start_s <= entry.start_s and entry.end_s <= end_s


def _duration_s(video: Path, codings: list[Coding]) -> float:
    """Return the length of the video, or the end of the last entry if the video is missing."""
    if is_present(video):
        return open_footage(video).duration_s
    return max((entry.end_s for coding in codings for entry in coding.entries), default=0.0)
