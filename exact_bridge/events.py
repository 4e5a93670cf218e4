"""Events as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Size = tuple[int, int]
"""Width and height."""
Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""A decoder's unchecked times in microseconds, x, y and polarity."""


@dataclass(frozen=True, eq=False)
class Events:
    """In time order, from the recording's start; the origin is the top left."""

    t_us: NDArray[np.int64]
    x: NDArray[np.uint16]
    y: NDArray[np.uint16]
    on: NDArray[np.bool_]
    size: Size

    def __len__(self) -> int:
        return len(self.t_us)

    def __repr__(self) -> str:
        return f"Events({len(self):,} on {self.size[0]}x{self.size[1]})"

    def __getitem__(self, part: slice) -> "Events":
        return Events(self.t_us[part], self.x[part], self.y[part], self.on[part], self.size)

    def between(self, start_s: float, end_s: float) -> "Events":
        return self[slice(*np.searchsorted(self.t_us, (round(start_s * 1e6), round(end_s * 1e6))))]

    @staticmethod
    def joined(parts: Sequence["Events"], size: Size) -> "Events":
        kinds = {"t_us": np.int64, "x": np.uint16, "y": np.uint16, "on": np.bool_}
        t_us, x, y, on = (
            np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)])
            for name, kind in kinds.items()
        )
        return Events(t_us, x, y, on, size)
