"""Evidence and landscapes that several of the reasoning tests use."""

from dataclasses import replace

import numpy as np

from reasoning import Factor, Landscape
from reasoning.energy.bonds import Distinct
from tests.scripted import WORDS, seen


def in_rows(lines, vocabulary=WORDS, **changes):
    return [replace(seen(lines, vocabulary), span=np.arange(len(lines)), **changes)]


def names(timeline):
    return [f"{segment.verb} {segment.noun}" for segment in timeline]


def random_landscape(sizes, moments, *, alike=False, seed=0):
    """Random energies of every kind of factor."""
    rng, (verbs, nouns, *second) = np.random.default_rng(seed), sizes

    def table(*shape):
        return rng.normal(size=(1 if alike else moments, *shape)).astype(np.float32)

    factors = [
        Factor(("action",), table(verbs)),
        Factor(("object",), 2 * table(nouns)),
        Factor(("action", "object"), table(verbs, nouns)[:1]),
        Factor(("action", "object"), table(4), rng.integers(4, size=(verbs, nouns))),
    ]
    if second:
        factors += [
            Factor(("second_object",), table(*second)),
            Factor(("second_object", "action"), table(*second, verbs)[:1]),
        ]
        factors.append(Distinct(nouns).factor(None))
    return Landscape(moments, sizes, factors)
