"""Results on standard output, as a table, JSON or CSV."""

import json
import math
import sys
from collections.abc import Sequence
from typing import Any, Literal

Format = Literal["table", "json", "csv"]
Row = dict[str, Any]


def print_rows(rows: Sequence[Row], format: Format, columns: Sequence[str] | None = None) -> None:
    """`columns` picks those of the table and the CSV; JSON has every field."""
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    if format == "json":
        print_json(rows)
    elif format == "csv":
        from kg.tables import write_csv

        write_csv(({name: _flat(value) for name, value in row.items()} for row in rows), sys.stdout, columns)
    elif rows:
        cells = [list(columns), *([_shown(row.get(name)) for name in columns] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * min(width, 60) for width in widths])
        print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells))
    else:
        print("No results.", file=sys.stderr)


def print_record(record: Row, format: Format) -> None:
    """One result."""
    if format == "json":
        print_json(record)
    else:
        print_rows(
            [record] if format == "csv" else [{"field": name, "value": value} for name, value in record.items()], format
        )


def print_json(value: Any) -> None:
    print(json.dumps(_finite(value), ensure_ascii=False, default=str))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _flat(value: Any) -> Any:
    if isinstance(value, bool | dict | list | tuple):
        return json.dumps(_finite(value), ensure_ascii=False, default=str)
    return _finite(value)


def _shown(value: Any) -> str:
    value = _flat(value)
    text = "" if value is None else f"{round(value, 3):.12g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
