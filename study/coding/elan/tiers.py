"""The names under which a coding is kept in an ELAN file."""

from dataclasses import dataclass

from kg.drawing import NOT_IN_XML

GUESSES_PROPERTY = "kgtool:guesses"
"""The header property that lists kgtool's guesses, so that an import can tell what a person changed.

It holds JSON: a list for each entry, of its start and end in milliseconds, its verb, its noun and any other nouns.
"""
CHECKED_PROPERTY = "kgtool:checked"
"""The same for the entries of an export that a person had checked already."""
NOUN_SEPARATOR = ";"
"""What separates the nouns in one annotation of the tier of other nouns."""


@dataclass(frozen=True)
class Tiers:
    """The names of the tiers that hold verbs, nouns, whole activities, second objects, and fixations with their notes.

    Case is ignored when a file is read. As is usual in ELAN, `verb@P1` is the tier `verb` of one participant.
    """

    verb: str = "verb"
    noun: str = "noun"
    activity: str = "activity"
    other_nouns: str = "other_nouns"
    fixation: str = "fixation"
    fixation_note: str = "fixation_note"


def annotation_text(label: str) -> str:
    """Return a label as it is read back from an annotation: with spaces for what XML cannot hold, and stripped."""
    return NOT_IN_XML.sub(" ", label).replace("\r\n", "\n").replace("\r", "\n").strip()
