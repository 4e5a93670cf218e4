"""Playing any footage in a browser: the file itself where that will do, and otherwise a cached copy."""

from study.review.playback.playback import Playback, PlaybackState

__all__ = ["Playback", "PlaybackState"]
