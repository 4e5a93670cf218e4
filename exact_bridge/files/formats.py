"""Which files hold events."""

from pathlib import Path

CAMERA_SUFFIXES = frozenset({".aedat", ".aedat4", ".raw", ".dat", ".h5", ".hdf5", ".npz"})
TEXT_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})


def is_event_file(path: Path) -> bool:
    """Say whether the suffix is one that events are read from. The file is not opened."""
    return path.suffix.lower() in CAMERA_SUFFIXES | TEXT_SUFFIXES
