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


def write_index(folder: Path, layers: Mapping[str, pl.DataFrame]) -> None:
    """The result depends on the layers' content alone, never on the order of their rows."""
    folder.mkdir()

    def save(name: str, values: np.ndarray) -> None:
        np.save(folder / f"{name}.npy", values)

    edges = _standing_edges(layers)
    vectors = layers.get(
        VECTORS, pl.DataFrame(schema={"name": pl.String, "embedding": pl.Array(pl.Float32, DIMENSIONS)})
    )
    names = pl.concat([edges["start"], edges["end"], vectors["name"]]).unique().sort()
    numbers = names.to_frame("name").with_row_index("term")

    def numbered(terms: pl.Series) -> np.ndarray:
        found = terms.to_frame("name").join(numbers, on="name", how="left", maintain_order="left")
        return found["term"].cast(pl.Int32).fill_null(-1).to_numpy()

    save("text", np.frombuffer(names.str.join("").item().encode(), np.uint8))
    save("text_ends", np.concatenate([[0], names.str.len_bytes().cum_sum().to_numpy()]).astype(np.int64))
    save("first_word", numbered(names.str.extract(r"^([^_]+)_")))
    direct = names.set(names.str.contains(PREPOSITION), None)
    save("last_word", numbered(direct.str.extract(r"_([^_]+)$")))

    start, end = numbered(edges["start"]), numbered(edges["end"])
    owner, neighbour = np.concatenate([start, end]), np.concatenate([end, start])
    relation = edges["relation"].to_physical().to_numpy().astype(np.uint8)
    step, source = np.concatenate([2 * relation, 2 * relation + 1]), np.tile(edges["source"].to_numpy(), 2)
    order = np.argsort(((owner.astype(np.int64) * len(names) + neighbour) << 9) | (step.astype(np.int16) << 2) | source)
    degrees = np.bincount(owner * len(SOURCES) + source, minlength=len(names) * len(SOURCES)).reshape(-1, len(SOURCES))
    save("degrees", degrees.astype(np.int32))
    save("first_slot", np.concatenate([[0], degrees.sum(axis=1).cumsum()]))
    save("neighbour", neighbour[order])
    save("step", step[order])
    save("source", source[order])
    save("weight", np.tile(edges["weight"].to_numpy().astype(np.float32), 2)[order])

    vector_row = np.full(len(names), -1, np.int32)
    vector_row[numbered(vectors["name"])] = np.arange(len(vectors))
    save("vector_row", vector_row)
    with (folder / "vectors.npy").open("wb") as file:  # Piece by piece: one array would double 600 MB.
        header = {"descr": "<f4", "fortran_order": False, "shape": (len(vectors), DIMENSIONS)}
        np.lib.format.write_array_header_1_0(file, header)
        for part in vectors.iter_slices():
            file.write(np.ascontiguousarray(part["embedding"].to_numpy(), "<f4").data)


def _standing_edges(layers: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Every source's edges, less those that are banned."""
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
