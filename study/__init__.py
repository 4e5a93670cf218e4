"""A user's work: recognition, the ledger, training, evaluation, reports and other tools' formats."""

from typing import TYPE_CHECKING

from kgtool_support.lazy import lazy_getattr

if TYPE_CHECKING:
    from study.adapter import Adapter
    from study.coding.importing import import_rows
    from study.evaluation.agreement import agreement, codings_named
    from study.evaluation.evaluation import evaluate
    from study.inputs.codebook import read_vocabulary
    from study.inputs.manifest import read_manifest, recordings_of
    from study.inputs.recordings import find_recordings
    from study.outputs.exports import export
    from study.presets import PRESETS, Settings
    from study.recognizer import Recognizer
    from study.review import write_report
    from study.runs.ledger import Ledger
    from study.training.training import train
    from study.workspace import Workspace

_HOMES = {
    "adapter": ["Adapter"],
    "inputs.codebook": ["read_vocabulary"],
    "evaluation.agreement": ["agreement", "codings_named"],
    "coding.importing": ["import_rows"],
    "evaluation.evaluation": ["evaluate"],
    "outputs.exports": ["export"],
    "inputs.recordings": ["find_recordings"],
    "runs.ledger": ["Ledger"],
    "inputs.manifest": ["read_manifest", "recordings_of"],
    "presets": ["PRESETS", "Settings"],
    "recognizer": ["Recognizer"],
    "review": ["write_report"],
    "training.training": ["train"],
    "workspace": ["Workspace"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
