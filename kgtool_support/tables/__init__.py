"""Tables as people save them: text in any usual encoding and with any usual separator, or a workbook."""

from kgtool_support.tables.cells import as_typed, cell_text, column_key, parse_flag, parse_number, parse_seconds
from kgtool_support.tables.columns import ROW_FILTER, Column, NamedColumns, is_yes_or_no
from kgtool_support.tables.lines import MAX_LINE_CHARS, sheet_names, text_lines
from kgtool_support.tables.records import SEPARATORS, is_written, split_line, stated_separator
from kgtool_support.tables.table import Table
from kgtool_support.tables.writing import write_csv

__all__ = [
    "MAX_LINE_CHARS",
    "ROW_FILTER",
    "SEPARATORS",
    "Column",
    "NamedColumns",
    "Table",
    "as_typed",
    "cell_text",
    "column_key",
    "is_written",
    "is_yes_or_no",
    "parse_flag",
    "parse_number",
    "parse_seconds",
    "sheet_names",
    "split_line",
    "stated_separator",
    "text_lines",
    "write_csv",
]
