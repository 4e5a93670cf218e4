"""Search from the page. It has its own model and its own lock, so that no edit waits for it."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from kgtool_support.errors import KgtoolError
from study.review.page_data import Json
from study.review.pictures.thumbnails import thumbnails
from study.review.review import Review

if TYPE_CHECKING:
    from study.models import Models
    from study.search import Match, Searcher

MOST_MATCHES = 12


class Searching:
    """Searches a review's run. The first search loads a model, on `device`, and the knowledge in `graph`."""

    def __init__(self, review: Review, *, device: str, graph: str | None) -> None:
        self._review = review
        self._device = device
        self._graph = graph
        self._searcher: Searcher | None = None
        self._coder: str | None = None
        self._models: Models | None = None
        self._lock = threading.Lock()

    def matches(self, text: str) -> Json:
        """Return the best `matches` of a phrase, and `notices` of what was not searched. A blind coder is refused."""
        if self._review.blind:
            raise KgtoolError("A blind coder cannot search, since that would show what kgtool sees.")
        with self._lock:
            coder = self._review.coder if self._review.has_corrected() else None
            if self._searcher is None or coder != self._coder:
                self._searcher, self._coder = self._new_searcher(coder), coder
            matches, notices = self._searcher.search(text, limit=MOST_MATCHES), self._searcher.notices
        return {"matches": [self._match_data(match) for match in matches], "notices": notices}

    def _new_searcher(self, coder: str | None) -> "Searcher":
        from study.models import Models
        from study.search import Searcher

        review = self._review
        self._models = self._models or Models(device=self._device, home=review.ledger.home)
        return Searcher(
            review.ledger, review.run.id, models=self._models, coder=coder, graph=self._graph, study=review.study
        )

    def _match_data(self, match: "Match") -> Json:
        footage, thumbnail = self._review.sheets[match.position].footage, None
        with suppress(KgtoolError, OSError):
            thumbnail = thumbnails(footage, [match])[0] if footage else None
        return {
            "position": match.position,
            "name": match.file,
            "start_s": match.start_s,
            "end_s": match.end_s,
            "jpeg_base64": thumbnail.jpeg_base64 if thumbnail else None,
        }
