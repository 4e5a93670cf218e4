"""Decoders for events saved as arrays, in HDF5 or npz.

The events are four arrays named t, x, y and p, or a record array with those fields, or a matrix named `events`.
"""

import zipfile
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from exact_bridge.events import Size
from exact_bridge.files.columns import column_pieces, matrix_pieces, named_columns, named_unit
from exact_bridge.files.decoding import PIECE_EVENTS, Decoded, Piece, size_in_text
from exact_bridge.files.formats import EventOptions, TimeUnit
from exact_bridge.files.time_units import UNITS_BY_SPELLING

MAX_NPZ_BYTES = 8 << 30
"""An npz file cannot be read in pieces. HDF5 can."""
MATRIX_NAMES = ("events", "event_data", "arr_0")
"""The last is numpy's name for an array that was saved without one."""
ECF_FILTER = 0x8ECF
"""The HDF5 filter of Prophesee's Event Compression Format, which hdf5plugin does not have."""


class _EventArrays(NamedTuple):
    """Where a file's events are."""

    arrays: list[Any]
    """t, x, y and p, or one array that holds all four. Each is a numpy array or an HDF5 data set."""
    names: list[str] | None
    """The names of t, x, y and p, as arrays or as fields. A matrix has none."""


def decode_hdf5(path: Path, options: EventOptions) -> Decoded:
    """Decode the first group, at any depth and in order of name, that holds events."""
    import h5py

    def pieces() -> Iterator[Piece]:
        with h5py.File(path, "r") as file:
            yield from _pieces(_hdf5_events(file), options, start_us)

    with h5py.File(path, "r") as file:
        events = _hdf5_events(file)
        for dataset in events.arrays:
            _load_filters(dataset)
        group = events.arrays[0].parent
        fields = {**file.attrs, **_scalars(file), **group.attrs, **_scalars(group)}
    start_us = _stated_start_us(fields)
    return Decoded(_stated_size(fields), pieces(), start_us)


def decode_npz(path: Path, options: EventOptions) -> Decoded:
    """Decode an npz file. Nothing is unpickled."""
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_NPZ_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_NPZ_BYTES >> 30} GB; save it as HDF5")
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    start_us = _stated_start_us(arrays)
    return Decoded(_stated_size(arrays), _pieces(_first_events([arrays]), options, start_us), start_us)


def _hdf5_events(file: Any) -> _EventArrays:
    import h5py

    items = [file]
    file.visititems(lambda _, item: items.append(item))
    return _first_events([_datasets(item) for item in items if isinstance(item, h5py.Group)])


def _datasets(group: Any) -> dict[str, Any]:
    import h5py

    return {name: item for name, item in group.items() if isinstance(item, h5py.Dataset)}


def _scalars(group: Any) -> dict[str, Any]:
    return {name: dataset[()] for name, dataset in _datasets(group).items() if dataset.size == 1}


def _first_events(groups: list[dict[str, Any]]) -> _EventArrays:
    """Return the first arrays whose names or fields are t, x, y and p or, failing those, the first matrix of events."""
    for group in groups:
        if names := named_columns(group):
            return _EventArrays([group[name] for name in names], names)
        for array in group.values():
            if names := named_columns(array.dtype.names or ()):
                return _EventArrays([array], names)
    for group in groups:
        for name in MATRIX_NAMES:
            if name in group and group[name].ndim == 2:
                return _EventArrays([group[name]], names=None)
    raise ValueError("it has no arrays named t, x, y and p, and no matrix named events")


def _pieces(events: _EventArrays, options: EventOptions, start_us: int | None) -> Iterator[Piece]:
    arrays, names = events
    if names is None:
        return matrix_pieces(_slices(arrays[0]), options)
    if len({array.size for array in arrays}) > 1:
        raise ValueError("its t, x, y and p differ in length")
    unit = options.time_unit or named_unit(names[0]) or _unit_attribute(arrays[0])
    if unit is None and start_us is not None and arrays[0].dtype.kind in "iu":
        unit = "us"  # Whole times are in the unit of the `t_offset` that they are added to.
    if len(arrays) == 1:
        batches = ([records[name] for name in names] for records in _flat_slices(arrays[0]))
        return column_pieces(batches, unit)
    return column_pieces(zip(*map(_flat_slices, arrays), strict=True), unit)


def _slices(array: Any) -> Iterator[np.ndarray]:
    return (array[start : start + PIECE_EVENTS] for start in range(0, len(array), PIECE_EVENTS))


def _flat_slices(array: Any) -> Iterator[np.ndarray]:
    """MATLAB, for one, saves a vector as a matrix with one row or one column."""
    return _slices(array if array.ndim == 1 else np.ravel(array))


def _unit_attribute(times: Any) -> TimeUnit | None:
    attributes = getattr(times, "attrs", {})
    return UNITS_BY_SPELLING.get(_text(attributes.get("unit", attributes.get("units", ""))).casefold())


def _load_filters(dataset: Any) -> None:
    """Make sure that HDF5 can decompress a data set. Raises `ValueError` if no installed plugin can."""
    if _missing_filters(dataset) - {ECF_FILTER}:
        import_module("hdf5plugin")  # Importing it registers Blosc, Zstandard, LZ4 and others.
    missing = _missing_filters(dataset)
    if ECF_FILTER in missing:
        raise ValueError(
            "it is compressed with Prophesee's ECF codec. Give the .raw file that it was made from, or set "
            "HDF5_PLUGIN_PATH to the folder of the plugin that comes with Metavision SDK"
        )
    if missing:
        raise ValueError(
            f"it is compressed with HDF5 filter {min(missing)}. Set HDF5_PLUGIN_PATH to its plugin's folder"
        )


def _missing_filters(dataset: Any) -> set[int]:
    import h5py

    properties = dataset.id.get_create_plist()
    filters = (properties.get_filter(index)[0] for index in range(properties.get_nfilters()))
    return {code for code in filters if not h5py.h5z.filter_avail(code)}


def _stated_size(fields: Mapping[str, Any]) -> Size | None:
    if "width" in fields and "height" in fields:
        return _whole_number(fields["width"]), _whole_number(fields["height"])
    return size_in_text(f"geometry {_text(fields.get('geometry', ''))}")


def _stated_start_us(fields: Mapping[str, Any]) -> int | None:
    """`t_offset` is DSEC's name for the microseconds on the camera's clock at which `t` is zero."""
    return _whole_number(fields["t_offset"]) if "t_offset" in fields else None


def _whole_number(value: Any) -> int:
    return int(np.asarray(value).item())


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
