"""Read word vectors as text: Numberbatch with either key style, or GloVe."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from kgtool_support.errors import KgtoolError
from kgtool_support.streams import line_chunks

LAYOUT = "A row of Numberbatch is a term and its numbers, separated by spaces"
MAX_DIMENSIONS = 4096  # A first line with more fields than this is some other kind of text.


class _Header(NamedTuple):
    dimensions: int
    promised_rows: int | None


def read_vectors(path: Path) -> tuple[pl.DataFrame, int]:
    """Return the English terms (`name`) with their unit-length vectors (`embedding`), and the number of rows read.

    A term is either bare or a URI such as `/c/en/knife`. Vectors of zeros are dropped, and a repeated term keeps its
    first vector. Raises `KgtoolError` if a row is malformed, if the header's count is wrong, or if no vector is left.
    """
    parts = []
    rows_read = 0
    header = None
    for chunk in line_chunks(path):
        if header is None:
            header, chunk = _split_header(path, chunk)
        rows = _parse(path, chunk, header.dimensions, rows_read)
        rows_read += len(rows)
        parts.append(_english_unit_vectors(path, rows))

    promised = header.promised_rows if header else None
    if promised is not None and rows_read != promised:
        raise KgtoolError(f"{path}: it promises {promised:,} vectors and holds {rows_read:,}. Download it again.")
    if all(part.is_empty() for part in parts):
        raise KgtoolError(f"{path}: it holds no English vector. {LAYOUT}.")
    vectors = pl.concat(parts, rechunk=False)
    is_first = vectors["name"].is_first_distinct()
    if not is_first.all():
        vectors = vectors.filter(is_first)
    return vectors, rows_read


def _split_header(path: Path, chunk: bytes) -> tuple[_Header, bytes]:
    """Return what the first line says of the file, and the first chunk's rows.

    Numberbatch opens with its numbers of rows and dimensions. GloVe opens with its first vector.
    """
    first_line, _, rest = chunk.lstrip().partition(b"\n")
    fields = first_line.split()
    if len(fields) == 2 and all(field.isdigit() for field in fields):
        header = _Header(dimensions=int(fields[1]), promised_rows=int(fields[0]))
        chunk = rest
    else:
        header = _Header(dimensions=len(fields) - 1, promised_rows=None)
    if not 0 < header.dimensions <= MAX_DIMENSIONS:
        raise KgtoolError(f"{path}: this is not a file of word vectors. {LAYOUT}.")
    return header, chunk


def _parse(path: Path, chunk: bytes, dimensions: int, rows_before: int) -> pl.DataFrame:
    """Split a chunk into a `name` column and a column for each dimension, without its blank lines."""
    schema = pl.Schema({"name": pl.String} | {str(axis): pl.Float32 for axis in range(dimensions)})
    chunk = chunk.replace(b" \n", b"\n")  # A space at the end of a line would count as another column.
    try:
        rows = pl.read_csv(chunk, separator=" ", quote_char=None, has_header=False, schema=schema)
    except pl.exceptions.PolarsError:
        raise KgtoolError(f"{path}: the rows after row {rows_before:,} are not word vectors. {LAYOUT}.") from None
    return rows.drop_nulls("name")


def _english_unit_vectors(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    name = pl.col("name")
    rows = rows.with_columns(name.str.strip_prefix("/c/en/")).filter(~name.str.starts_with("/c/"))
    matrix = rows.drop("name").to_numpy(order="c")
    lengths = np.linalg.norm(matrix, axis=1)
    is_incomplete = ~np.isfinite(lengths)
    if is_incomplete.any():
        term = rows["name"].filter(is_incomplete)[0]
        raise KgtoolError(f"{path}: the vector of {term!r} is incomplete.")
    usable = lengths > 0
    return pl.DataFrame({"name": rows["name"].filter(usable), "embedding": matrix[usable] / lengths[usable, None]})
