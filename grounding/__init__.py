"""Perception: video, gaze, encoders, object evidence, clip features and the action mapper."""

from typing import TYPE_CHECKING

from kgtool_support.lazy import lazy_getattr

if TYPE_CHECKING:
    from grounding.actions.s3dg import S3DG
    from grounding.evidence import Evidence, FrontEnd, Query, Recording, Span
    from grounding.front_end import VideoFrontEnd
    from grounding.gaze import Gaze, GazeOptions, Scene, find_fixations, read_gaze
    from grounding.video.footage import open_footage
    from grounding.vocabulary import Meaning, Vocabulary

_HOMES = {
    "evidence": ["Evidence", "FrontEnd", "Query", "Recording", "Span"],
    "front_end": ["VideoFrontEnd"],
    "gaze": ["Gaze", "GazeOptions", "Scene", "find_fixations", "read_gaze"],
    "actions.s3dg": ["S3DG"],
    "video.footage": ["open_footage"],
    "vocabulary": ["Meaning", "Vocabulary"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
