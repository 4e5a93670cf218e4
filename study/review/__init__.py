"""A run in the browser: served, to be corrected, or written as one page, to be sent to someone."""

from study.review.report import write_report

__all__ = ["write_report"]
