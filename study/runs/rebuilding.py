"""Make again the recognizer that made a stored run."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from grounding.objects.photos import Photos
from grounding.vocabulary import Meaning, Vocabulary
from kg.knowledge import Knowledge
from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from study.adapter import Adapter
from study.models import Models
from study.presets import PRESETS, SECTIONS, Settings
from study.recognizer import Recognizer

Part = TypeVar("Part", Adapter, Photos)


def rebuilding_facts(recognizer: Recognizer) -> dict[str, Any]:
    """Return what `rebuilt_recognizer` needs beyond a recognizer's provenance, in a form that fits JSON."""
    vocabulary, adapter, events_model = recognizer.vocabulary, recognizer.adapter, recognizer.models.events_model
    return {
        "codebook": {
            "meanings": [[*key, meaning.description, meaning.synonyms] for key, meaning in vocabulary.meanings.items()],
            "allowed": vocabulary.allowed,
            "banned": vocabulary.banned,
            "activities": dict(vocabulary.activities),
        },
        "adapter_folder": str(adapter.folder) if adapter and adapter.folder else None,
        "photos_folder": str(recognizer.photos.folder) if recognizer.photos else None,
        "looks_only": recognizer.looks_only,
        "events_model_folder": str(Path(events_model).absolute()) if events_model else None,
    }


def stored_vocabulary(provenance: dict[str, Any]) -> Vocabulary:
    """Return a run's vocabulary. A run from before codebooks were stored gives its verbs and nouns alone."""
    codebook = provenance.get("codebook", {})
    return Vocabulary(
        verbs=tuple(provenance["verbs"]),
        nouns=tuple(provenance["nouns"]),
        meanings={
            (part, label): Meaning(description, tuple(synonyms))
            for part, label, description, synonyms in codebook.get("meanings", ())
        },
        allowed=tuple(map(tuple, codebook.get("allowed", ()))),
        banned=tuple(map(tuple, codebook.get("banned", ()))),
        activities={name: (verb, noun) for name, (verb, noun) in codebook.get("activities", {}).items()},
    )


def stored_settings(provenance: dict[str, Any]) -> Settings:
    """Return a run's settings. One that did not yet exist when the run was made has its preset's value."""
    stored = provenance["settings"]
    preset = PRESETS[stored["preset"]]
    known = {name for section in SECTIONS for name in vars(getattr(preset, section))}
    values = {name: value for section in SECTIONS for name, value in stored.get(section, {}).items() if name in known}
    return preset.changed(**values)


def rebuilt_recognizer(
    provenance: dict[str, Any],
    knowledge: Knowledge,
    *,
    adapter: StrPath | None = None,
    photos: Photos | StrPath | None = None,
    device: str = "auto",
) -> Recognizer:
    """Return a recognizer with a run's vocabulary, settings, seed, photos and trained models, and the given knowledge.

    `adapter` and `photos` take the place of the run's own. Its folder of photos is read as it is now. If the study
    has moved, they are looked for under the working folder. Raises `KgtoolError` if the run used an adapter or photos
    that are not found, or parts written in Python.
    """
    if provenance["extensions"]:
        raise KgtoolError(f"The run was made in Python with {', '.join(provenance['extensions'])}.")
    return Recognizer(
        stored_vocabulary(provenance),
        stored_settings(provenance),
        knowledge=knowledge,
        adapter=adapter or _own_adapter(provenance),
        photos=photos or _own_photos(provenance),
        models=Models(device=device, events_model=provenance.get("events_model_folder")),
        seed=provenance["seed"],
        looks_only=provenance.get("looks_only", False),
    )


def _own_photos(provenance: dict[str, Any]) -> Photos | None:
    folder = provenance.get("photos_folder")
    if not folder:
        return None
    if Path(folder).is_dir():
        return Photos.read(folder, may_be_empty=True)
    if photos := _moved(folder, Photos.read, provenance["photos"]):
        return photos
    raise KgtoolError(f"The run's photos are no longer in {folder}. Name their folder with --photos.")


def _own_adapter(provenance: dict[str, Any]) -> Adapter | None:
    if not provenance["adapter"]:
        return None
    if folder := provenance.get("adapter_folder"):
        adapter = Adapter.load(folder) if Path(folder).is_dir() else _moved(folder, Adapter.load, provenance["adapter"])
        if adapter and adapter.fingerprint() == provenance["adapter"]:
            return adapter
    raise KgtoolError("The run's adapter has moved or changed. Name an adapter with --adapter.")


def _moved(old_folder: str, read: Callable[[Path], Part], fingerprint: str) -> Part | None:
    """Return a part that moved with its study: it is unchanged, and the end of its old path leads to it from here."""
    names = Path(old_folder).parts
    for start in range(1, len(names)):
        folder = Path.cwd().joinpath(*names[start:])
        with suppress(KgtoolError, OSError):
            if folder.is_dir() and (part := read(folder)).fingerprint() == fingerprint:
                return part
    return None
