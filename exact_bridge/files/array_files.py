"""Decoders for events saved as arrays or text: HDF5, npz, and tables of `t x y p`.

Times are taken for seconds if any in the first piece has decimals, and for microseconds otherwise.
"""

import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.decoding import PIECE_EVENTS, Decoded, Piece
from kgtool_support.tables import Table

COLUMN_SPELLINGS = (
    ("t", "ts", "time", "timestamp", "timestamps", "t_us", "t_s"),
    ("x", "xs"),
    ("y", "ys"),
    ("p", "ps", "pol", "polarity", "polarities", "on"),
)
MAX_NPZ_BYTES = 8 << 30
"""An npz file cannot be read in pieces. HDF5 can."""
NO_COLUMNS = "it has no arrays named t, x, y and p"


def decode_hdf5(path: Path) -> Decoded:
    """Decode the first group or record array, at any depth, that has all four columns."""
    import h5py

    def pieces() -> Iterator[Piece]:
        with h5py.File(path, "r") as file:
            yield from _array_pieces(_hdf5_columns(file))

    with h5py.File(path, "r") as file:
        return Decoded(_stated_size(file.attrs), pieces())


def decode_npz(path: Path) -> Decoded:
    """Decode the first record array that has all four columns, or else four separate arrays. Nothing is unpickled."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_NPZ_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_NPZ_BYTES >> 30} GB; save it as HDF5")
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    columns = _npz_columns(arrays)
    return Decoded(_stated_size(arrays), _array_pieces(columns))


def decode_text(path: Path) -> Decoded:
    """Decode a table. If it has no header, it must have exactly the columns t, x, y and p, in that order."""
    table = Table.find(path, lambda columns: _column_names(columns) is not None) or Table.headless(path)
    if table is not None:
        names = _column_names(table.columns) or table.columns
        header_is_unknown = names == table.columns and table.has_unknown_header
        if len(names) == len(COLUMN_SPELLINGS) and not header_is_unknown:
            return Decoded(None, _text_pieces(table, names))
    raise ValueError("it is not a video, an image, or a table of events with the columns t, x, y and p")


def _hdf5_columns(file: Any) -> list[Any]:
    """Return t, x, y and p as objects that read from the file only when they are sliced."""
    import h5py

    items = [file]
    file.visititems(lambda _, item: items.append(item))
    for item in items:
        if isinstance(item, h5py.Group):
            if names := _column_names(item.keys()):
                return [item[name] for name in names]
        elif names := _column_names(item.dtype.names or ()):
            return [item.fields(name) for name in names]
    raise ValueError(NO_COLUMNS)


def _npz_columns(arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    for array in arrays.values():
        if names := _column_names(array.dtype.names or ()):
            return [array[name].ravel() for name in names]
    if names := _column_names(arrays):
        return [arrays[name].ravel() for name in names]
    raise ValueError(NO_COLUMNS)


def _array_pieces(columns: list[Any]) -> Iterator[Piece]:
    if len({len(column) for column in columns}) > 1:
        raise ValueError("its t, x, y and p differ in length")
    times = columns[0]
    in_seconds = _are_seconds(times[:PIECE_EVENTS])
    for start in range(0, len(times), PIECE_EVENTS):
        t, x, y, polarity = (column[start : start + PIECE_EVENTS] for column in columns)
        yield Piece(t.astype(np.float64) * 1e6 if in_seconds else t, x, y, polarity)


def _text_pieces(table: Table, names: Sequence[str]) -> Iterator[Piece]:
    rows = table.number_rows(*names)
    piece_rows = PIECE_EVENTS // 8  # A row of Python numbers takes far more memory than an event in arrays.
    in_seconds = None
    while batch := list(islice(rows, piece_rows)):
        t, x, y, polarity = np.array(batch).T
        if in_seconds is None:
            in_seconds = _are_seconds(t)
        yield Piece(t * 1e6 if in_seconds else t, x, y, polarity)


def _are_seconds(times: np.ndarray) -> bool:
    return times.dtype.kind == "f" and bool((times % 1).any())


def _column_names(keys: Iterable[str]) -> list[str] | None:
    """Return the keys that stand for t, x, y and p, in any case, or None if one of the four is missing."""
    by_lower_case = {key.lower(): key for key in keys}
    names = []
    for spellings in COLUMN_SPELLINGS:
        present = [by_lower_case[spelling] for spelling in spellings if spelling in by_lower_case]
        if not present:
            return None
        names.append(present[0])
    return names


def _stated_size(fields: Mapping[str, Any]) -> Size | None:
    if "width" in fields and "height" in fields:
        return int(fields["width"]), int(fields["height"])
    return None
