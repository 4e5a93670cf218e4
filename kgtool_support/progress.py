"""Aids for long loops: showing their progress, and reading the next item in the background."""

import io
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

from kgtool_support.errors import notices

Item = TypeVar("Item")

BAR_DELAY_S = 1  # Shorter work shows no bar.
LINE_INTERVAL_S = 10  # Often enough to show that a job is alive, and seldom enough for its log to be read.


def progress(
    iterable: Iterable[Any] | None = None,
    *,
    desc: str,
    total: float | None = None,
    initial: float = 0,
    unit: str = "it",
    unit_scale: bool = False,
) -> tqdm:
    """Return a tqdm counter to iterate over or to `update`. The options are tqdm's. Short work shows nothing.

    If standard error is a terminal, it is a bar that is erased at the end. Otherwise it is a notice now and then.
    """
    options: dict[str, Any] = {"desc": desc, "total": total, "initial": initial, "unit": unit, "unit_scale": unit_scale}
    if sys.stderr is not None and sys.stderr.isatty():
        return tqdm(iterable, leave=False, delay=BAR_DELAY_S, **options)
    return _LoggedProgress(
        iterable, file=io.StringIO(), delay=LINE_INTERVAL_S, mininterval=LINE_INTERVAL_S, miniters=0, **options
    )


class _LoggedProgress(tqdm):
    """A counter that logs a plain line wherever tqdm would draw its bar again."""

    def refresh(self, nolock: bool = False, lock_args: object = None) -> None:
        line = self.format_meter(**self.format_dict | {"ncols": 0})  # A width of 0 gives the figures with no bar.
        notices.info("%s", line if line.isprintable() else repr(line)[1:-1])


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield `items`, making each on a second thread while the one before is being used.

    An item that is None ends the iteration. An error in `items` is raised here, when its turn comes.
    """
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
