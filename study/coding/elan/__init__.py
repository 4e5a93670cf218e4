"""ELAN annotation files (EAF 2.8), with the tiers `verb`, `noun`, `activity` and `fixation`."""

from study.coding.elan.reading import read_elan
from study.coding.elan.tiers import Tiers
from study.coding.elan.writing import write_elan

__all__ = ["Tiers", "read_elan", "write_elan"]
