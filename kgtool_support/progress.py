"""Long work: its progress bar, and reading ahead of it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

progress = partial(tqdm, leave=False, disable=None, delay=1)
"""A bar on a terminal only, which shows once the work has taken a second, and goes when it is done."""


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make each item on a second thread while the one before is being used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
