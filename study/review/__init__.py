"""A run as one HTML page, for looking at it and correcting it."""

from study.review.page import write_report

__all__ = ["write_report"]
