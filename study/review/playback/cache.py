"""The folder of finished copies, which is kept to a size by deleting those that were used longest ago."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from kgtool_support.files import is_writable, temporary_folder
from kgtool_support.seals import discard, is_intact, last_used_ns

COPIES = Path("cache", "playback")
COPY_SUFFIXES = frozenset({".mp4", ".png"})
MAX_BYTES = 10 * 10**9
"""Several hours of 720p, which is more than a person codes in a week."""


class CopyCache:
    """The copies in a home. If it is read-only, they are still used, and new ones go to a temporary folder."""

    def __init__(self, home: Path, max_bytes: int = MAX_BYTES) -> None:
        self._home_folder = home / COPIES
        self._max_bytes = max_bytes
        self.folder = self._home_folder if is_writable(self._home_folder) else temporary_folder() / COPIES

    def find(self, name: str) -> Path | None:
        """Return the copy of that name, unless it is missing or damaged."""
        files = (folder / name for folder in (self.folder, self._home_folder))
        return next(filter(is_intact, files), None)

    def trim(self, in_use: Collection[Path]) -> None:
        """Delete copies until the rest fit. Those `in_use` are kept, even if they alone are too large."""
        sizes = {}
        for file in self.folder.iterdir():
            if file.suffix in COPY_SUFFIXES:
                with suppress(FileNotFoundError):  # Another process is trimming too.
                    sizes[file] = file.stat().st_size
        excess = sum(sizes.values()) - self._max_bytes
        for file in sorted(sizes.keys() - set(in_use), key=last_used_ns):
            if excess <= 0:
                break
            with suppress(OSError):  # Windows does not delete a file that is being played.
                discard(file)
                excess -= sizes[file]
