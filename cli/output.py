"""Results on standard output, as a table, JSON or CSV."""

import json
import math
import sys
from collections.abc import Sequence
from typing import Any, Literal

Format = Literal["table", "json", "csv"]
Record = dict[str, Any]
NESTED = (dict, list, tuple)


def print_rows(rows: Sequence[Record], format: Format, columns: Sequence[str] | None = None) -> None:
    """`columns` picks those of the table and the CSV; JSON has every field."""
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    if format == "json":
        print_json(rows)
    elif format == "csv":
        from kgtool_support.tables import write_csv

        write_csv(({name: _flat(value) for name, value in row.items()} for row in rows), sys.stdout, columns)
    elif rows:
        lines = zip(*(_column(name, rows) for name in columns), strict=True)
        print("\n".join("  ".join(line).rstrip() for line in lines))
    else:
        print("No results.", file=sys.stderr)


def print_record(record: Record, format: Format) -> None:
    """One result."""
    if format == "json":
        print_json(record)
    else:
        print_rows(
            [record] if format == "csv" else [{"field": name, "value": value} for name, value in record.items()], format
        )


def print_json(value: Any) -> None:
    print(_json(value))


def _json(value: Any) -> str:
    return json.dumps(_finite(value), ensure_ascii=False, default=str)


def _column(name: str, rows: Sequence[Record]) -> list[str]:
    """A table's heading, rule and cells, all of one width."""
    cells = [_shown(row.get(name)) for row in rows]
    width = max(len(name), *map(len, cells))
    return [cell.ljust(width) for cell in (name, "-" * min(width, 60), *cells)]


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    return [_finite(item) for item in value] if isinstance(value, NESTED) else value


def _flat(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    return _json(value) if isinstance(value, NESTED) else _finite(value)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{round(value, 3):.12g}" if math.isfinite(value) else ""
    text = "" if value is None else str(_flat(value))
    return text if text.isprintable() else repr(text)[1:-1]
