"""BORIS projects and tables of events. A behaviour is a verb, and its first set of modifiers holds the nouns."""

from study.coding.boris.reading import PROJECT_SUFFIXES, read_boris
from study.coding.boris.tables import event_tables
from study.coding.boris.writing import write_boris

__all__ = ["PROJECT_SUFFIXES", "event_tables", "read_boris", "write_boris"]
