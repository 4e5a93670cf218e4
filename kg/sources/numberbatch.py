"""Read word vectors as text: Numberbatch with either key style, or GloVe."""

from pathlib import Path

import numpy as np
import polars as pl

from kgtool_support.errors import KgtoolError
from kgtool_support.streams import line_chunks

LAYOUT = "A row of Numberbatch is a term and its numbers, separated by spaces"


def read_vectors(path: Path) -> tuple[pl.DataFrame, int]:
    """The English terms (`name`) with their unit-length vectors (`embedding`), and the number of rows read."""
    parts: list[pl.DataFrame] = []
    rows_read, promised, schema = 0, None, None
    for chunk in line_chunks(path):
        if schema is None:
            first, _, rest = chunk.lstrip().partition(b"\n")
            fields = first.split()
            dimensions = len(fields) - 1
            if len(fields) == 2 and all(field.isdigit() for field in fields):
                promised, dimensions, chunk = int(fields[0]), int(fields[1]), rest
            if not 0 < dimensions <= 4096:
                raise KgtoolError(f"{path}: this is not a file of word vectors. {LAYOUT}.")
            schema = pl.Schema({"name": pl.String} | {str(axis): pl.Float32 for axis in range(dimensions)})
        try:
            rows = pl.read_csv(
                chunk.replace(b" \n", b"\n"), separator=" ", quote_char=None, has_header=False, schema=schema
            )
        except pl.exceptions.PolarsError:
            raise KgtoolError(f"{path}: the rows after row {rows_read:,} are not word vectors. {LAYOUT}.") from None
        rows = rows.drop_nulls("name")
        rows_read += len(rows)
        parts.append(_english_unit_vectors(path, rows))
    if promised is not None and rows_read != promised:
        raise KgtoolError(f"{path}: it promises {promised:,} vectors and holds {rows_read:,}. Download it again.")
    if not any(map(len, parts)):
        raise KgtoolError(f"{path}: it holds no English vector. {LAYOUT}.")
    vectors = pl.concat(parts, rechunk=False)
    distinct = vectors["name"].is_first_distinct()
    return vectors if distinct.all() else vectors.filter(distinct), rows_read


def _english_unit_vectors(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(pl.col("name").str.strip_prefix("/c/en/")).filter(~pl.col("name").str.starts_with("/c/"))
    matrix = rows.drop("name").to_numpy(order="c")
    lengths = np.linalg.norm(matrix, axis=1)
    if not np.isfinite(lengths).all():
        raise KgtoolError(f"{path}: the vector of {rows['name'][int(np.isfinite(lengths).argmin())]!r} is incomplete.")
    usable = lengths > 0
    return pl.DataFrame({"name": rows["name"].filter(usable), "embedding": matrix[usable] / lengths[usable, None]})
