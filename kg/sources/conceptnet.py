"""Read ConceptNet's assertions file."""

from pathlib import Path

import polars as pl

from kg.relations import RELATIONS
from kgtool_support.errors import KgtoolError
from kgtool_support.streams import line_chunks

FIELDS = dict.fromkeys(("uri", "relation", "start", "end", "json"), pl.String)
LAYOUT = "A row of ConceptNet's assertions has five tab-separated fields: URI, relation, start, end, JSON"
TERM_IN_URI = r"^/c/en/([^/]+)"  # `knife` in /c/en/knife/n/wn/artifact.
WEIGHT_IN_JSON = r'[{,] ?"weight": ?([^,}]+)'  # The one field that is needed, so the rest is never parsed.


def read_assertions(path: Path) -> tuple[pl.DataFrame, int]:
    """Return the English-to-English edges (`start`, `relation`, `end`, `weight`), and the number of rows read.

    Senses of a word are one term. Rows that then say the same thing keep their largest weight, not the sum: they are
    mostly one claim repeated for each sense. Self-loops, unknown relations and weights of zero or less are dropped.
    Raises `KgtoolError` if a row is malformed, or if no edge is left.
    """
    parts = []
    rows_read = 0
    for chunk in line_chunks(path):
        rows = _parse(path, chunk, rows_read)
        rows_read += len(rows)
        parts.append(_english_edges(path, rows))
    if all(part.is_empty() for part in parts):
        raise KgtoolError(f"{path}: none of its {rows_read:,} rows joins two English terms. {LAYOUT}.")
    edges = pl.concat(parts).group_by("start", "relation", "end").agg(pl.max("weight"))
    return edges.sort("relation", "start", "end"), rows_read


def _parse(path: Path, chunk: bytes, rows_before: int) -> pl.DataFrame:
    """Split a chunk into rows of `FIELDS`, without its blank lines."""
    try:
        rows = pl.read_csv(
            chunk.lstrip(), separator="\t", quote_char=None, has_header=False, schema=FIELDS, raise_if_empty=False
        )
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise KgtoolError(f"{path}: cannot be read after row {rows_before:,} ({cause}). {LAYOUT}.") from None
    if rows["uri"].has_nulls():
        rows = rows.filter(pl.any_horizontal(pl.all().is_not_null()))
    is_cut_short = ~rows["json"].str.ends_with("}").fill_null(False)
    if is_cut_short.any():
        row_number = rows_before + is_cut_short.arg_true()[0] + 1
        raise KgtoolError(f"{path}: row {row_number:,} is incomplete. {LAYOUT}.")
    return rows


def _english_edges(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    """Turn the rows that join two English terms into edges."""
    ends = pl.col("start", "end")
    edges = rows.filter(pl.all_horizontal(ends.str.starts_with("/c/en/"))).select(
        ends.str.extract(TERM_IN_URI),
        pl.col("relation").str.strip_prefix("/r/").cast(pl.Enum(RELATIONS), strict=False),
        pl.col("json").str.extract(WEIGHT_IN_JSON).cast(pl.Float64, strict=False).alias("weight"),
    )
    lacks_weight = ~edges["weight"].is_finite().fill_null(False)
    if lacks_weight.any():
        start, end = edges.filter(lacks_weight).select(ends).row(0)
        raise KgtoolError(f'{path}: the row from {start!r} to {end!r} has no numeric "weight" in its JSON.')
    return edges.filter(pl.col("relation").is_not_null(), pl.col("start") != pl.col("end"), pl.col("weight") > 0)
