"""Which columns of a table or an array hold t, x, y and p: by their names or, if they have none, by their values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations

import numpy as np

from exact_bridge.files.decoding import MAX_SIDE_PX, AmbiguousFileError, Piece
from exact_bridge.files.formats import EventOptions, TimeUnit
from exact_bridge.files.time_units import UNITS_BY_SPELLING, in_microseconds, unit_of_times
from kgtool_support.tables import column_key

TIME_KEY = re.compile(rf"(?:ts?|times?|time_?stamps?)(?:_(?:in_)?(?P<unit>{'|'.join(UNITS_BY_SPELLING)}))?")
COLUMN_KEYS = (
    TIME_KEY,
    re.compile(r"xs?(_px|_pixels?|_\d+)?"),  # The number is the sensor's side, in faery's `x@346`.
    re.compile(r"ys?(_px|_pixels?|_\d+)?"),
    re.compile(r"ps?|pols?|polarity|polarities|on"),
)
ORDERS = tuple(order for order in map("".join, permutations("txyp")) if order.index("x") < order.index("y"))
"""Values cannot tell x from y, so x is taken to come first."""
USUAL_ORDERS = ("txyp", "xypt", "xytp")
"""Those of v2e and the Event-Camera Dataset, of Prophesee's converters, and of MVSEC."""
MAX_SETBACK_SHARE = 0.1
"""Events may overtake each other a little: a column still rises if it never falls by this share of its range."""


def named_columns(headings: Iterable[str]) -> list[str] | None:
    """Return the first headings that stand for t, x, y and p, in that order, or None if one of the four is missing.

    >>> named_columns(["X", "Y", "polarity", "Time [ms]", "label"])
    ['Time [ms]', 'X', 'Y', 'polarity']
    """
    keys = {heading: column_key(heading) for heading in headings}
    names = []
    for pattern in COLUMN_KEYS:
        name = next((heading for heading, key in keys.items() if pattern.fullmatch(key)), None)
        if name is None:
            return None
        names.append(name)
    return names


def named_unit(time_heading: str) -> TimeUnit | None:
    """Return the unit in a heading such as `t_us` or `Time (s)`, or None if it has none."""
    match = TIME_KEY.fullmatch(column_key(time_heading))
    return UNITS_BY_SPELLING.get(match["unit"]) if match else None


def column_pieces(batches: Iterable[Sequence[np.ndarray]], unit: TimeUnit | None) -> Iterator[Piece]:
    """Yield a piece for each batch of the columns t, x, y and p. With no `unit`, the first batch's times decide it."""
    for t, x, y, polarity in batches:
        if not all(column.ndim == 1 and column.dtype.kind in "biuf" for column in (t, x, y, polarity)):
            raise ValueError("its t, x, y and p are not each one number an event")
        unit = unit or unit_of_times(t)
        yield Piece(in_microseconds(t, unit), x, y, polarity)


def matrix_pieces(matrices: Iterator[np.ndarray], options: EventOptions) -> Iterator[Piece]:
    """Yield a piece for each matrix, which has a row for each event and no headings."""
    first = next(matrices, None)
    if first is None:
        return
    headings = [name.strip() for name in options.columns.split(",")] if options.columns else list(_order_of(first))
    names = named_columns(headings)
    if names is None or len(headings) != first.shape[1]:
        raise ValueError(f"--columns must name all {first.shape[1]} of its columns, with t, x, y and p among them")
    indices = [headings.index(name) for name in names]
    batches = ([matrix[:, index] for index in indices] for matrix in chain([first], matrices))
    yield from column_pieces(batches, options.time_unit or named_unit(names[0]))


def unclear_columns(cause: str) -> AmbiguousFileError:
    """Return, for the caller to raise, an error that asks for the columns' names."""
    return AmbiguousFileError(cause, option="--columns", values="a name for each column, as in x,y,p,t")


def _order_of(matrix: np.ndarray) -> str:
    """Return the one order, such as "xypt", that the values fit best. Raises `AmbiguousFileError` if there is none."""
    if matrix.shape[1] != len(COLUMN_KEYS):
        raise unclear_columns(f"it has {matrix.shape[1]} columns and no header that names t, x, y and p")
    columns = matrix[np.isfinite(matrix).all(axis=1)].astype(np.float64).T
    fitting = [order for order in ORDERS if _fits(dict(zip(order, columns, strict=True)))]
    if not fitting:
        raise unclear_columns("it has no header, and its values are not a time, a pixel and a polarity in any order")
    fitting = [order for order in fitting if _rises(columns[order.index("t")])] or fitting
    fitting = [order for order in fitting if not _is_polarity(columns[order.index("t")])] or fitting
    fitting = [order for order in fitting if order in USUAL_ORDERS] or fitting
    if len(fitting) > 1:
        readings = " or ".join(",".join(order) for order in fitting)
        raise unclear_columns(f"it has no header, and its columns may be {readings}")
    return fitting[0]


def _fits(columns: dict[str, np.ndarray]) -> bool:
    return _is_polarity(columns["p"]) and _is_coordinate(columns["x"]) and _is_coordinate(columns["y"])


def _is_polarity(values: np.ndarray) -> bool:
    return bool(np.isin(values, (-1, 0, 1)).all())


def _is_coordinate(values: np.ndarray) -> bool:
    return bool(((values >= 0) & (values < MAX_SIDE_PX) & (values == np.floor(values))).all())


def _rises(values: np.ndarray) -> bool:
    if not len(values):
        return False
    setback = (np.maximum.accumulate(values) - values).max()
    return bool(setback < MAX_SETBACK_SHARE * np.ptp(values))
