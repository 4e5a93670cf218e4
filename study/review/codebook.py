"""The labels that a coder may give. A word outside them is most often a slip of the finger, so adding one is a step."""

from collections.abc import Iterable
from dataclasses import replace

from rapidfuzz import process

from grounding.vocabulary import Vocabulary
from kg.terms import PartOfSpeech, label_key
from kgtool_support.errors import KgtoolError
from study.coding.corrections import Label


class UnknownLabelError(KgtoolError):
    """A word is not in the codebook, and was not declared to be new."""


def extended(vocabulary: Vocabulary, labels: Iterable[Label]) -> Vocabulary:
    """Return a vocabulary with the words of some labels that it lacks. It is the same object if it lacks none.

    A verb with no noun adds the empty noun. Raises `KgtoolError` if a word is too long, or there would be too many.
    """
    distinct = [label for label in dict.fromkeys(labels) if label.verb or label.noun]
    verbs = _with_words(vocabulary.verbs, (label.verb for label in distinct if label.verb))
    nouns = _with_words(vocabulary.nouns, (noun for label in distinct for noun in (label.noun, *label.other_nouns)))
    if (verbs, nouns) == (vocabulary.verbs, vocabulary.nouns):
        return vocabulary
    return replace(vocabulary, verbs=verbs, nouns=nouns)


def as_spelled_in(vocabulary: Vocabulary, label: Label, *, allow_new: bool) -> Label:
    """Return a label with its words spelled as a vocabulary spells them, and with no second object twice.

    Raises `UnknownLabelError`, with the nearest word, for a word that is not there, unless `allow_new` is set.
    """

    def spelled(word: str, part: PartOfSpeech) -> str:
        word, known = " ".join(word.split()), vocabulary.labels(part)
        if not word or word in known:
            return word
        match = next((other for other in known if label_key(other) == label_key(word)), None)
        if match is None and not allow_new:
            nearest = process.extractOne(word, known)
            hint = f" The nearest is {nearest[0]!r}." if nearest else ""
            raise UnknownLabelError(f"The {part} {word!r} is not in the codebook.{hint}")
        return match or word

    other_nouns = dict.fromkeys(spelled(noun, "noun") for noun in label.other_nouns if noun.strip())
    return Label(spelled(label.verb, "verb"), spelled(label.noun, "noun"), tuple(other_nouns))


def _with_words(known: tuple[str, ...], words: Iterable[str]) -> tuple[str, ...]:
    unknown = [word for word in dict.fromkeys(words) if word not in known]
    if not unknown:
        return known
    keys = {label_key(word) for word in known}
    return (*known, *{label_key(word): word for word in unknown if label_key(word) not in keys}.values())
