"""Running a video encoder over a recording's clips, through the cache."""

from collections.abc import Iterator

import numpy as np

from grounding.actions.video_encoders import VideoEncoder
from grounding.cache import EmbeddingCache
from grounding.moments import Moments
from grounding.video.footage import Footage
from grounding.video.groups import frame_groups
from kgtool_support.arrays import Floats, Ints
from kgtool_support.files import digest
from kgtool_support.progress import progress, read_ahead

MARGIN_S = 0.15
"""An action's clip starts and ends this much outside its span, so that it shows the state before and after."""
LONGEST_ACTION_S = 8.0
"""A longer span is seen in several clips, since frames that lie further apart no longer show one motion."""


def encode_clips(encoder: VideoEncoder, cache: EmbeddingCache, footage: Footage, times_s: Floats) -> Floats:
    """The encoder's row for each row of frame times. There must be at least one; they may repeat, in any order."""
    clips, clip_of = np.unique(footage.frames_at(times_s), axis=0, return_inverse=True)
    source = digest(footage.identity, encoder.cache_key(cache))
    keys = [digest(source, frames.tolist()) for frames in clips]
    return cache.rows(keys, lambda missing: _encoded(encoder, footage, clips[missing]))[clip_of]


def action_clip_times(moments: Moments, duration_s: float) -> Floats:
    """For each row of evidence of a recording with spans, the frame times of a clip that is fitted to its span."""
    starts_s, ends_s = moments.row_start_s, np.minimum(moments.row_end_s, duration_s)
    parts = np.maximum(np.ceil((ends_s - starts_s) / LONGEST_ACTION_S), 1)
    part_s = np.maximum(ends_s - starts_s, 1e-6) / parts
    part = np.clip((moments.time_s[moments.row_moment] - starts_s) // part_s, 0, parts - 1)
    first_s = np.maximum(starts_s + part * part_s - MARGIN_S, 0)
    last_s = np.minimum(starts_s + (part + 1) * part_s + MARGIN_S, duration_s)
    return np.linspace(first_s, last_s, VideoEncoder.frames, axis=1)


def _encoded(encoder: VideoEncoder, footage: Footage, clips: Ints) -> Iterator[Floats]:
    """The next clip is decoded while this one is encoded."""
    groups = read_ahead(frame_groups(footage, clips, encoder.short_side_px, encoder.prepare))
    for frames in progress(groups, desc=f"Motion in {footage.path.name}", total=len(clips), unit="clip"):
        yield encoder.encode(frames)[None].astype(np.float32)
