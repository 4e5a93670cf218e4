"""From evidence to a timeline: find the segments, then interpret them together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import prod

import numpy as np

from grounding.evidence import Evidence, Role
from grounding.vocabulary import NO_OBJECT
from kgtool_support.arrays import Floats, Ints
from reasoning.configuration import Configuration, Generator
from reasoning.energy import succession
from reasoning.energy.bonds import BondType
from reasoning.energy.draft import Draft
from reasoning.energy.landscape import ACTION, OBJECT, ROLES, Factor, Landscape
from reasoning.energy.model import EnergyModel
from reasoning.search.annealing import Annealer, Move, solve_exactly
from reasoning.search.candidates import Candidates, candidates, neighbours_objects
from reasoning.search.chain import Chain
from reasoning.search.decoding import best_path
from reasoning.settings import ReasoningSettings
from reasoning.timeline import Segment, Timeline

EXACT_CELLS = 300_000
"""Up to this many configurations a moment, adding them all up is about as quick as annealing."""
BATCH_MOMENTS = 64
RANKED = 10


class Reasoner:
    """`bond_types` join the model's own, and `moves` the annealer's."""

    def __init__(
        self,
        model: EnergyModel,
        settings: ReasoningSettings,
        *,
        seed: int = 0,
        bond_types: Sequence[BondType] = (),
        moves: Sequence[Move] = (),
    ) -> None:
        self.model, self.settings, self._seed = model, settings, seed
        self.bond_types = (*model.bond_types, *bond_types)
        usual = Annealer(chains=settings.chains)
        self.annealer = replace(usual, moves=(*moves, *usual.moves), steps=usual.steps + len(moves))
        vocabulary = model.query.vocabulary
        self._labels = (vocabulary.verbs, vocabulary.nouns, (*vocabulary.nouns, NO_OBJECT))
        self._roles = 3 if any("second_object" in kind.roles for kind in model.bond_types) else 2

    def timeline(self, chunks: Iterable[Evidence], *, file: str = "") -> Timeline:
        """One segment for each span that the evidence names; with no spans, as many as it finds."""
        evidence = Evidence.joined(replace(chunk, features=None) for chunk in chunks)
        groups = self.segment(evidence) if evidence.span is None else rows_by_span(evidence.span)
        return self.interpret(self.chain(evidence, groups), file) if groups else Timeline(())

    def segment(self, evidence: Evidence) -> list[Ints]:
        """The moments of each segment. Changing activity has a cost, and idle moments belong to none."""
        settings, lattice = self.settings, self.lattice(evidence, roles=2, objects=6, actions=10, reach=3)
        looks = settings.evidence_rate * np.maximum(evidence.end_s - evidence.start_s, 1e-3)
        idle = np.full(len(evidence), np.inf)
        if settings.idle and evidence.idle is not None and len(evidence) > 1:
            idle = settings.idle_cost - evidence.idle
        energies = [
            np.append(step.energies - step.energies.min(), rest) * weight
            for step, rest, weight in zip(lattice, idle, looks, strict=True)
        ]

        def transitions(step: int) -> Floats:
            table = np.pad(
                self.changes(lattice[step - 1], lattice[step]), (0, 1), constant_values=settings.switch_cost / 2
            )
            table[-1, -1] = 0  # Idle is each step's last candidate.
            return table

        path = best_path(energies, transitions)
        labels = [
            tuple(step.states[place]) if place < len(step.states) else None
            for step, place in zip(lattice, path, strict=True)
        ]
        return [np.array(list(rows)) for label, rows in groupby(range(len(labels)), labels.__getitem__) if label]

    def filtered(self, moment: Evidence, past: tuple[Candidates, Floats] | None) -> tuple[Candidates, Floats]:
        """A new moment's candidates, and the least energy of reaching each, given the same for the moment before."""
        landscape = self.landscape(moment, 2)
        solved = self.solve(landscape, 6, np.random.default_rng(self._seed))[0]
        held = past[0].states[np.argsort(past[1])[:3], OBJECT] if past else solved[:1, OBJECT]
        step = candidates(landscape, 0, solved, held, 10)
        reached = step.energies + ((past[1][:, None] + self.changes(past[0], step)).min(axis=0) if past else 0)
        return step, reached - reached.min()

    def changes(self, earlier: Candidates, later: Candidates) -> Floats:
        """The energy of going from one moment's candidates to the next's: 0 for going on, and never less."""
        same = (earlier.states[:, None, :2] == later.states[None, :, :2]).all(axis=2)
        bonds = self.model.succession.energies(earlier.states, later.states)
        return np.where(same, 0, np.maximum(self.settings.switch_cost + bonds, self.settings.switch_cost / 4))

    def chain(self, evidence: Evidence, groups: Sequence[Ints]) -> Chain:
        """The candidates of segments, each of which is a group of moments."""
        means = evidence.averaged(groups)
        order = np.argsort(means.start_s, kind="stable")
        steps = self.lattice(means := means[order], roles=self._roles, objects=12, actions=16, reach=1)
        return Chain(means, steps, np.argsort(order), self.model.succession, self.settings.memory_s)

    def interpret(self, chain: Chain, file: str = "", *, temperature: float | None = None) -> Timeline:
        """Each segment with its configurations, of which the first is part of the best sequence."""
        settings = self.settings
        temperature = temperature or (settings.sequence_temperature if chain.strengths.any() else settings.temperature)
        segments: list[Segment] = []
        for place, probabilities in enumerate(chain.probabilities(temperature)):
            strength, moment = float(chain.strengths[place]), chain.evidence[place : place + 1]
            before = (segments[-1].best, chain.state(place - 1), strength) if strength else None
            segments.append(self.described(moment, chain.steps[place], chain.best[place], probabilities, file, before))
        return Timeline(tuple(segments[place] for place in chain.places))

    def lattice(self, evidence: Evidence, *, roles: int, objects: int, actions: int, reach: int) -> list[Candidates]:
        """Each row's candidates: for its best `objects`, and those of the rows within `reach`, their best `actions`."""
        rng = np.random.default_rng(self._seed)
        solved = np.concatenate(
            [self.solve(landscape, objects, rng) for landscape in self._landscapes(evidence, roles)]
        )
        around = iter(zip(solved, neighbours_objects(solved, reach), strict=True))
        return [
            candidates(landscape, moment, *next(around), actions)
            for landscape in self._landscapes(evidence, roles)
            for moment in range(landscape.moments)
        ]

    def solve(self, landscape: Landscape, objects: int, rng: np.random.Generator) -> Ints:
        solver = self.settings.solver
        if solver == "exact" or (solver == "auto" and prod(landscape.sizes) <= EXACT_CELLS):
            return solve_exactly(landscape, objects)
        return self.annealer.solve(landscape, objects, rng)

    def landscape(self, evidence: Evidence, roles: int) -> Landscape:
        sizes = [len(labels) for labels in self._labels[:roles]]
        if [evidence.verbs.shape[1], evidence.nouns.shape[1]] != sizes[:2]:
            raise ValueError(f"{evidence!r} does not fit a vocabulary of {sizes[0]} verbs and {sizes[1]} nouns")
        return Landscape(len(evidence), sizes, [factor for _, factor in self._factors(evidence, roles)])

    def described(
        self,
        moment: Evidence,
        step: Candidates,
        best: int,
        probabilities: Floats,
        file: str,
        before: tuple[Configuration, Ints, float] | None,
    ) -> Segment:
        """A segment with its configurations. `before` is the previous best, its state, and the bonds' strength."""
        likeliest = np.argsort(-probabilities, kind="stable")[: max(RANKED, self.settings.alternatives + 1)]
        ranked = [best, *likeliest[likeliest != best]]
        factors, configurations = self._factors(moment, step.states.shape[1]), []
        for place in ranked[: 1 + self.settings.alternatives]:
            draft = self._draft(step.states[place])
            for kind, factor in factors:
                kind.attach(draft, moment, float(factor.at(np.array(0), step.states[place])))
            if before:
                self.model.succession.attach(draft, *before)
            configurations.append(draft.finished(float(probabilities[place])))
        verbs, nouns, _ = self._labels
        ranking = tuple(
            (verbs[step.states[place, ACTION]], nouns[step.states[place, OBJECT]] or None, float(probabilities[place]))
            for place in ranked[:RANKED]
        )
        start_s, end_s = round(float(moment.start_s[0]), 6), round(float(moment.end_s[0]), 6)
        unsure = bool(probabilities[best] < self.settings.unsure_below)
        return Segment(file, start_s, end_s, tuple(configurations), unsure, ranking=ranking)

    def _landscapes(self, evidence: Evidence, roles: int) -> Iterator[Landscape]:
        return (
            self.landscape(evidence[start : start + BATCH_MOMENTS], roles)
            for start in range(0, len(evidence), BATCH_MOMENTS)
        )

    def _factors(self, evidence: Evidence, roles: int) -> list[tuple[BondType, Factor]]:
        kinds = [kind for kind in self.bond_types if set(kind.roles) <= set(ROLES[:roles])]
        return [(kind, factor) for kind in kinds if (factor := kind.factor(evidence)) is not None]

    def _draft(self, state: Ints) -> Draft:
        labels: dict[Role, int] = dict(zip(ROLES, state.tolist(), strict=False))
        generators: dict[Role, Generator] = {}
        for (role, label), names in zip(labels.items(), self._labels, strict=False):
            if names[label] != NO_OBJECT:
                arity = succession.SITES + sum(kind.sites for kind in self.bond_types if role in kind.roles)
                concept = self.model.concepts["verb" if role == "action" else "noun"][label]
                generators[role] = Generator(names[label], role, arity, concept=concept)
        return Draft(labels, generators)


def rows_by_span(spans: Ints) -> list[Ints]:
    order = np.argsort(spans, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(spans[order])) + 1)
