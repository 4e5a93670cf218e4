"""A user's work: recognition, the ledger, training, evaluation, reports and other tools' formats."""

from typing import TYPE_CHECKING

from kg.lazy import lazy_getattr

if TYPE_CHECKING:
    from study.adapter import Adapter
    from study.codebook import read_vocabulary
    from study.coding.agreement import agreement, codings_named
    from study.coding.importing import import_rows
    from study.evaluation import evaluate
    from study.exports import export
    from study.inputs import find_recordings
    from study.ledger import Ledger
    from study.manifest import read_manifest, recordings_of
    from study.presets import PRESETS, Settings
    from study.recognizer import Recognizer
    from study.report import write_report
    from study.training import train
    from study.workspace import Workspace

_HOMES = {
    "adapter": ["Adapter"],
    "codebook": ["read_vocabulary"],
    "coding.agreement": ["agreement", "codings_named"],
    "coding.importing": ["import_rows"],
    "evaluation": ["evaluate"],
    "exports": ["export"],
    "inputs": ["find_recordings"],
    "ledger": ["Ledger"],
    "manifest": ["read_manifest", "recordings_of"],
    "presets": ["PRESETS", "Settings"],
    "recognizer": ["Recognizer"],
    "report": ["write_report"],
    "training": ["train"],
    "workspace": ["Workspace"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
