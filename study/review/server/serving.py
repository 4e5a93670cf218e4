"""Listen on loopback, and serve a review until told to stop."""

import gc
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

import uvicorn

from kgtool_support.errors import KgtoolError
from study.review.playback import Playback
from study.review.review import Review
from study.review.server.api import Api
from study.review.server.routes import application
from study.review.server.searching import Searching

if TYPE_CHECKING:
    from study.review.reviser import Reviser

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8417
"""It is tried first, so that a tab which was left open finds a server that is started again."""
TOKEN_BYTES = 24
SHUTDOWN_S = 1
"""A browser holds a video's connection open for as long as it likes, so stopping waits no longer than this."""
SWITCH_INTERVAL_S = 0.0005
"""An edit waits this long for a learning thread each time that it needs the interpreter. Python's own is 0.005."""


class ReviewServer:
    """A server for one review. It listens from the moment that it is made, and answers once `run` is called.

    With no `port` it takes `USUAL_PORT`, or any free one if that is busy; 0 is any free one. Raises `KgtoolError` if
    the port that is given cannot be used. `device` and `graph` serve the page's search.
    """

    def __init__(
        self, review: Review, *, port: int | None = None, device: str = "auto", graph: str | None = None
    ) -> None:
        self._review = review
        self._searching = Searching(review, device=device, graph=graph)
        self._socket = _listening(port)
        self._token = secrets.token_urlsafe(TOKEN_BYTES)
        self._server: uvicorn.Server | None = None
        self.port: int = self._socket.getsockname()[1]

    @property
    def address(self) -> str:
        """The page's address. It holds the token, so whoever has it can correct the study."""
        return f"http://{LOOPBACK}:{self.port}/?token={self._token}"

    def run(self, reviser: "Reviser | None" = None) -> None:
        """Serve until Ctrl-C or `stop`, and then store the revised guesses. The page shows the `reviser`'s status."""
        with self._socket, closing(Playback(self._review.ledger.home)) as playback:
            config = uvicorn.Config(
                application(Api(self._review, playback, reviser), self._searching, token=self._token, port=self.port),
                log_config=None,
                access_log=False,  # It would hold the token.
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=SHUTDOWN_S,
            )
            self._server = uvicorn.Server(config)
            try:
                with suppress(KeyboardInterrupt), _quick_to_answer():
                    self._server.run([self._socket])
            finally:
                self._review.store_guesses()

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        if self._server:
            self._server.should_exit = True
            self._review.announce()


@contextmanager
def _quick_to_answer() -> Iterator[None]:
    """Keep busy threads and the garbage collector, which would walk all that is imported, from delaying replies."""
    usual_interval_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual_interval_s)


def _listening(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        cause = os.strerror(error.errno) if error.errno else error
        raise KgtoolError(f"Port {port} cannot be used ({cause}). Pass another --port, or leave it out.") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
