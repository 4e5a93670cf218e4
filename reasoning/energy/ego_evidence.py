"""ALGO's eq. 1: an object is likelier when the concepts of its ego graph are seen too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grounding.evidence import Evidence
from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.relations import EGO
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Generator
from reasoning.energy.bonds import BondType, scaled_by_reliability, surprise
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import Factor
from reasoning.settings import ReasoningSettings

EVIDENCE_STEPS = {"ego": [f"{relation}>" for relation in EGO], "kinds": ["<IsA", "Synonym"]}
"""The edges that lead from a noun to its evidence concepts, for each value of the setting `evidence_concepts`."""
CHANCE = 1.0
"""Probabilities here are multiples of chance, to match `surprise`."""
LIKELIHOOD_FLOOR = 1e-12
"""Keeps the logarithm finite when none of a noun's concepts is seen."""
SUPPORT_FLOOR = 1e-30
"""Lets concepts that are all unseen share an energy equally, where they would otherwise divide 0 by 0."""


def object_likelihood(p_object: Floats | float, p_concepts: Floats, weights: Floats) -> Floats:
    """Return ALGO's eq. 1, the likelihood of an object given the frame and the object's ego graph.

        p(object | concepts, frame) = p(object | frame) · Σ weight(object, concept) · p(concept | frame)

    The sum runs over the ego graph's concepts, which are the last axis of `p_concepts` and `weights`.

    >>> float(object_likelihood(0.5, np.array([0.5, 0.25]), weights=np.array([0.75, 0.25])))
    0.21875
    """
    return p_object * (p_concepts * weights).sum(axis=-1)


class EvidenceConcept(NamedTuple):
    """A concept of a noun's ego graph, and the edge that joins it to the noun."""

    term: str
    edge: Edge


def ego_graph(index: Index, noun: str, settings: ReasoningSettings) -> list[EvidenceConcept]:
    """Return a noun's evidence concepts, heaviest edge first, and at most `settings.evidence_count` of them.

    A concept that several edges lead to keeps the heaviest. A noun that the graph lacks has no concepts.
    """
    steps = step_table(EVIDENCE_STEPS[settings.evidence_concepts])
    _, slots = index.slots(index.resolve(noun), steps, crowd=settings.evidence_concepts == "ego")
    heaviest_slots: dict[str, int] = {}
    for slot in slots[np.argsort(-index.weight[slots], kind="stable")].tolist():
        heaviest_slots.setdefault(index[index.neighbour[slot]], slot)
        if len(heaviest_slots) == settings.evidence_count:
            break
    return [EvidenceConcept(term, index.edge(slot)) for term, slot in heaviest_slots.items()]


class EgoEvidence(BondType):
    """The energy that an object gets from its evidence concepts, shown as one bond to each of them.

    The energy of eq. 1 is the sum of the energies of its two factors. `Perception` gives that of p(object | frame).
    This gives the rest: -log of eq. 1 for an object that is itself seen at chance, times `weight`.

    `egos` lists each noun's evidence concepts, as `ego_graph` gives them. The weights of a noun's edges are scaled to
    add up to 1, and a noun with no concepts gets no energy.
    """

    roles = ("object",)

    def __init__(self, egos: Sequence[Sequence[tuple[str, Edge]]], weight: float) -> None:
        self.concepts = tuple(sorted({term for ego in egos for term, _ in ego}))
        """The term that each column of `Evidence.concepts` must score."""
        self.sites = max(1, *map(len, egos))
        self._egos = egos
        self._weight = weight

        # Both tables have a row for each noun. Rows of small ego graphs are padded with weights of 0.
        self._columns: Ints = np.zeros((len(egos), self.sites), int)
        self._edge_weights = np.zeros((len(egos), self.sites), np.float32)
        column_of = {term: column for column, term in enumerate(self.concepts)}
        for noun, ego in enumerate(egos):
            total_weight = sum(edge.weight for _, edge in ego)
            self._columns[noun, : len(ego)] = [column_of[term] for term, _ in ego]
            self._edge_weights[noun, : len(ego)] = [edge.weight / total_weight for _, edge in ego]

    def factor(self, evidence: Evidence) -> Factor | None:
        if evidence.concepts is None:
            return None
        p_concepts = _probabilities(evidence.concepts)[:, self._columns]
        likelihood = object_likelihood(CHANCE, p_concepts, self._edge_weights)
        has_concepts = self._edge_weights.any(axis=1)
        likelihood[:, ~has_concepts] = CHANCE
        log_likelihood = np.log(likelihood + LIKELIHOOD_FLOOR)
        return Factor(self.roles, -self._weight * scaled_by_reliability(log_likelihood, evidence))

    def attach(self, draft: Draft, moment: Evidence, energy: float) -> None:
        """Share `energy` among the object's evidence concepts, by what each adds to the sum of eq. 1."""
        noun = draft.labels["object"]
        ego = self._egos[noun]
        if not ego or moment.concepts is None:
            return
        p_concepts = _probabilities(moment.concepts)[0, self._columns[noun, : len(ego)]]
        support = p_concepts * self._edge_weights[noun, : len(ego)] + SUPPORT_FLOOR
        shares = support / support.sum()
        for (term, edge), share in zip(ego, shares.tolist(), strict=True):
            concept = draft.add(Generator(term, "evidence", arity=1, concept=term))
            draft.bond_edge("object", concept, edge, term, energy * share)


def _probabilities(scores: Floats) -> Floats:
    """Return the softmax of each row, as a multiple of chance."""
    return np.exp(-surprise(scores))
