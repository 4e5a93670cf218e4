"""The names under which a coding is kept in an ELAN file."""

from dataclasses import dataclass

GUESSES_PROPERTY = "kgtool:guesses"
"""The header property that lists what kgtool wrote, so that an import can tell what a person changed."""


@dataclass(frozen=True)
class Tiers:
    """The names of the tiers that hold verbs, nouns and whole activities. Case is ignored when a file is read."""

    verb: str = "verb"
    noun: str = "noun"
    activity: str = "activity"
