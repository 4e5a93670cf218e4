"""The front end for video and images."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grounding.actions.clips import action_clip_times, encode_clips
from grounding.actions.video_encoders import VideoEncoder, VJepa2Encoder
from grounding.evidence import Evidence, Query, Recording
from grounding.frames import observe_frames
from grounding.gaze import Gaze, Scene, find_fixations, read_gaze
from grounding.moments import Moments, onto_fixations, sample_moments
from grounding.objects.encoder import ImageEncoder
from grounding.objects.photo_matching import PhotoScorer
from grounding.objects.photos import Photos
from grounding.objects.prompts import PromptScorer
from grounding.observations import CLIPS_IN_FEATURES, Observations, Scenery, SeenMotions
from grounding.settings import PerceptionSettings
from grounding.summary import Summary, summary_key
from grounding.video.footage import Footage, open_footage
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.errors import notices

SCENE_MOMENTS = 50
"""The mean of fewer moments may be one action and not the place, so only that share of it is kept."""


@dataclass(frozen=True, eq=False)
class _OpenRecording:
    recording: Recording
    footage: Footage
    gaze: Gaze | None
    moments: Moments


class VideoFrontEnd:
    """Turns videos and images into evidence.

    `video_model` says what motion is seen, and `photos` give a cue for their nouns. The other arguments serve an
    adapter: evidence has features only if there is `scenery`, which may be empty. They come from the image encoder,
    from `feature_model`, or from both if that is V-JEPA 2.
    """

    def __init__(
        self,
        settings: PerceptionSettings,
        encoder: ImageEncoder,
        *,
        video_model: VJepa2Encoder | None = None,
        feature_model: VideoEncoder | None = None,
        scenery: Scenery | None = None,
        photos: Photos | None = None,
    ) -> None:
        self.settings = settings
        self.encoder = encoder
        self.video_model = video_model
        self.feature_model = feature_model
        self.scenery = scenery
        self.photos = photos
        self._scorer: PromptScorer | None = None
        self._photo_scorer: PhotoScorer | None = None
        self._checked: _OpenRecording | None = None

    @property
    def identity(self) -> dict[str, str]:
        """What its features are made by. An adapter stores this, and is refused for any other."""
        settings = self.settings
        return {
            "model": f"{settings.model} {settings.pretrained}",
            "views": " ".join(f"{view.crop or 0:g}/{view.focus or 0:g}" for view in settings.views),
            "clips": self.feature_model.identity if self.feature_model else "encoder",
        }

    @property
    def motion_features(self) -> int:
        """How many of a moment's features, counted from the last, are V-JEPA 2's."""
        return CLIPS_IN_FEATURES * VJepa2Encoder.features if isinstance(self.feature_model, VJepa2Encoder) else 0

    def with_features(self) -> "VideoFrontEnd":
        """A front end whose evidence is the same, and has features whether or not this one's has."""
        return VideoFrontEnd(
            self.settings,
            self.encoder,
            video_model=self.video_model,
            feature_model=self.feature_model,
            scenery=self.scenery or Scenery(),
            photos=self.photos,
        )

    def photo_scorer(self, query: Query, encoder: ImageEncoder) -> PhotoScorer | None:
        """What matches moments with its photos; None if none of the query's nouns has any."""
        if self.photos is None or not self.photos.by_noun(query.vocabulary):
            return None
        return PhotoScorer(encoder, self.photos, query.vocabulary)

    def check(self, recording: Recording) -> None:
        """Raise `KgtoolError` if the video, the spans or the gaze cannot be used. No model is loaded."""
        self._checked = self._open(recording)

    def evidence(self, recording: Recording, query: Query) -> Iterator[Evidence]:
        """What is seen at the recording's moments, in chunks."""
        opened = self._opened(recording)
        observations = self._observe(opened)
        if self._scorer is None or self._scorer.query is not query:
            self._photo_scorer = self.photo_scorer(query, self.encoder)
            self._scorer = PromptScorer(self.encoder, query, self.settings)
        features = None if self.scenery is None else self._features(opened, observations, self.scenery)
        seen_motions = self._motions(opened, observations)
        Summary.of(observations, seen_motions).store(self.encoder.cache, summary_key(recording, self.settings))
        return observations.evidence(
            self._scorer, self.scenery or Scenery(), seen_motions, features, self._photo_scorer
        )

    def summary(self, recording: Recording) -> Summary:
        """What a search needs of a recording. `evidence` leaves the same in the cache."""
        opened = self._opened(recording)
        observations = self._observe(opened)
        return Summary.of(observations, self._motions(opened, observations))

    def scenery_of(self, recordings: Sequence[Recording]) -> Scenery:
        """What is usual in some recordings of one place."""
        vectors, clips = [], []
        for opened in map(self._opened, recordings):
            observations = self._observe(opened)
            vectors.append(observations.vectors)
            if isinstance(model := self.feature_model, VJepa2Encoder) and observations.is_video:
                features = self._window_rows(model, opened, observations)[:, : model.features]
                clips += list(unit_rows(features[features.any(axis=1)]))
        images = np.concatenate(vectors)
        image = images.mean(axis=0) * min(1, len(images) / SCENE_MOMENTS)
        return Scenery(image, np.mean(clips, axis=0) if clips else None)

    def _observe(self, opened: _OpenRecording) -> Observations:
        moments = opened.moments
        if opened.gaze and self.settings.follow_fixations:
            moments = onto_fixations(moments, find_fixations(opened.gaze))
        points = _gaze_points(opened.recording, opened.gaze, moments)
        for_photos = self.photos is not None
        rows = observe_frames(
            self.encoder, self.settings, opened.footage, moments.time_s, moments.block, points, for_photos=for_photos
        )
        return Observations.from_rows(moments, self.settings, rows, for_photos=for_photos)

    def _motions(self, opened: _OpenRecording, observations: Observations) -> SeenMotions | None:
        """A span is seen as one whole action, and an untrimmed video in sliding windows. An image shows no motion."""
        model, footage = self.video_model, opened.footage
        if model is None or not observations.is_video:
            return None
        if opened.recording.spans:
            times_s = action_clip_times(opened.moments, footage.duration_s)
            rows = self._rows(model.for_whole_actions(), footage, times_s, observations.is_in_moving_span())
        else:
            rows = self._window_rows(model, opened, observations)
        return SeenMotions(model.motions, rows[:, model.features :])

    def _features(self, opened: _OpenRecording, observations: Observations, scenery: Scenery) -> Floats:
        model = self.feature_model
        if model is None:
            return observations.features(scenery)
        if isinstance(model, VJepa2Encoder):
            return observations.features(scenery, self._window_rows(model, opened, observations)[:, : model.features])
        return unit_rows(
            encode_clips(model, self.encoder.cache, opened.footage, model.clip_times(opened.moments.time_s))
        )

    def _window_rows(self, model: VJepa2Encoder, opened: _OpenRecording, observations: Observations) -> Floats:
        """The model's row for the window around each moment, or zeros where there is no action for it to see."""
        return self._rows(model, opened.footage, model.clip_times(opened.moments.time_s), observations.may_be_active())

    def _rows(self, model: VJepa2Encoder, footage: Footage, times_s: Floats, wanted: NDArray[np.bool_]) -> Floats:
        rows = np.zeros((len(wanted), model.features + model.CLASSES), np.float32)
        if wanted.any():
            rows[wanted] = encode_clips(model, self.encoder.cache, footage, times_s[wanted])
        return rows

    def _opened(self, recording: Recording) -> _OpenRecording:
        """A recording that was just checked is not read twice."""
        checked, self._checked = self._checked, None
        return checked if checked and checked.recording is recording else self._open(recording)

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
