"""The web server behind the review page. It listens on loopback, and is a thin layer over a `Review`."""

from study.review.server.serving import ReviewServer

__all__ = ["ReviewServer"]
