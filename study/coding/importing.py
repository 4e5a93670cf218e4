"""Existing coding, from a file or a folder of them, as a manifest's rows."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from grounding.evidence import Span
from grounding.video.footage import open_footage
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from study.coding.boris import boris_table, read_boris
from study.coding.coding import Coding
from study.coding.elan import Tiers, read_elan
from study.inputs.manifest import ManifestRow
from study.inputs.recordings import gaze_beside


def coding_files(path: Path) -> Iterator[Path]:
    """Every ELAN file, BORIS project and BORIS table in a folder; or the file itself, if it is one."""
    for file in sorted(path.rglob("[!.]*")) if path.is_dir() else [input_file(path)]:
        name = file.name.lower()
        if name.endswith((".eaf", ".boris", ".boris.gz")) or (name.endswith((".csv", ".tsv")) and boris_table(file)):
            yield file


def read_codings(path: StrPath, tiers: Tiers | None = None) -> list[Coding]:
    codings = []
    for file in coding_files(Path(path)):
        codings += [read_elan(file, tiers or Tiers())] if file.suffix.lower() == ".eaf" else read_boris(file)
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
    """A guess of kgtool's that nobody changed stays unlabelled, unless it lies within `reviewed`.

    `subject` is a regular expression: what it matches in a video's name (or its first group) is the subject.
    """
    codings, rows = read_codings(path, tiers), []
    videos = [coding.video.resolve() for coding in codings]
    for coding, video in zip(codings, videos, strict=True):
        if videos.count(video) > 1:
            raise KgtoolError(
                f"{path}: {video.name} is coded more than once here. Import one coding; compare them with `agreement`."
            )
        if not video.exists():
            notices.warning("%s is not there. Put it there, or correct the manifest.", video)
        gaze, person, span = gaze_beside(video) if video.exists() else None, _subject(coding, subject), reviewed
        if reviewed and math.isinf(reviewed[1]):
            span = (
                reviewed[0],
                open_footage(video).duration_s if video.exists() else max((e.end_s for e in coding.entries), default=0),
            )
        for entry in coding.entries:
            checked = reviewed is not None and reviewed[0] <= entry.start_s and entry.end_s <= reviewed[1]
            verb, noun = (entry.verb, entry.noun) if checked or not entry.is_guess else ("", "")
            rows.append(
                ManifestRow(
                    video, video.name, Span(entry.start_s, entry.end_s), gaze, verb, noun, subject=person, reviewed=span
                )
            )
    if not rows:
        raise KgtoolError(f"{path}: the files hold no annotation.")
    if guesses := sum(not row.verb for row in rows):
        notices.warning(
            "%d unchanged guesses of kgtool's are left unlabelled. If you checked them, pass --reviewed all.", guesses
        )
    return rows


def _subject(coding: Coding, pattern: str | None) -> str:
    if pattern is None:
        return coding.subject
    try:
        match = re.search(pattern, coding.video.name)
    except re.error as error:
        raise KgtoolError(f"--subject is not a regular expression ({error}).") from None
    if match is None:
        raise KgtoolError(f"--subject {pattern!r} matches nothing in {coding.video.name}.")
    return match[min(1, match.re.groups)]
