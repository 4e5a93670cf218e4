"""The energy of one vocabulary's configurations: ALGO's eq. 3, and the terms that kgtool adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grounding.evidence import Evidence, Query, Role
from grounding.vocabulary import NO_OBJECT, Vocabulary
from kg.index.index import Index
from kg.queries.affinity import Affinity, KnowledgeSettings, affinity
from kg.queries.routines import routines
from kg.queries.verb_senses import needs_no_hands, verb_matches
from kg.terms import PartOfSpeech
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from reasoning.energy.bonds import (
    FORBIDDEN,
    BondType,
    Cue,
    Distinct,
    Fixed,
    Grasping,
    PairPerception,
    Perception,
    SecondObject,
    with_no_second_object,
)
from reasoning.energy.ego_evidence import EgoEvidence, ego_graph
from reasoning.energy.idleness import Idleness
from reasoning.energy.landscape import ROLES, Factor, Landscape
from reasoning.energy.motion import MotionPerception
from reasoning.energy.succession import Succession
from reasoning.settings import ReasoningSettings

PAIR: tuple[Role, Role] = ("action", "object")
AFFINITY_SMOOTHING = 0.1
"""Is added to every affinity before its logarithm is taken, so that a pair with no path is unlikely, not impossible."""
UNKNOWN_LABEL_QUANTILE = 0.25
"""A label that the graph lacks gets this quantile of the known labels' energies: plausible, but not the best."""
MIN_TOOL_STRENGTH = 0.5
"""A noun may be an action's second object only if it is a tool for that action by more than this, out of 1."""
MIN_DONE_TO = 0.3
"""A routine holds for a noun only if the graph says this firmly, out of 1, that its actions are done to the noun."""
TOOL_WEIGHT = 2.0
"""The energy that a tool of full strength gains."""

Concepts = dict[PartOfSpeech, list[str | None]]
"""The graph's term for each verb and each noun of a vocabulary, or None where the graph lacks the label."""


@dataclass(frozen=True, eq=False)
class EnergyModel:
    """Everything that gives a configuration its energy."""

    query: Query
    """What a front end must score."""
    bond_types: tuple[BondType, ...]
    """The terms within one configuration."""
    succession: Succession
    """The terms between the configurations of neighbouring segments."""
    idleness: Idleness
    concepts: Concepts

    def labels(self, role: Role) -> Sequence[str]:
        """Return the labels that a role can take. The second object's last label is `NO_OBJECT`."""
        vocabulary = self.query.vocabulary
        if role == "action":
            return vocabulary.verbs
        if role == "object":
            return vocabulary.nouns
        return (*vocabulary.nouns, NO_OBJECT)

    def factors(self, evidence: Evidence, roles: int) -> list[tuple[BondType, Factor]]:
        """Return each bond type with its factor, except those that have none or need more than `roles` roles."""
        factors = []
        for bond_type in self.bond_types:
            if set(bond_type.roles) <= set(ROLES[:roles]):
                factor = bond_type.factor(evidence)
                if factor is not None:
                    factors.append((bond_type, factor))
        return factors

    def landscape(self, evidence: Evidence, roles: int) -> Landscape:
        """Return the energies of all moments, over the first `roles` roles: 2, or 3 with the second object.

        Raises `ValueError` if the evidence scores another number of verbs or nouns than the vocabulary has.
        """
        sizes = [len(self.labels(role)) for role in ROLES[:roles]]
        verbs, nouns = sizes[:2]
        if evidence.verbs.shape[1] != verbs or evidence.nouns.shape[1] != nouns:
            raise ValueError(f"{evidence!r} does not fit a vocabulary of {verbs} verbs and {nouns} nouns")
        return Landscape(len(evidence), sizes, [factor for _, factor in self.factors(evidence, roles)])


class ObjectTerm(NamedTuple):
    """The energy of eq. 1, with a bond type for each of its factors. `evidence` is None if its weight is 0."""

    perception: Perception
    evidence: EgoEvidence | None


class EnergyTerms(NamedTuple):
    """The three terms of eq. 3, in the paper's order."""

    object: ObjectTerm
    affinity: Fixed
    action: Perception


def energy_terms(
    ego_evidence: EgoEvidence | None, affinities: Affinity, concepts: Concepts, settings: ReasoningSettings
) -> EnergyTerms:
    """Return the terms of ALGO's eq. 3, the energy of a configuration c, as bond types.

        E(c) = φ(p(object | concepts, frame)) + φ(p(action, object | graph)) + φ(p(action | frame))

    The first probability is eq. 1 and the second is the affinity, which in the paper is eq. 2. φ is -log p, measured
    from chance. `settings` gives each term a weight, and says whether φ is applied to the affinity.
    """
    return EnergyTerms(
        object=ObjectTerm(Perception(("object",), settings.object_weight), ego_evidence),
        affinity=Fixed("NoPath", PAIR, "graph", _affinity_energies(affinities, concepts, settings), affinities.path),
        action=Perception(("action",), settings.action_weight),
    )


