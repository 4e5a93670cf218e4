"""What a search phrase asks for, and how far a label or a motion answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from grounding.vocabulary import Vocabulary
from kg.index.index import Index
from kg.queries.verb_senses import infinitive, verb_matches
from kg.sources import household
from kg.terms import ARTICLES, PartOfSpeech, gerund, readings, singulars, to_term, wordings
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from reasoning.energy.motion import FULL_MATCH
from study.coding.corrections import Label

MAX_PHRASE_CHARS = 200
"""The text encoders read no more than about this much."""
SUBJECTS = frozenset({"is", "man", "participant", "person", "somebody", "someone", "wearer", "woman"})
"""The words that may come before a phrase's verb."""
FILLERS = ARTICLES | {"and", "from", "in", "into", "of", "on", "onto", "some", "something", "to", "with"}
"""The words after a verb that name nothing."""
PARTICLES = frozenset({"away", "back", "down", "in", "off", "on", "out", "over", "up"})
"""The words that end a phrasal verb."""
LONGEST_VERB = 2
"""In words, as in "pick up"."""


def checked_text(text: str) -> str:
    """Return a phrase with single spaces. Raises `KgtoolError` if it has no word, or is too long."""
    text = " ".join(text.split())
    if not readings(text):
        raise KgtoolError('The phrase has no word. Say what to look for, such as "pouring water".')
    if len(text) > MAX_PHRASE_CHARS:
        raise KgtoolError(f"The phrase has {len(text):,} characters. Shorten it to {MAX_PHRASE_CHARS} or fewer.")
    if not text.isprintable():
        raise KgtoolError(f"The phrase {text!r} has a character that is not text. Type it again.")
    return text


@dataclass(frozen=True)
class Phrase:
    """A `verb` in its plain form, and the `rest`. Either may be empty."""

    verb: str
    rest: str


class Wording:
    """Reads phrases by the graph's words and by a run's `vocabulary`."""

    def __init__(self, index: Index, vocabulary: Vocabulary) -> None:
        self._index = index
        self._lookups: dict[PartOfSpeech, dict[str, str]] = {
            "verb": dict(zip(vocabulary.verbs, vocabulary.lookups("verb"), strict=True)),
            "noun": dict(zip(vocabulary.nouns, vocabulary.lookups("noun"), strict=True)),
        }
        self._verbs = {gerund(verb): verb for label in vocabulary.verbs for verb in self._readings("verb", label)}
        self._nouns = {noun for label in vocabulary.nouns for noun in self._readings("noun", label)}

    def parse(self, text: str) -> Phrase:
        """Split a phrase after its verb, if it starts with one. "Pour milk" and "someone pouring milk" are the same."""
        given = " or ".join(wordings(text)).split()
        whole = " ".join(dropwhile(ARTICLES.__contains__, given)) or text
        words = list(dropwhile((ARTICLES | SUBJECTS).__contains__, given))
        if whole not in self._nouns:
            for length in range(min(LONGEST_VERB, len(words)), 0, -1):
                if verb := self._verb(words[:length], words[length:]):
                    return Phrase(verb, " ".join(words[length:]))
        return Phrase("", whole)

    def action_matches(self, phrase: Phrase, actions: Sequence[str]) -> Floats:
        """Return how far each action, in any form, is an instance of the phrase's verb, from 0 to 1."""
        if not phrase.verb or not actions:
            return np.zeros(len(actions))
        return np.minimum(verb_matches(self._index, actions, [phrase.verb])[:, 0] / FULL_MATCH, 1)

    def verb_matches(self, phrase: Phrase, labels: Sequence[Label]) -> Floats:
        """Return how far each label's verb, by any of its names, is the phrase's, from 0 to 1."""
        names = {label.verb: self._readings("verb", label.verb) for label in labels}
        actions = [name for own in names.values() for name in own]
        match_of = dict(zip(actions, self.action_matches(phrase, actions), strict=True))
        return np.array([max((match_of[name] for name in names[label.verb]), default=0.0) for label in labels])

    def noun_matches(self, phrase: Phrase, labels: Sequence[Label]) -> Floats:
        """Return the share of the words after the verb that each label's nouns have. With no such word, it is 0."""
        wanted = [_forms(word) for word in _content_words(phrase.rest)]
        shares = []
        for label in labels:
            names = [name for noun in (label.noun, *label.other_nouns) for name in self._readings("noun", noun)]
            own = {form for name in names for word in name.split() for form in _forms(word)}
            shares.append(sum(not own.isdisjoint(forms) for forms in wanted) / max(len(wanted), 1))
        return np.array(shares)

    def whole_matches(self, phrase: Phrase, labels: Sequence[Label]) -> NDArray[np.bool_]:
        """Return whether each label says all that the phrase says."""
        has_verb = (self.verb_matches(phrase, labels) == 1) | (not phrase.verb)
        has_nouns = (self.noun_matches(phrase, labels) == 1) | (not _content_words(phrase.rest))
        return has_verb & has_nouns & bool(phrase.verb or _content_words(phrase.rest))

    def _verb(self, words: list[str], after: list[str]) -> str:
        """Return the plain form of some words if they are a verb, and otherwise nothing.

        They are if the run has that verb. Otherwise their form, or the graph, must show it: most verbs are also nouns,
        as in "water bottle".
        """
        first, as_given = words[0], " ".join(words)
        for form in (first, *singulars(first)):  # "Pours" is spelt like a plural.
            if verb := self._verbs.get(gerund(" ".join([form, *words[1:]]))):
                return verb
        if first in FILLERS:
            return ""
        verb = infinitive(self._index, as_given)
        if len(words) > 1:
            return verb if words[-1] in PARTICLES and self._is_curated(verb) else ""
        is_a_thing = bool(after) and after[0] not in ARTICLES and self._is_curated(" ".join([first, *after]))
        if is_a_thing:  # As "chopping board" is.
            return ""
        is_gerund = verb != as_given
        has_object = bool(after) and (after[0] in ARTICLES or (first not in self._nouns and self._is_action(first)))
        return verb if is_gerund or has_object else ""

    def _is_curated(self, words: str) -> bool:
        term = self._index.find(to_term(words))
        return term is not None and self._index.is_curated(term)

    def _is_action(self, word: str) -> bool:
        """Return whether the household graph has a word as an action, or it means one of the run's verbs."""
        return word in household.verbs() or bool(verb_matches(self._index, list(self._verbs), [word]).any())

    def _readings(self, part: PartOfSpeech, label: str) -> list[str]:
        return wordings(self._lookups[part].get(label, label))


def _content_words(text: str) -> list[str]:
    return [word for word in text.split() if word not in FILLERS]


def _forms(word: str) -> set[str]:
    return {word, *singulars(word)}
