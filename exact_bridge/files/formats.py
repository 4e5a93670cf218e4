"""Which files hold events, and what a user can say of one that does not describe itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

CAMERA_SUFFIXES = frozenset({".aedat", ".aedat4", ".raw", ".dat", ".h5", ".hdf5", ".npz"})
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})

Chip = Literal["dvs128", "davis240", "davis346", "davis640", "genx320", "gen3", "gen4", "imx636"]
TimeUnit = Literal["s", "ms", "us", "ns"]


@dataclass(frozen=True)
class EventOptions:
    """What a user says of an event file. Each option overrides the file, and None leaves the matter to it."""

    chip: Chip | None = None
    """The sensor. It gives the size and, in AEDAT 2.0, the layout of an address."""
    columns: str | None = None
    """A name for each column of a table or a matrix, such as `x,y,p,t`. Columns with other names are not read."""
    time_unit: TimeUnit | None = None
    """The unit of the times in a table, an npz file or an HDF5 file."""


def is_event_file(path: Path) -> bool:
    """Say whether the suffix is one that events are read from. The file is not opened."""
    return path.suffix.lower() in CAMERA_SUFFIXES | TEXT_SUFFIXES
