"""Eq. 3 for one vocabulary: the bond types that the knowledge and the settings give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grounding.evidence import Query, Role
from grounding.vocabulary import Vocabulary
from kg.edges import Edge
from kg.index.index import Index, step_table
from kg.queries.affinity import KnowledgeSettings, affinity
from kg.queries.routines import routines
from kg.relations import EGO
from kg.terms import PartOfSpeech
from kgtool_support.arrays import Floats
from kgtool_support.errors import KgtoolError
from reasoning.energy.bonds import (
    FORBIDDEN,
    BondType,
    Cue,
    Distinct,
    EgoEvidence,
    Fixed,
    Grasping,
    PairPerception,
    Perception,
    SecondObject,
)
from reasoning.energy.succession import Succession
from reasoning.settings import ReasoningSettings

PAIR: tuple[Role, Role] = ("action", "object")
EVIDENCE_STEPS = {"ego": [f"{relation}>" for relation in EGO], "kinds": ["<IsA", "Synonym"]}


@dataclass(frozen=True, eq=False)
class EnergyModel:
    query: Query
    bond_types: tuple[BondType, ...]
    succession: Succession
    concepts: dict[PartOfSpeech, list[str | None]]
    """The graph's term for each label."""


def build_model(
    index: Index, vocabulary: Vocabulary, knowledge: KnowledgeSettings, settings: ReasoningSettings
) -> EnergyModel:
    index = index.limited_to(knowledge.sources)
    verbs, nouns = vocabulary.lookups("verb"), vocabulary.lookups("noun")
    concepts = {"verb": _concepts(index, verbs, "verb"), "noun": _concepts(index, nouns, "noun")}
    found = affinity(index, verbs, nouns, knowledge)
    energies = settings.affinity_weight * affinity_energies(found.matrix, logarithmic=settings.log_affinity)
    energies = _neutral_where_unknown(energies, concepts["verb"], concepts["noun"])
    ruled_out = FORBIDDEN * _ruled_out(vocabulary)
    order = routines(index, verbs)
    types: list[BondType] = [
        Perception(("object",), settings.object_weight),
        Perception(("action",), settings.action_weight),
        PairPerception(settings.pair_weight),
        Fixed("NoPath", PAIR, "graph", energies, found.path),
        Grasping(order.grip, settings.motion_weight),
        Cue("mapper", ("action",), settings.mapper_weight),
    ]
    if ruled_out.any():
        types.append(Fixed("RuledOut", PAIR, "codebook", ruled_out))
    evidence_concepts: tuple[str, ...] = ()
    if settings.evidence_weight:
        ego = EgoEvidence([_evidence(index, label, settings) for label in nouns], settings.evidence_weight)
        types.append(ego)
        evidence_concepts = tuple(term.replace("_", " ") for term in ego.concepts)
    if settings.second_object and len(nouns) > 1:
        # Only what the graph calls a tool or a vessel for the action may join it.
        tools = np.pad(np.where(found.tools > 0.5, -2 * found.tools, FORBIDDEN), [(0, 0), (0, 1)])
        types += [
            SecondObject(("second_object",), settings.object_weight / 2, settings.second_object_cost),
            Fixed("UsedFor", ("action", "second_object"), "graph", tools, found.tool_path),
            Distinct(len(nouns)),
        ]
    query = Query(vocabulary, evidence_concepts, (-energies - ruled_out).astype(np.float32))
    return EnergyModel(query, tuple(types), Succession(order, settings.persistence, settings.order_weight), concepts)  # type: ignore[arg-type]


def affinity_energies(matrix: Floats, *, logarithmic: bool) -> Floats:
    """Eq. 3's second term. As a probability, an affinity is its share of the noun's affinities to all verbs."""
    if not logarithmic:
        return -matrix
    smoothed = matrix + 0.1
    return -np.log(smoothed / smoothed.mean(axis=0))


def _concepts(index: Index, labels: Sequence[str], kind: PartOfSpeech) -> list[str | None]:
    return [next((index[term] for term in index.resolve(label, kind)), None) for label in labels]


def _neutral_where_unknown(energies: Floats, verbs: Sequence[str | None], nouns: Sequence[str | None]) -> Floats:
    """A label that the graph lacks is treated as an ordinary one, not as one that suits nothing."""
    known_verbs, known_nouns = (np.array([term is not None for term in terms]) for terms in (verbs, nouns))
    if known_verbs.any() and known_nouns.any():
        energies[:, ~known_nouns] = np.quantile(energies[:, known_nouns], 0.25, axis=1, keepdims=True)
        energies[~known_verbs] = np.quantile(energies[known_verbs], 0.25, axis=0)
    return energies


def _ruled_out(vocabulary: Vocabulary) -> np.ndarray:
    verbs, nouns = (
        {label: place for place, label in enumerate(labels)} for labels in (vocabulary.verbs, vocabulary.nouns)
    )
    ruled_out = np.full((len(verbs), len(nouns)), bool(vocabulary.allowed))
    for pairs, value in ((vocabulary.allowed, False), (vocabulary.banned, True)):
        for verb, noun in pairs:
            if verb not in verbs or noun not in nouns:
                raise KgtoolError(f"The pair {verb!r}, {noun!r} has a label that is not in the vocabulary.")
            ruled_out[verbs[verb], nouns[noun]] = value
    if ruled_out.all():
        raise KgtoolError("Every pair of a verb and a noun is banned.")
    return ruled_out


def _evidence(index: Index, label: str, settings: ReasoningSettings) -> list[tuple[str, Edge]]:
    """A noun's heaviest evidence concepts, each with the edge that leads to it."""
    steps = step_table(EVIDENCE_STEPS[settings.evidence_concepts])
    _, slots = index.slots(index.resolve(label), steps, crowd=settings.evidence_concepts == "ego")
    heaviest: dict[str, int] = {}
    for slot in slots[np.argsort(-index.weight[slots], kind="stable")].tolist():
        heaviest.setdefault(index[index.neighbour[slot]], slot)
        if len(heaviest) == settings.evidence_count:
            break
    return [(term, index.edge(slot)) for term, slot in heaviest.items()]
