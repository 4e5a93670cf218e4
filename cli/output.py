"""Results on standard output: as a table for people, or as JSON or CSV with every digit.

Tables are laid out here because rich's take about 70 times as long, and an hour of gaze has 100,000 rows.
"""

import json
import math
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, Literal

Format = Literal["table", "json", "csv"]
Record = dict[str, Any]

WIDTH = 100
GAP = "  "
LONGEST_RULE = 60
NESTED = (dict, list, tuple)
TWO_DECIMALS = ("_s", "confidence", "energy", "affinity", "similarity", "kappa", "kappa_low", "kappa_high")
"""How the names of the columns end whose numbers a table gives to two decimals. Others get up to three."""


def print_rows(
    rows: Sequence[Record],
    format: Format,
    columns: Sequence[str] | None = None,
    *,
    by_file: bool = False,
    wrap: bool = False,
    decimals: Mapping[str, int] | None = None,
) -> None:
    """Print results of one kind. `columns` picks those of the table and the CSV; JSON has every field.

    The other options shape the table only. `by_file` names each file once, above its rows, unless no file has two.
    `wrap` folds the last column to fit `WIDTH`. `decimals` overrides the rounding of the columns that it names.
    """
    if format == "json":
        print_json(rows)
        return
    if columns is None:
        rows = [flattened(row) for row in rows]
        columns = list(dict.fromkeys(name for row in rows for name in row))

    if format == "csv":
        _print_csv(rows, columns)
    elif not rows:
        print("No results.", file=sys.stderr)
    elif by_file and len({row["file"] for row in rows}) < len(rows):
        lines = _table_lines(rows, [name for name in columns if name != "file"], decimals or {})
        print("\n\n".join(_tables_by_file(lines, [row["file"] for row in rows])))
    else:
        print("\n".join(_table_lines(rows, columns, decimals or {}, wrap=wrap)))


def print_record(record: Record, format: Format) -> None:
    """Print one result: as a JSON object, as one row of CSV, or as a table with a line for each field."""
    if format == "json":
        print_json(record)
    elif format == "csv":
        print_rows([record], format)
    else:
        fields = flattened(record).items()
        print_rows(
            [{"field": name, "value": _cell(value, _decimals_of(name))} for name, value in fields], format, wrap=True
        )


def print_json(value: Any) -> None:
    """Print one line of JSON, in which a number that is not finite is null."""
    print(json.dumps(_finite(value), ensure_ascii=False, default=str))


def flattened(record: Record) -> Record:
    """The record with no nested values. A list of plain values becomes one text, and other lists are numbered from 1.

    >>> flattened({"models": {"best": "SigLIP2"}, "verbs": ["cut", "put"], "rounds": [{"kept": True}]})
    {'models.best': 'SigLIP2', 'verbs': 'cut; put', 'rounds.1.kept': True}
    """
    flat: Record = {}
    for name, value in record.items():
        if not isinstance(value, NESTED):
            flat[name] = value
        elif not value:
            flat[name] = None
        elif isinstance(value, dict):
            flat |= flattened({f"{name}.{key}": item for key, item in value.items()})
        elif any(isinstance(item, NESTED) for item in value):
            flat |= flattened({f"{name}.{number}": item for number, item in enumerate(value, 1)})
        else:
            flat[name] = "; ".join(str(_plain(item)) for item in value)
    return flat


def _print_csv(rows: Sequence[Record], columns: Sequence[str]) -> None:
    from kgtool_support.tables import write_csv

    write_csv(({name: _plain(row.get(name)) for name in columns} for row in rows), sys.stdout, columns)


def _table_lines(
    rows: Sequence[Record], columns: Sequence[str], decimals: Mapping[str, int], *, wrap: bool = False
) -> list[str]:
    """The heading, the rule, and an item for each row, which holds several lines if it was wrapped."""
    cells = [
        table_column(name, [row.get(name) for row in rows], decimals.get(name, _decimals_of(name))) for name in columns
    ]
    lines = [GAP.join(line).rstrip() for line in zip(*cells, strict=True)]
    if not wrap:
        return lines
    indent = sum(len(column[0]) + len(GAP) for column in cells[:-1])
    heading, rule, *body = lines
    return [heading, rule[:WIDTH], *(_wrapped(line, indent) for line in body)]


def table_column(name: str, values: Sequence[Any], decimals: int | None) -> list[str]:
    """A heading, a rule and the cells, all of one width. A column of numbers is aligned on the right."""
    cells = [_cell(value, decimals) for value in values]
    width = max(len(name), *map(len, cells))
    is_numeric = {type(value) for value in values} <= {int, float, type(None)}
    align = str.rjust if is_numeric else str.ljust
    return [align(cell, width) for cell in (name, "-" * min(width, LONGEST_RULE), *cells)]


def _wrapped(line: str, indent: int) -> str:
    """The line, with what is past `indent` folded at spaces. A long word, such as a file's path, is kept whole."""
    if len(line) <= WIDTH or indent >= WIDTH:
        return line
    pieces = textwrap.wrap(line[indent:], WIDTH - indent, break_long_words=False, break_on_hyphens=False)
    return line[:indent] + ("\n" + " " * indent).join(pieces)


def _tables_by_file(lines: Sequence[str], files: Sequence[str]) -> list[str]:
    """A table for each file, under its name, in the order of the files' first rows."""
    heading, rule, *body = lines
    by_file: dict[str, list[str]] = {}
    for file, line in zip(files, body, strict=True):
        by_file.setdefault(file, []).append(line)
    return ["\n".join([_cell(file), heading, rule, *file_lines]) for file, file_lines in by_file.items()]


def _decimals_of(column: str) -> int | None:
    return 2 if column.endswith(TWO_DECIMALS) else None


def _cell(value: Any, decimals: int | None = None) -> str:
    """A value as a table shows it. Control characters are escaped, so that a name cannot drive the terminal."""
    value = _plain(value)
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{round(value, 3):z.12g}" if decimals is None else f"{value:z.{decimals}f}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]


def _plain(value: Any) -> Any:
    """A value that is not nested, with truth spelled as JSON spells it, and None for a number that is not finite."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, NESTED):
        return [_finite(item) for item in value]
    return value
