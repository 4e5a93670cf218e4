"""Build the arrays that `Index` reads."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from kg.relations import RELATIONS, SOURCES, SYMMETRIC
from kg.stores.base import VECTORS
from kg.stores.schema import DIMENSIONS

PREPOSITION = "_(at|by|for|from|in|into|of|on|onto|to|using|with)_"
"""After one of these, a phrase's last word is neither its object nor its head: `cut_with_knife`, `bag_of_flour`."""

SOURCE_BITS = 2  # Enough for every one of `SOURCES`.
STEP_BITS = 7  # Enough for both directions of every one of `RELATIONS`.


def write_index(folder: Path, layers: Mapping[str, pl.DataFrame]) -> None:
    """Create `folder`, and write the arrays for `layers`, which maps a layer's name to its rows.

    At least one layer must be of edges; the vectors may be absent. What `Index` answers depends on the layers' content
    alone, never on the order of their rows.
    """
    folder.mkdir()
    edges = _unbanned_edges(layers)
    no_vectors = pl.DataFrame(schema={"name": pl.String, "embedding": pl.Array(pl.Float32, DIMENSIONS)})
    vectors = layers.get(VECTORS, no_vectors)
    names = pl.concat([edges["start"], edges["end"], vectors["name"]]).unique().sort()
    terms = names.to_frame("name").with_row_index("number")
    _write_terms(folder, terms)
    _write_edges(folder, terms, edges)
    _write_vectors(folder, terms, vectors)


def _unbanned_edges(layers: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return every source's edges, less the bans and what they ban. `source` is an index into `SOURCES`."""
    relation = pl.col("relation").cast(pl.Enum(RELATIONS))
    edges = pl.concat(
        layers[source].select("start", relation, "end", "weight", source=pl.lit(number, pl.UInt8))
        for number, source in enumerate(SOURCES)
        if source in layers
    )
    bans = edges.filter(pl.col("weight") == 0).select("start", "relation", "end")
    if bans.is_empty():
        return edges
    mirrored = bans.filter(pl.col("relation").is_in(SYMMETRIC)).select(start="end", relation="relation", end="start")
    return edges.join(pl.concat([bans, mirrored]), on=bans.columns, how="anti")


def _write_terms(folder: Path, terms: pl.DataFrame) -> None:
    """Write the terms' names end to end, and the first and last word of each phrase."""
    names = terms["name"]
    text_ends = np.concatenate([[0], names.str.len_bytes().cum_sum().to_numpy()])
    np.save(folder / "text.npy", np.frombuffer(names.str.join("").item().encode(), np.uint8))
    np.save(folder / "text_ends.npy", text_ends.astype(np.int64))

    without_preposition = names.set(names.str.contains(PREPOSITION), None)
    np.save(folder / "first_word.npy", _term_numbers(terms, names.str.extract(r"^([^_]+)_")))
    np.save(folder / "last_word.npy", _term_numbers(terms, without_preposition.str.extract(r"_([^_]+)$")))


def _write_edges(folder: Path, terms: pl.DataFrame, edges: pl.DataFrame) -> None:
    """Write adjacency lists in compressed sparse row form. Each edge has two slots, one in the list of each end."""
    start = _term_numbers(terms, edges["start"])
    end = _term_numbers(terms, edges["end"])
    relation = edges["relation"].to_physical().to_numpy().astype(np.uint8)

    # The first half of each array sees the edges from their starts, and the second half from their ends.
    term = np.concatenate([start, end])
    neighbour = np.concatenate([end, start])
    step = np.concatenate([2 * relation, 2 * relation + 1])
    source = np.tile(edges["source"].to_numpy(), 2)
    weight = np.tile(edges["weight"].to_numpy().astype(np.float32), 2)

    # Slots are sorted by term, neighbour, step and source. Packing these into one key makes that a single sort.
    key = term.astype(np.int64) * len(terms) + neighbour
    key = (key << STEP_BITS) | step
    key = (key << SOURCE_BITS) | source
    order = np.argsort(key)
    np.save(folder / "neighbour.npy", neighbour[order])
    np.save(folder / "step.npy", step[order])
    np.save(folder / "source.npy", source[order])
    np.save(folder / "weight.npy", weight[order])

    counts = np.bincount(term * len(SOURCES) + source, minlength=len(terms) * len(SOURCES))
    degrees = counts.reshape(-1, len(SOURCES))
    np.save(folder / "degrees.npy", degrees.astype(np.int32))
    np.save(folder / "first_slot.npy", np.concatenate([[0], degrees.sum(axis=1).cumsum()]))


def _write_vectors(folder: Path, terms: pl.DataFrame, vectors: pl.DataFrame) -> None:
    """Write the matrix of vectors, and each term's row in it, which is -1 for a term that has none."""
    vector_row = np.full(len(terms), -1, np.int32)
    vector_row[_term_numbers(terms, vectors["name"])] = np.arange(len(vectors))
    np.save(folder / "vector_row.npy", vector_row)
    with (folder / "vectors.npy").open("wb") as file:  # Piece by piece: one array would copy all 600 MB.
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(vectors), DIMENSIONS)}
        np.lib.format.write_array_header_1_0(file, header)
        for part in vectors.iter_slices():
            file.write(np.ascontiguousarray(part["embedding"].to_numpy(), "<f4").data)


def _term_numbers(terms: pl.DataFrame, names: pl.Series) -> np.ndarray:
    """Look up each of `names` in `terms`. A name that is null, or is not a term, gives -1."""
    joined = names.to_frame("name").join(terms, on="name", how="left", maintain_order="left")
    return joined["number"].cast(pl.Int32).fill_null(-1).to_numpy()
