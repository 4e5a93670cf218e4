"""A review's real server, on a thread of the test's own process."""

import threading
from contextlib import contextmanager

import httpx

from study import Ledger
from study.review.review import Review
from study.review.server import ReviewServer


@contextmanager
def served(review=None, *, port=0, reviser=None):
    """Yield a server that is answering. By default it has the coder `first`'s review of the last run."""
    server = ReviewServer(review or Review(Ledger(), coder="first"), port=port)
    thread = threading.Thread(target=server.run, args=[reviser])
    thread.start()
    try:
        httpx.get(server.address, trust_env=False, timeout=60).raise_for_status()
        yield server
    finally:
        server.stop()
        thread.join()


def stored(coder="first", position=0):
    """The checked segments that the ledger has now, as a start, an end and a label each."""
    corrections = Review(Ledger(), coder=coder).sheets[position].history.corrections
    return [(stretch.start_s, stretch.end_s, str(stretch.label)) for stretch in corrections.checked]
