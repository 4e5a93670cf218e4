"""Gather what the review page shows, and write the page. `page.js` draws it, and keeps the corrections."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, FileSystemLoader

from grounding.gaze import Gaze
from grounding.video.footage import Footage
from kg.drawing import svg
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, relative_path, replacing
from reasoning.timeline import Timeline
from study.outputs.run_inputs import check_outputs, reopen
from study.review.thumbnails import thumbnails
from study.runs.ledger import Ledger
from study.runs.locating import Located, locate

GAZE_HZ = 15
"""Often enough for the gaze marker to move smoothly, while the page of a long recording stays small."""


def write_report(ledger: Ledger, run: str, out: StrPath, *, force: bool = False, study: StrPath | None = None) -> None:
    """Write a run as one HTML page. `run` is a run's id, the start of one, or `last`.

    The page links to the videos where they lie, and holds everything else. A recording that cannot be found, under
    `study` or nearby, is shown without pictures, with a warning. Raises `KgtoolError` if `out` is an input of the run,
    or exists and `force` is off.
    """
    out = Path(out)
    summary = ledger.run(run)
    provenance = ledger.provenance(summary.id)
    widest_crop = max(view["crop"] or 0 for view in provenance["settings"]["perception"]["views"])
    check_outputs(ledger, summary.id, [out], force=force)
    stored = ledger.timelines(summary.id)
    located = locate(ledger, [source for source, _ in stored], near=[study, out.parent])
    with replacing(out) as draft:
        recordings = [
            _recording_data(place, timeline, widest_crop, page_folder=out.absolute().parent)
            for place, (_, timeline) in zip(located, stored, strict=True)
        ]
        data = {
            "run": summary.id,
            "verbs": provenance["verbs"],
            "nouns": provenance["nouns"],
            "gazeHz": GAZE_HZ,
            "recordings": recordings,
        }
        templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
        draft.write_text(templates.get_template("page.html").render(run=summary, data=data), "utf-8")


def _recording_data(place: Located, timeline: Timeline, crop: float, page_folder: Path) -> dict[str, Any]:
    """Return one recording as `page.js` expects it."""
    source = place.source
    segments = [segment.to_row() | {"graph": svg(segment.best.to_networkx())} for segment in timeline]
    from_ledger = {
        "name": source.name,
        "path": source.path,
        "gazePath": source.gaze,
        "segments": segments,
        "duration": max((segment.end_s for segment in timeline), default=0),
    }
    try:
        footage, gaze = reopen(place.required())
    except KgtoolError as error:
        notices.warning("The page has no pictures of %s: %s", source.name, error)
        return from_ledger

    for segment, thumbnail in zip(segments, thumbnails(footage, timeline), strict=True):
        if thumbnail is not None:
            segment.update(thumbnail=thumbnail.jpeg_base64, thumbnail_s=thumbnail.time_s)
    return from_ledger | {
        "duration": footage.duration_s,
        "size": footage.shown_size,
        "url": _video_url(footage, page_folder),
        "crop": _share_of_short_side(crop, footage),
        "gaze": _gaze_track(gaze, footage.duration_s) if gaze else None,
    }


def _video_url(footage: Footage, page_folder: Path) -> str | None:
    """Return the video's address relative to the page, or None for a still image."""
    if not footage.duration_s:
        return None
    return quote(relative_path(footage.path, page_folder))


def _share_of_short_side(crop: float, footage: Footage) -> float:
    """Return the size of a crop, which is in pixels if it is above 1, as a share of the frame's short side."""
    share = crop / min(footage.shown_size) if crop > 1 else crop
    return min(1, share)


def _gaze_track(gaze: Gaze, duration_s: float) -> list[list[int]]:
    """Return x and y at `GAZE_HZ`, in thousandths of the frame, with -1 where the gaze is unknown."""
    times_s = np.arange(0, duration_s + 1e-9, 1 / GAZE_HZ)  # The margin keeps a sample that falls on the very end.
    thousandths = np.nan_to_num(1000 * gaze.at(times_s), nan=-1)
    return thousandths.round().astype(int).tolist()
