"""Gather what the page shows. `page.js` draws it, and keeps the corrections."""

import base64
import io
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, FileSystemLoader

from grounding.gaze import Gaze
from grounding.video.footage import Footage, Video
from kg.drawing import svg
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from kgtool_support.output_files import output_file
from reasoning.timeline import Timeline
from study.outputs.exports import inputs_of, reopened
from study.runs.ledger import Ledger, StoredRecording

GAZE_HZ = 15
THUMBNAIL_PX = 180
EXACT_THUMBNAILS = 120
"""Past this many segments, thumbnails come from key frames, which are quick to decode."""
PLAYABLE = {
    (suffix, codec) for suffix in (".mp4", ".m4v", ".mov", ".webm") for codec in ("h264", "vp8", "vp9", "libdav1d")
}


def write_report(ledger: Ledger, run: str, out: StrPath, *, force: bool = False) -> None:
    """The page links to the videos where they lie, and holds everything else."""
    summary, out = ledger.run(run), Path(out)
    provenance = ledger.provenance(summary.id)
    crop = max(view["crop"] or 0 for view in provenance["settings"]["perception"]["views"])
    with output_file(out, force=force, inputs=inputs_of(ledger, summary.id)) as draft:
        recordings = [
            _recording(source, timeline, crop, out.absolute().parent)
            for source, timeline in ledger.timelines(summary.id)
        ]
        data = {
            "run": summary.id,
            "verbs": provenance["verbs"],
            "nouns": provenance["nouns"],
            "gazeHz": GAZE_HZ,
            "recordings": recordings,
        }
        template = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True).get_template(
            "page.html"
        )
        draft.write_text(template.render(run=summary, data=data), "utf-8")


def _recording(source: StoredRecording, timeline: Timeline, crop: float, folder: Path) -> dict[str, Any]:
    segments = [segment.to_row() | {"graph": svg(segment.best.to_networkx())} for segment in timeline]
    duration_s = max((segment.end_s for segment in timeline), default=0)
    shown = {
        "name": source.name,
        "path": source.path,
        "gazePath": source.gaze,
        "segments": segments,
        "duration": duration_s,
    }
    try:
        footage, gaze = reopened(source)
    except KgtoolError as error:
        notices.warning("The page has no pictures of %s: %s", source.name, error)
        return shown
    for segment, picture in zip(segments, _thumbnails(footage, timeline), strict=True):
        segment |= picture
    return shown | {
        "duration": footage.duration_s,
        "size": footage.size,
        "url": quote(Path(os.path.relpath(footage.path, folder)).as_posix()) if footage.duration_s else None,
        "crop": min(1, crop / min(footage.size) if crop > 1 else crop),
        "gaze": gaze and _gaze(gaze, footage.duration_s),
    }


def _gaze(gaze: Gaze, duration_s: float) -> list[list[int]]:
    """In thousandths of the frame; -1 where there is none."""
    return (
        np.nan_to_num(1000 * gaze.at(np.arange(0, duration_s + 1e-9, 1 / GAZE_HZ)), nan=-1).round().astype(int).tolist()
    )


def _thumbnails(footage: Footage, timeline: Timeline) -> list[dict[str, Any]]:
    """A picture of each segment with its time, for when the browser cannot play the video."""
    frames = footage.frames_at(np.array([(segment.start_s + segment.end_s) / 2 for segment in timeline]))
    wanted = np.ones(len(frames), bool)
    if isinstance(footage, Video) and len(frames) > EXACT_THUMBNAILS:
        keys = np.flatnonzero(np.isin(footage.frame_pts, footage.packet_pts[footage.is_key]))
        nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, frames)]
        start_s, end_s = np.array([(segment.start_s, segment.end_s) for segment in timeline]).T
        inside = (start_s <= footage.frame_times_s[nearest]) & (footage.frame_times_s[nearest] <= end_s)
        frames = np.where(inside, nearest, frames)
        if (footage.path.suffix.lower(), footage.codec) in PLAYABLE:
            wanted = inside & (np.cumsum(inside) <= EXACT_THUMBNAILS)  # They are needed only if the video is moved.
    distinct, pictures = np.unique(frames[wanted]), {}
    for frame, picture in zip(distinct, footage.pictures(distinct, THUMBNAIL_PX) if len(distinct) else (), strict=True):
        small = picture.copy()
        small.thumbnail((THUMBNAIL_PX * 2,) * 2)
        small.save(jpeg := io.BytesIO(), "JPEG", quality=70)
        pictures[frame] = {
            "thumbnail": base64.b64encode(jpeg.getvalue()).decode(),
            "thumbnail_s": float(footage.frame_times_s[frame]),
        }
    return [pictures.get(frame, {}) for frame in frames]
