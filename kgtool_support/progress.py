"""Aids for long loops: a progress bar, and reading the next item in the background."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

progress = partial(tqdm, leave=False, disable=None, delay=1)
"""A tqdm bar that appears only on a terminal, after a second of work, and is erased when the work is done."""


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield `items`, making each on a second thread while the one before is being used.

    An item that is None ends the iteration. An error in `items` is raised here, when its turn comes.
    """
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
