"""Turn ELAN and BORIS codings, from a file or a folder, into the rows of a manifest."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from grounding.evidence import Span
from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from study.coding.boris import boris_table, read_boris
from study.coding.coding import Coding, Entry
from study.coding.elan import Tiers, read_elan
from study.inputs.manifest import ManifestRow
from study.inputs.recordings import gaze_beside


def coding_files(path: Path) -> Iterator[Path]:
    """Yield every ELAN file, BORIS project and BORIS table in a folder and its subfolders, in order of path.

    Hidden files are skipped. If `path` is a file, it is yielded if it is of one of those kinds.
    """
    candidates = sorted(path.rglob("[!.]*")) if path.is_dir() else [input_file(path)]
    for file in candidates:
        name = file.name.lower()
        is_boris_table = name.endswith((".csv", ".tsv")) and boris_table(file) is not None
        if is_boris_table or name.endswith((".eaf", ".boris", ".boris.gz")):
            yield file


def read_codings(path: StrPath, tiers: Tiers | None = None) -> list[Coding]:
    """Return the codings in a file or a folder. Raises `KgtoolError` if there is none, or if a file is malformed.

    `tiers` names the tiers to read in ELAN files, if they are not the ones that kgtool writes.
    """
    codings = []
    for file in coding_files(Path(path)):
        if file.suffix.lower() == ".eaf":
            codings.append(read_elan(file, tiers or Tiers()))
        else:
            codings.extend(read_boris(file))
    if not codings:
        raise KgtoolError(f"{path}: no ELAN file (.eaf), BORIS project (.boris) or table of aggregated events is here.")
    return codings


def import_rows(
    path: StrPath,
    *,
    tiers: Tiers | None = None,
    subject: str | None = None,
    reviewed: tuple[float, float] | None = None,
) -> list[ManifestRow]:
    """Return a manifest row for each segment that is coded in a file or a folder.

    `reviewed` is the start and end, in seconds, of what a person has checked in each video; an infinite end means the
    end of the video. A guess of kgtool's that nobody changed gets no label unless it lies wholly within that time.

    `subject` is a regular expression. What it matches in a video's name, or its first group if it has one, is the
    subject. Without it, the subject is the one that the coding names.

    A missing video is only warned of. Raises `KgtoolError` if a video is coded twice, or if there are no segments.
    """
    codings = read_codings(path, tiers)
    videos = [coding.video.resolve() for coding in codings]
    rows = []
    for coding, video in zip(codings, videos, strict=True):
        if videos.count(video) > 1:
            raise KgtoolError(
                f"{path}: {video.name} is coded more than once here. Import one coding; compare them with `agreement`."
            )
        rows += _manifest_rows(coding, video, subject, reviewed)
    if not rows:
        raise KgtoolError(f"{path}: the files hold no annotation.")
    unlabelled = sum(not row.verb for row in rows)
    if unlabelled:
        notices.warning(
            "%d unchanged guesses of kgtool's are left unlabelled. If you checked them, pass --reviewed all.",
            unlabelled,
        )
    return rows


def _manifest_rows(
    coding: Coding, video: Path, subject_pattern: str | None, reviewed: tuple[float, float] | None
) -> list[ManifestRow]:
    if video.exists():
        gaze = gaze_beside(video)
    else:
        gaze = None
        notices.warning("%s is not there. Put it there, or correct the manifest.", video)
    subject = _subject(coding, subject_pattern)
    finite_reviewed = reviewed
    if reviewed and math.isinf(reviewed[1]):
        finite_reviewed = (reviewed[0], _duration_s(coding, video))

    rows = []
    for entry in coding.entries:
        is_label = not entry.is_guess or _is_reviewed(entry, reviewed)
        rows.append(
            ManifestRow(
                path=video,
                name=video.name,
                span=Span(entry.start_s, entry.end_s),
                gaze=gaze,
                verb=entry.verb if is_label else "",
                noun=entry.noun if is_label else "",
                subject=subject,
                reviewed=finite_reviewed,
            )
        )
    return rows


def _is_reviewed(entry: Entry, reviewed: tuple[float, float] | None) -> bool:
    if reviewed is None:
        return False
    start_s, end_s = reviewed
    return start_s <= entry.start_s and entry.end_s <= end_s


def _duration_s(coding: Coding, video: Path) -> float:
    """Return the length of the video, or the end of the last entry if the video is missing."""
    if video.exists():
        return open_footage(video).duration_s
    return max((entry.end_s for entry in coding.entries), default=0)


def _subject(coding: Coding, pattern: str | None) -> str:
    if pattern is None:
        return coding.subject
    try:
        match = re.search(pattern, coding.video.name)
    except re.error as error:
        raise KgtoolError(f"--subject is not a regular expression ({error}).") from None
    if match is None:
        raise KgtoolError(f"--subject {pattern!r} matches nothing in {coding.video.name}.")
    return match[1] if match.re.groups else match[0]
