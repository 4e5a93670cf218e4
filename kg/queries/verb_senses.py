"""Which verbs mean the same as some named actions, and which verbs need no hands."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kg.index.index import Index
from kg.queries.inheritance import reach_labels
from kg.sources.household import BODY_MOVEMENT
from kg.terms import gerund, infinitives, readings, to_phrase, to_term
from kgtool_support.arrays import Floats

MIN_STRENGTH = 0.44
"""Takes in one curated step along `MannerOf`, either way, and leaves out two, which lead to a verb's siblings."""
MIN_COSINE = 0.6
"""In Numberbatch, verbs nearer than this are mostly synonyms."""


def verb_matches(index: Index, actions: Sequence[str], verbs: Sequence[str]) -> Floats:
    """How far each action (rows) is an instance of each verb (columns), from 0 to 1.

    An action is a verb phrase in any form, such as "picking up". It matches a verb that has its words, or that the
    graph joins to it as a synonym or a manner. A word that neither the household graph nor the user speaks of may
    instead take the nearest action in Numberbatch. An empty action matches nothing.
    """
    distinct, row_of = np.unique(actions, return_inverse=True)
    wordings = [_wordings(index, action) for action in distinct]
    strengths = np.zeros((len(distinct), len(verbs)), np.float32)
    for verb, reached in enumerate(_reached_gerunds(index, verbs)):
        strengths[:, verb] = [max((reached.get(wording, 0) for wording in own), default=0) for own in wordings]

    unmatched = [
        verb for verb, label in enumerate(verbs) if not strengths[:, verb].any() and _is_new_word(index, label)
    ]
    action_vectors = index.label_vectors(infinitive(index, action) for action in distinct)
    cosines = action_vectors @ index.label_vectors(verbs[verb] for verb in unmatched).T
    # Opposites are near each other too, so only the nearest action counts.
    is_nearest = cosines == cosines.max(axis=0, initial=MIN_COSINE)
    strengths[:, unmatched] = cosines * is_nearest
    return strengths[row_of]


def needs_no_hands(index: Index, verbs: Sequence[str]) -> NDArray[np.bool_]:
    """Which verbs the graph calls a manner of moving the body, such as "walk" or "sit down"."""
    return np.array([gerund(to_phrase(BODY_MOVEMENT)) in reached for reached in _reached_gerunds(index, verbs)])


def _reached_gerunds(index: Index, verbs: Sequence[str]) -> list[dict[str, float]]:
    """For each verb, the strength of every phrase that it stands for. Gerunds can be compared whatever the form was."""
    phrases = [{gerund(reading): 1.0 for reading in readings(verb)} for verb in verbs]
    reached = reach_labels(index, verbs, "verb")
    for row in np.flatnonzero(reached.strength >= MIN_STRENGTH):
        own = phrases[reached.label[row]]
        phrase = gerund(to_phrase(index[reached.term[row]]))
        own[phrase] = max(own.get(phrase, 0), float(reached.strength[row]))
    return phrases


def _is_new_word(index: Index, verb: str) -> bool:
    """Phrases are left out, since their vectors are mostly their first word's: "turn on" is next to "turn over"."""
    return "_" not in to_term(verb) and not any(map(index.is_curated, index.resolve(verb, "verb")))


def _wordings(index: Index, action: str) -> list[str]:
    """An action as a gerund. If no curated edge says what the phrase means, its first word stands for it too."""
    if not action:
        return []
    term = index.find(to_term(infinitive(index, action)))
    is_settled = term is not None and index.is_curated(term)
    return [gerund(action)] if is_settled else [gerund(action), gerund(action.split()[0])]


def infinitive(index: Index, action: str) -> str:
    """An action with its verb in the form that the graph knows best, or unchanged if the graph knows none."""
    verb, _, rest = action.partition(" ")
    terms = [term for term in map(index.find, infinitives(verb)) if term is not None]
    best = max(terms, key=lambda term: (index.is_curated(term), index.degree(term)), default=None)
    return action if best is None else f"{index[best]} {rest}".strip()
