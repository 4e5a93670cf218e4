"""Tables as people save them: text in any usual encoding and with any usual separator, or a workbook."""

from kgtool_support.tables.cells import as_typed, column_key, parse_flag, parse_number, parse_seconds
from kgtool_support.tables.lines import MAX_LINE_CHARS, text_lines
from kgtool_support.tables.records import SEPARATORS, split_line
from kgtool_support.tables.table import Table
from kgtool_support.tables.writing import write_csv

__all__ = [
    "MAX_LINE_CHARS",
    "SEPARATORS",
    "Table",
    "as_typed",
    "column_key",
    "parse_flag",
    "parse_number",
    "parse_seconds",
    "split_line",
    "text_lines",
    "write_csv",
]
