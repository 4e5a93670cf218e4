"""Decoders for events saved as arrays or text: HDF5, npz, and tables of `t x y p`."""

import zipfile
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from exact_bridge.events import Columns, Size
from exact_bridge.files.camera_files import PIECE_EVENTS, Decoded
from kgtool_support.tables import Table

NAMES = {
    "t": ("t", "ts", "time", "timestamp", "timestamps", "t_us", "t_s"),
    "x": ("x", "xs"),
    "y": ("y", "ys"),
    "p": ("p", "ps", "pol", "polarity", "polarities", "on"),
}
MAX_NPZ_BYTES = 8 << 30
"""An npz file cannot be read in pieces. HDF5 can."""


def hdf5(path: Path) -> Decoded:
    import h5py

    def pieces() -> Iterator[Columns]:
        with h5py.File(path, "r") as file:
            groups = [file]
            file.visititems(lambda _, item: groups.append(item))
            holders = (group.keys() if isinstance(group, h5py.Group) else group.dtype.names or () for group in groups)
            holder, names = next(
                ((group, names) for group, keys in zip(groups, holders, strict=True) if (names := _columns(keys))),
                (None, None),
            )
            if holder is None or names is None:
                raise ValueError("it has no arrays named t, x, y and p")
            yield from _in_pieces(
                [holder[name] if isinstance(holder, h5py.Group) else holder.fields(name) for name in names]
            )

    with h5py.File(path, "r") as file:
        return _size(file.attrs), pieces()


def npz(path: Path) -> Decoded:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_NPZ_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_NPZ_BYTES >> 30} GB; save it as HDF5")
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    records = next((array for array in arrays.values() if _columns(array.dtype.names or ())), None)
    names = _columns(arrays if records is None else records.dtype.names)
    if names is None:
        raise ValueError("it has no arrays named t, x, y and p")
    return _size(arrays), _in_pieces([(arrays if records is None else records)[name].ravel() for name in names])


def text(path: Path) -> Decoded:
    """With no header the columns are t, x, y and p. Times with decimals are seconds, and whole ones microseconds."""
    table = Table.find(path, lambda columns: _columns(columns) is not None) or Table.headless(path)
    names = (_columns(table.columns) or table.columns) if table else ()
    if table is None or len(names) != 4 or (names == table.columns and table.has_unknown_header):
        raise ValueError("it is not a video, an image, or a table of events with the columns t, x, y and p")

    def pieces() -> Iterator[Columns]:
        rows, in_seconds = table.number_rows(*names), None
        while len(piece := np.array(list(islice(rows, PIECE_EVENTS // 8))).T):
            in_seconds = _are_seconds(piece[0]) if in_seconds is None else in_seconds
            yield piece[0] * 1e6 if in_seconds else piece[0], piece[1], piece[2], piece[3]

    return None, pieces()


def _in_pieces(columns: list[Any]) -> Iterator[Columns]:
    if len({len(column) for column in columns}) > 1:
        raise ValueError("its t, x, y and p differ in length")
    scale = 1e6 if _are_seconds(columns[0][:PIECE_EVENTS]) else 1
    for start in range(0, len(columns[0]), PIECE_EVENTS):
        t, x, y, p = (column[start : start + PIECE_EVENTS] for column in columns)
        yield t.astype(np.float64) * scale if scale > 1 else t, x, y, p


def _are_seconds(times: np.ndarray) -> bool:
    return times.dtype.kind == "f" and bool((times % 1).any())


def _columns(keys: Any) -> list[str] | None:
    spelled = {key.lower(): key for key in keys}
    found = [next((spelled[name] for name in names if name in spelled), "") for names in NAMES.values()]
    return found if all(found) else None


def _size(fields: Mapping[str, Any]) -> Size | None:
    return (int(fields["width"]), int(fields["height"])) if "width" in fields and "height" in fields else None
