"""BORIS projects and tables of aggregated events. A behaviour is a verb, and its first modifier is the noun."""

from study.coding.boris.reading import boris_table, read_boris
from study.coding.boris.writing import write_boris

__all__ = ["boris_table", "read_boris", "write_boris"]