def build_model(
    index: Index, vocabulary: Vocabulary, knowledge: KnowledgeSettings, settings: ReasoningSettings
) -> EnergyModel:
    """Ask the graph about a vocabulary, and return the model that scores its configurations.

    Raises `KgtoolError` if an allowed or banned pair has a label that the vocabulary lacks, or if no pair is left.
    """
    index = index.limited_to(knowledge.sources)
    verbs = vocabulary.lookups("verb")
    nouns = vocabulary.lookups("noun")
    concepts: Concepts = {"verb": _concepts(index, verbs, "verb"), "noun": _concepts(index, nouns, "noun")}
    affinities = affinity(index, verbs, nouns, knowledge)
    ruled_out = FORBIDDEN * _ruled_out_pairs(vocabulary)
    verb_routines = routines(index, verbs)
    idleness = Idleness(needs_no_hands(index, verbs) | _has_no_object(vocabulary))
    terms = energy_terms(_ego_evidence(index, nouns, settings), affinities, concepts, settings)

    # A configuration lists its bonds in this order.
    bond_types: list[BondType] = [
        terms.object.perception,
        terms.action,
        PairPerception(settings.pair_weight),
        terms.affinity,
        MotionPerception(partial(verb_matches, index, verbs=verbs), settings.video_weight),
        idleness,
        Grasping(verb_routines.grip, settings.motion_weight),
        Cue("mapper", ("action",), settings.mapper_weight),
    ]
    if ruled_out.any():
        bond_types.append(Fixed("RuledOut", PAIR, "codebook", ruled_out))
    if terms.object.evidence is not None:
        bond_types.append(terms.object.evidence)
    if settings.second_object and len(nouns) > 1:
        bond_types += _second_object_terms(affinities, settings)

    return EnergyModel(
        query=_query(vocabulary, terms, ruled_out),
        bond_types=tuple(bond_types),
        succession=Succession(
            verb_routines, affinities.done_to >= MIN_DONE_TO, settings.persistence, settings.order_weight
        ),
        idleness=idleness,
        concepts=concepts,
    )


def _concepts(index: Index, labels: Sequence[str], part_of_speech: PartOfSpeech) -> list[str | None]:
    """Return the first term that each label resolves to, or None for a label that the graph lacks."""
    resolved = [index.resolve(label, part_of_speech) for label in labels]
    return [index[terms[0]] if len(terms) else None for terms in resolved]


def _has_no_object(vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """Say which verbs are listed as an activity with no noun. Nothing is handled in those, so hands may not be seen."""
    alone = {verb for verb, noun in vocabulary.activities.values() if noun == NO_OBJECT}
    return np.array([verb in alone for verb in vocabulary.verbs])


def _ego_evidence(index: Index, nouns: Sequence[str], settings: ReasoningSettings) -> EgoEvidence | None:
    if not settings.evidence_weight:
        return None
    return EgoEvidence([ego_graph(index, noun, settings) for noun in nouns], settings.evidence_weight)


def _affinity_energies(affinities: Affinity, concepts: Concepts, settings: ReasoningSettings) -> Floats:
    """Return eq. 3's second term, verbs by nouns. As a probability, an affinity is its share of the noun's total."""
    if settings.log_affinity:
        smoothed = affinities.matrix + AFFINITY_SMOOTHING
        energies = -np.log(smoothed / smoothed.mean(axis=0))
    else:
        energies = -affinities.matrix
    return _neutral_where_unknown(settings.affinity_weight * energies, concepts)


def _neutral_where_unknown(energies: Floats, concepts: Concepts) -> Floats:
    """Treat a label that the graph lacks as an ordinary one, and not as one that suits nothing. Works in place."""
    known_verbs = np.array([term is not None for term in concepts["verb"]])
    known_nouns = np.array([term is not None for term in concepts["noun"]])
    if known_verbs.any() and known_nouns.any():
        energies[:, ~known_nouns] = np.quantile(energies[:, known_nouns], UNKNOWN_LABEL_QUANTILE, axis=1, keepdims=True)
        energies[~known_verbs] = np.quantile(energies[known_verbs], UNKNOWN_LABEL_QUANTILE, axis=0)
    return energies


def _ruled_out_pairs(vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """Say, verbs by nouns, which pairs are banned or are missing from a list of allowed pairs. A ban always holds."""
    verb_indices = {verb: index for index, verb in enumerate(vocabulary.verbs)}
    noun_indices = {noun: index for index, noun in enumerate(vocabulary.nouns)}

    def cell(verb: str, noun: str) -> tuple[int, int]:
        if verb not in verb_indices or noun not in noun_indices:
            raise KgtoolError(f"The pair {verb!r}, {noun!r} has a label that is not in the vocabulary.")
        return verb_indices[verb], noun_indices[noun]

    ruled_out = np.full((len(verb_indices), len(noun_indices)), fill_value=bool(vocabulary.allowed))
    for verb, noun in vocabulary.allowed:
        ruled_out[cell(verb, noun)] = False
    for verb, noun in vocabulary.banned:
        ruled_out[cell(verb, noun)] = True
    if ruled_out.all():
        raise KgtoolError("Every pair of a verb and a noun is banned.")
    return ruled_out


def _second_object_terms(affinities: Affinity, settings: ReasoningSettings) -> list[BondType]:
    """Return the terms that let a second object join, if the graph calls it a tool or a vessel for the action."""
    is_tool = affinities.tools > MIN_TOOL_STRENGTH
    tool_energies = with_no_second_object(np.where(is_tool, -TOOL_WEIGHT * affinities.tools, FORBIDDEN))
    return [
        SecondObject(("second_object",), weight=settings.object_weight / 2, cost=settings.second_object_cost),
        Fixed("UsedFor", ("action", "second_object"), "graph", tool_energies, affinities.tool_path),
        Distinct(len(affinities.nouns)),
    ]


def _query(vocabulary: Vocabulary, terms: EnergyTerms, ruled_out: Floats) -> Query:
    """Return what the front end needs to know: the evidence concepts in plain words, and which pairs are plausible."""
    ego_evidence = terms.object.evidence
    evidence_terms = () if ego_evidence is None else ego_evidence.concepts
    phrases = tuple(term.replace("_", " ") for term in evidence_terms)
    prior = -terms.affinity.energies - ruled_out
    return Query(vocabulary, phrases, prior.astype(np.float32))
