"""Get the cached features of a run's recordings. No frame is ever encoded."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from exact_bridge.files.formats import is_event_file
from grounding.cache import NotCachedError
from grounding.evidence import Recording, Span
from grounding.front_end import VideoFrontEnd
from grounding.objects.encoder import ImageEncoder
from grounding.settings import PerceptionSettings
from grounding.summary import Summary, cached_summaries, summary_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath
from kgtool_support.progress import progress
from study.models import Models
from study.runs.ledger import Ledger, StoredRecording
from study.runs.locating import locate

Sources = Mapping[int, StoredRecording]
"""Recordings by their position in a run."""

EVENTS = "Event recordings have no features that a phrase can be compared with."
OWN_PARTS = "The run was made in Python with parts of your own, and the cache has no features for them."
NOT_CACHED = (
    "Their features are not in the cache. Repeat the run's `kgtool infer` command on this machine, with a larger "
    "KGTOOL_CACHE_GB if the study does not fit the cache."
)
NOT_FOUND = "The cache has no index of them, and they have moved or changed. Pass --study with their folder."


def summaries_of(
    ledger: Ledger,
    sources: Sources,
    settings: PerceptionSettings,
    models: Models,
    *,
    has_own_parts: bool = False,
    study: StrPath | None = None,
) -> tuple[dict[int, Summary], list[str]]:
    """Return the summaries of some recordings by position, and the notices given of those that have none.

    A summary that the cache lacks is made from the features of the single frames and clips, if it still has those. Only
    then is a recording's file needed, which is also looked for under `study`.
    """
    keys = {position: _key(source, settings) for position, source in sources.items()}
    cached = cached_summaries(models.cache, list(keys.values()))
    summaries = {position: cached[key] for position, key in keys.items() if key in cached}
    lacking = {position: source for position, source in sources.items() if position not in summaries}
    causes = {position: EVENTS for position, source in lacking.items() if is_event_file(Path(source.path))}
    videos = {position: source for position, source in lacking.items() if position not in causes}
    if has_own_parts:
        causes |= dict.fromkeys(videos, OWN_PARTS)
    elif videos:
        for position, outcome in _remade(ledger, videos, _front_end(settings, models), study):
            if isinstance(outcome, Summary):
                outcome.store(models.cache, keys[position])
                summaries[position] = outcome
            else:
                causes[position] = outcome
    return summaries, _note_lacking(sources, causes)


def _remade(
    ledger: Ledger, sources: Sources, front_end: VideoFrontEnd, study: StrPath | None
) -> Iterator[tuple[int, Summary | str]]:
    """Yield each recording's position with its summary, or with why it has none."""
    places = locate(ledger, list(sources.values()), [study])
    for position, place in progress(zip(sources, places, strict=True), total=len(places), desc="Indexing"):
        try:
            yield position, NOT_FOUND if place.missing else front_end.summary(_recording(place.source))
        except NotCachedError:
            yield position, NOT_CACHED
        except KgtoolError as error:
            yield position, str(error)


def _front_end(settings: PerceptionSettings, models: Models) -> VideoFrontEnd:
    """Return a front end that raises `NotCachedError` where it would run a network."""
    encoder = ImageEncoder(settings, models.cache.without_computing(), device=models.device)
    video_model = models.vjepa2(settings.precision) if settings.video_model == "vjepa2" else None
    return VideoFrontEnd(settings, encoder, video_model=video_model)


def _key(source: StoredRecording, settings: PerceptionSettings) -> str:
    return summary_key(_recording(source), settings, [file.sha256 for file in source.files()])


def _recording(source: StoredRecording) -> Recording:
    return replace(source.recording(), spans=tuple(Span(**span) for span in source.spans or ()))


def _note_lacking(sources: Sources, causes: Mapping[int, str]) -> list[str]:
    """Give a notice for each cause, which names its recordings, and return them."""
    messages = []
    for cause in dict.fromkeys(causes.values()):
        names = ", ".join(sources[position].name for position, own in causes.items() if own == cause)
        messages.append(f"Only the labels of these recordings are searched: {names}. {cause}")
        notices.warning("%s", messages[-1])
    return messages
