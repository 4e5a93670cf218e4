"""The events of a BORIS observation."""

from typing import NamedTuple

NO_MODIFIER = "None"
"""What BORIS stores when the coder chose no modifier."""
GUESS_PREFIX = "kgtool guess: "
"""Starts the comment of each segment that kgtool wrote, so that an import can tell what a person changed."""


class Event(NamedTuple):
    """An event, with its fields in the order that a project stores them.

    A point behaviour takes one event. A state behaviour takes two: the first starts it, and the next one with the
    same subject, behaviour and modifier stops it.
    """

    time_s: float
    subject: str
    behaviour: str
    modifier: str
    comment: str
