"""A run's coding as one read-only page, which works offline and is drawn by the review page's own code."""

import base64
import gzip
import json
import posixpath
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from grounding.video.footage import Footage, Video
from kgtool_support.errors import notices
from kgtool_support.files import StrPath, relative_path, replacing
from study.outputs.run_inputs import check_outputs
from study.review.page_data import (
    PAGE_FOLDER,
    Json,
    coding_data,
    fixation_data,
    footage_data,
    opened,
    page_html,
    reasons_data,
)
from study.review.pictures.thumbnails import browsers_play, thumbnails
from study.review.playback import Playback
from study.runs.codings import CodedRecording, Codings
from study.runs.ledger import Ledger
from study.runs.locating import Located, locate

RELATIVE_IMPORT = re.compile(r'(?<= from ")\.[^"]+(?=";)')
COMPRESSION_LEVEL = 3
"""Higher levels take several times as long, to save a few percent."""


def write_report(
    ledger: Ledger,
    run: str,
    out: StrPath,
    *,
    coder: str | None = None,
    guesses: bool = False,
    force: bool = False,
    study: StrPath | None = None,
) -> None:
    """Write a run's coding as one HTML page. `run` is a run's id, the start of one, or `last`.

    `coder` and `guesses` choose the coding, as for `Codings`. The page links to the videos where they lie, and holds
    everything else. A recording that cannot be found, under `study` or nearby, is shown without pictures, with a
    warning. Raises `KgtoolError` if `out` is an input of the run, or exists and `force` is off.
    """
    out = Path(out)
    summary = ledger.run(run)
    provenance = ledger.provenance(summary.id)
    check_outputs(ledger, summary.id, [out], force=force)
    codings = Codings(ledger, coder=coder, guesses=guesses).of_run(summary.id)
    places = locate(ledger, [coding.source for coding in codings], near=[study, out.parent])
    page_folder = out.absolute().parent
    with replacing(out) as draft, closing(Playback(ledger.home)) as playback:
        recordings = [
            _summary(coding) | {"packed": _packed(_recording_data(coding, place, provenance, playback, page_folder))}
            for coding, place in zip(codings, places, strict=True)
        ]
        coders = list(dict.fromkeys(name for coding in codings for name in coding.coders))
        coders += [name for name in _coders_of_looks(codings) if name not in coders]
        html = page_html(
            "report.html", run=summary, coders=coders, recordings=recordings, imports=_import_map("report.js")
        )
        draft.write_text(html, "utf-8")


def _coders_of_looks(codings: list[CodedRecording]) -> list[str]:
    return list(dict.fromkeys(look.coder for coding in codings for look in coding.looks if look.checked))


def _summary(coding: CodedRecording) -> Json:
    checked = sum(segment.checked for segment in coding.segments)
    checked_looks = sum(look.checked for look in coding.looks)
    return {
        "position": coding.position,
        "name": coding.source.name,
        "checked": checked,
        "unchecked": len(coding.segments) - checked,
        "looks": {"checked": checked_looks, "unchecked": len(coding.looks) - checked_looks},
    }


def _recording_data(
    coding: CodedRecording, place: Located, provenance: Json, playback: Playback, page_folder: Path
) -> Json:
    """Return all that the page shows of one recording."""
    footage, gaze, problem = opened(place)
    if problem:
        notices.warning("The page has no %s of %s: %s", "gaze" if footage else "pictures", coding.source.name, problem)
    coded = coding_data(coding.segments, coding.corrections)
    pictures = thumbnails(footage, coding.segments) if footage else [None] * len(coding.segments)
    for shown, segment, picture in zip(coded["segments"], coding.segments, pictures, strict=True):
        shown.update(reasons=reasons_data(segment), thumbnail=picture._asdict() if picture else None)
    return {
        "coding": coded,
        "looks": {
            "fixations": [fixation_data(one.guess or one.look, is_guess=bool(one.guess)) for one in coding.looks],
            "checked": {index: one.look.noun for index, one in enumerate(coding.looks) if one.checked},
        },
        "footage": footage_data(footage, gaze, provenance) if footage else None,
        "video": _video_data(footage, playback, page_folder),
    }


def _video_data(footage: Footage | None, playback: Playback, page_folder: Path) -> Json:
    """Return the addresses at which to try the video, relative to the page, and what to say if none of them plays."""
    if footage is None:
        return {"urls": [], "failure": "The video was missing or unreadable when this page was written."}
    if not isinstance(footage, Video):
        return {"urls": [], "failure": None}
    files = dict.fromkeys(filter(None, (playback.existing(footage), footage.path)))
    paths = [relative_path(file, page_folder) for file in files]
    if browsers_play(footage):
        failure = f"The video is missing, or will not play in this browser. This page looks for it at {paths[-1]}."
    else:
        failure = f"The video is missing, or its format ({footage.codec}) will not play here. kgtool review plays it."
    return {"urls": [quote(path) for path in paths], "failure": failure}


def _packed(data: Json) -> str:
    """Return data as compressed JSON in base64, which the page unpacks only when it opens that recording."""
    return base64.b64encode(gzip.compress(json.dumps(data).encode(), COMPRESSION_LEVEL, mtime=0)).decode()


def _import_map(name: str, found: dict[str, str] | None = None) -> dict[str, str]:
    """Return a data URL for one of the page's modules and for each that it needs, by their paths in the page's folder.

    A module at a data URL cannot import by a relative path, so such imports are made to name the map's keys.
    """
    found = {} if found is None else found

    def mapped(relative: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative[0]))
        _import_map(imported, found)
        return imported

    if name not in found:
        source = RELATIVE_IMPORT.sub(mapped, (PAGE_FOLDER / name).read_text("utf-8"))
        found[name] = f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
    return found
