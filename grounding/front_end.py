"""The front end for video and images."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from grounding.actions.clip_features import ClipFeatures
from grounding.evidence import Evidence, Query, Recording
from grounding.gaze import Gaze, Scene, find_fixations, read_gaze
from grounding.moments import Moments, onto_fixations, sample_moments
from grounding.objects.embeddings import MomentEmbeddings
from grounding.objects.encoder import ImageEncoder
from grounding.objects.frames import embed_frames
from grounding.objects.prompts import PromptScorer
from grounding.settings import PerceptionSettings
from grounding.video.footage import Footage, open_footage
from kgtool_support.arrays import Floats
from kgtool_support.errors import notices


@dataclass(frozen=True, eq=False)
class _OpenRecording:
    recording: Recording
    footage: Footage
    gaze: Gaze | None
    moments: Moments


class VideoFrontEnd:
    """Turns videos and images into evidence.

    `scene` is the mean embedding of other recordings of the same place, if an adapter knows it. With `clip_features`,
    an adapter's features come from that video network, and otherwise from the image encoder.
    """

    def __init__(
        self,
        settings: PerceptionSettings,
        encoder: ImageEncoder,
        *,
        scene: Floats | None = None,
        clip_features: ClipFeatures | None = None,
    ) -> None:
        self.settings = settings
        self.encoder = encoder
        self.scene = scene
        self.clip_features = clip_features
        self._scorer: PromptScorer | None = None
        self._checked: _OpenRecording | None = None

    @property
    def identity(self) -> dict[str, str]:
        """What its features are made by. An adapter stores this, and is refused for any other."""
        settings = self.settings
        return {
            "model": f"{settings.model} {settings.pretrained}",
            "views": " ".join(f"{view.crop or 0:g}/{view.focus or 0:g}" for view in settings.views),
            "clips": self.clip_features.identity if self.clip_features else "encoder",
        }

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` if the video, the spans or the gaze cannot be used. No model is loaded."""
        self._checked = self._open(recording)

    def evidence(self, recording: Recording, query: Query) -> Iterator[Evidence]:
        """What is seen at the recording's moments, in chunks."""
        footage, embeddings = self.embed(recording)
        features = self.clip_features(footage, embeddings.moments) if self.clip_features else embeddings.features()
        if self._scorer is None or self._scorer.query is not query:
            self._scorer = PromptScorer(self.encoder, query, self.settings)
        return embeddings.evidence(self._scorer, self.settings.clutter, self.scene, features)

    def embed(self, recording: Recording) -> tuple[Footage, MomentEmbeddings]:
        """A recording's footage, and the image encoder's embedding of each of its moments."""
        checked, self._checked = self._checked, None  # A recording that was just checked is not read twice.
        opened = checked if checked and checked.recording is recording else self._open(recording)
        moments = opened.moments
        if opened.gaze and self.settings.follow_fixations:
            moments = onto_fixations(moments, find_fixations(opened.gaze))
        points = _gaze_points(recording, opened.gaze, moments)
        rows = embed_frames(self.encoder, self.settings, opened.footage, moments.time_s, moments.block, points)
        return opened.footage, MomentEmbeddings.from_rows(moments, rows)

    def _open(self, recording: Recording) -> _OpenRecording:
        footage = open_footage(recording.path)
        moments = sample_moments(recording, footage.duration_s, self.settings.moments_per_s)
        gaze = read_gaze(recording.gaze, Scene.of(footage), recording.gaze_options) if recording.gaze else None
        if gaze:
            notices.info("%s", gaze.summary)
        elif footage.duration_s and not any(span.point for span in recording.spans):
            notices.info(
                "%s has no gaze: attention is taken to be at the hands, or else near the centre.", recording.name
            )
        return _OpenRecording(recording, footage, gaze, moments)


def _gaze_points(recording: Recording, gaze: Gaze | None, moments: Moments) -> Floats:
    """The gaze at each moment: its span's own point, else the gaze file's, else NaN."""
    points = gaze.at(moments.time_s) if gaze else np.full((len(moments.time_s), 2), np.nan)
    if moments.row_span is not None:
        span_points = np.array([span.point or (np.nan, np.nan) for span in recording.spans])[moments.row_span]
        given = ~np.isnan(span_points[:, 0])
        points[moments.row_moment[given]] = span_points[given]
    lost = int(np.isnan(points[:, 0]).sum())
    if gaze and lost:
        notices.warning(
            "%s: %d of %d moments have no gaze; there, attention is estimated.", recording.name, lost, len(points)
        )
    return points
