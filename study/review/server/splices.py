"""A coding as a change to the one that a tab has, so that a reply is as small as the edit, however long the video."""

from collections.abc import Iterable
from itertools import takewhile

from study.coding.corrections import CodedSegment
from study.review.page_data import Json, coding_data
from study.review.server.messages import Known
from study.review.worksheet import Worksheet

MOST_REMEMBERED = 8
"""A tab that has an older coding than these is sent the new one whole."""


class Splices:
    """Remembers the codings that were last sent. Use it only while holding the review's lock."""

    def __init__(self) -> None:
        self._sent: dict[tuple[int, int, int], list[CodedSegment]] = {}

    def since(self, known: Known, sheet: Worksheet) -> Json:
        """Return a sheet's coding, less the `same_first` and `same_last` segments, which the tab has already."""
        old = self._sent.get((known.position, known.version, known.revision), [])
        new = self._segments(sheet)
        same_first = _count_same(zip(old, new, strict=False))
        same_last = _count_same(zip(reversed(old[same_first:]), reversed(new[same_first:]), strict=False))
        undoing, redoing = sheet.history.undoing(), sheet.history.redoing()
        return coding_data(new[same_first : len(new) - same_last], sheet.history.corrections) | {
            "same_first": same_first,
            "same_last": same_last,
            "version": sheet.history.version,
            "segments_version": sheet.history.segments_version,
            "revision": sheet.revision,
            "undo": undoing.name if undoing else None,
            "redo": redoing.name if redoing else None,
        }

    def _segments(self, sheet: Worksheet) -> list[CodedSegment]:
        key = (sheet.position, sheet.history.version, sheet.revision)
        if key not in self._sent:
            self._sent[key] = sheet.segments()
            if len(self._sent) > MOST_REMEMBERED:
                del self._sent[next(iter(self._sent))]
        return self._sent[key]


def _count_same(pairs: Iterable[tuple[CodedSegment, CodedSegment]]) -> int:
    """Return how many pairs are equal before the first that is not."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
