"""From evidence to a timeline: find the segments, then interpret them together."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from grounding.evidence import Evidence
from kgtool_support.arrays import Floats, Ints
from reasoning import description
from reasoning.confidence import chance_on_shortlist
from reasoning.energy.bonds import BondType
from reasoning.energy.landscape import Landscape
from reasoning.energy.model import EnergyModel
from reasoning.energy.succession import PreviousSegment
from reasoning.search import segmentation
from reasoning.search.annealing import Annealer, Move
from reasoning.search.candidates import Candidates, nearby_objects, shortlist
from reasoning.search.chain import Chain
from reasoning.search.exact import solve_exactly
from reasoning.search.segmentation import Belief, Segmenter
from reasoning.settings import ReasoningSettings
from reasoning.timeline import Segment, Timeline

ANNEAL_ABOVE = 300_000
"""Up to this many configurations a moment, exact search is about as quick as annealing."""
BATCH_MOMENTS = 64
"""How many moments are solved at once, which bounds the memory that a long recording takes."""
SEGMENT_OBJECTS = 12
SEGMENT_ACTIONS = 16
"""A segment's shortlist holds its best objects, and this many actions for each."""
TIME_DECIMALS = 6


class Reasoner:
    """Interprets evidence under one energy model. The same evidence and `seed` always give the same result.

    `bond_types` are added to the model's own. Each of `moves` is one more step of the annealer, before its usual ones.
    With any, `solver="auto"` always anneals, so that they are called.
    """

    def __init__(
        self,
        model: EnergyModel,
        settings: ReasoningSettings,
        *,
        seed: int = 0,
        bond_types: Sequence[BondType] = (),
        moves: Sequence[Move] = (),
    ) -> None:
        self.model = replace(model, bond_types=(*model.bond_types, *bond_types))
        self.settings = settings
        usual = Annealer(chains=settings.chains)
        self.annealer = replace(usual, moves=(*moves, *usual.moves), steps=usual.steps + len(moves))
        self._solver = "anneal" if moves and settings.solver == "auto" else settings.solver
        self._seed = seed
        self._segmenter = Segmenter(model.succession, model.idleness, settings)
        has_second_object = any("second_object" in bond_type.roles for bond_type in model.bond_types)
        self._roles = 3 if has_second_object else 2

    def timeline(self, chunks: Iterable[Evidence], *, file: str = "") -> Timeline:
        """Return one segment for each span that the evidence names. With no spans, return those found, if any."""
        evidence = Evidence.joined(replace(chunk, features=None) for chunk in chunks)
        groups = self.find_segments(evidence) if evidence.span is None else rows_by_span(evidence.span)
        if not groups:
            return Timeline(())
        return self.interpret(self.chain(evidence, groups), file)

    def chain(self, evidence: Evidence, groups: Sequence[Ints]) -> Chain:
        """Return the chain of some segments. Each of `groups` holds the indices of one segment's moments."""
        means = evidence.averaged(groups)
        time_order = np.argsort(means.start_s, kind="stable")
        means = means[time_order]
        return Chain(
            evidence=means,
            steps=self.lattice(means, roles=self._roles, objects=SEGMENT_OBJECTS, actions=SEGMENT_ACTIONS, reach=1),
            places=np.argsort(time_order),
            activity=self.model.idleness.activity(means),
            succession=self.model.succession,
            memory_s=self.settings.memory_s,
        )

    def interpret(self, chain: Chain, file: str = "", *, temperature: float | None = None) -> Timeline:
        """Return a chain's segments in the order that they were given, each led by its part of the best sequence.

        `temperature` changes the confidences, and no best label. By default it comes from the settings.
        """
        if not temperature:
            temperature = self.settings.sequence_temperature if chain.strengths.any() else self.settings.temperature
        segments: list[Segment] = []
        for step, probabilities in enumerate(self.confidences(chain, temperature)):
            strength = float(chain.strengths[step])
            before = None
            if strength:
                before = PreviousSegment(segments[-1].best, chain.steps[step - 1].seen(chain.best[step - 1]), strength)
            moment = chain.evidence[step : step + 1]
            segments.append(self.described(moment, chain.steps[step], chain.best[step], probabilities, file, before))
        return Timeline(tuple(segments[step] for step in chain.places))

    def confidences(self, chain: Chain, temperature: float) -> list[Floats]:
        """Return, for each step of a chain, the chance that each of its candidates is right."""
        return [
            shares * self.chance_on_shortlist(chain.evidence[step : step + 1], chain.steps[step], temperature)
            for step, shares in enumerate(chain.probabilities(temperature))
        ]

    def chance_on_shortlist(self, moment: Evidence, candidates: Candidates, temperature: float) -> float:
        """Return the probability that something is being done in one row of evidence, and is one of `candidates`."""
        return chance_on_shortlist(self.model, moment, candidates, temperature, self.settings.outside_prior)

    def described(
        self,
        moment: Evidence,
        step: Candidates,
        best: int,
        probabilities: Floats,
        file: str,
        before: PreviousSegment | None,
    ) -> Segment:
        """Return the segment for one row of evidence, with its best configuration and the likeliest alternatives.

        `best` is the index of the chosen candidate of `step`, and `probabilities` has a value for each candidate.
        """
        ranked = description.ranked_candidates(probabilities, best)
        shown = ranked[: 1 + self.settings.alternatives]
        configurations = description.configurations(self.model, moment, step, shown, probabilities, before)
        return Segment(
            file=file,
            start_s=round(float(moment.start_s[0]), TIME_DECIMALS),
            end_s=round(float(moment.end_s[0]), TIME_DECIMALS),
            configurations=configurations,
            unsure=bool(probabilities[best] < self.settings.unsure_below),
            ranking=description.ranking(self.model, step.states[ranked], probabilities[ranked]),
        )

    def filtered(self, moment: Evidence, past: Belief | None) -> Belief:
        """Return the belief after a live recording's next moment. `past` is the last result, or None at the start."""
        landscape = self.landscape(moment, roles=2)
        solved = self._solve(landscape, segmentation.SHORTLIST_OBJECTS, np.random.default_rng(self._seed))
        return self._segmenter.filtered(landscape, solved[0], past)

    def lattice(self, evidence: Evidence, *, roles: int, objects: int, actions: int, reach: int) -> list[Candidates]:
        """Return the candidates of each row of evidence, over the first `roles` roles.

        A row considers its `objects` best objects and the very best of the rows within `reach` of it. Each object
        gets its `actions` best actions.
        """
        rng = np.random.default_rng(self._seed)
        solved = np.concatenate([self._solve(landscape, objects, rng) for landscape in self._batches(evidence, roles)])
        # A row's neighbours may lie in the next batch, so this takes a second pass. The landscapes are built again,
        # since those of a long recording are too large to keep.
        lattice: list[Candidates] = []
        for landscape in self._batches(evidence, roles):
            for moment in range(landscape.moments):
                row = len(lattice)
                lattice.append(shortlist(landscape, moment, solved[row], nearby_objects(solved, row, reach), actions))
        return lattice

    def landscape(self, evidence: Evidence, roles: int) -> Landscape:
        """Return the energies of all moments, as `EnergyModel.landscape` does."""
        return self.model.landscape(evidence, roles)

    def find_segments(self, evidence: Evidence) -> list[Ints]:
        """Return the indices of each segment's moments, in order. Idle moments belong to none."""
        lattice = self.lattice(
            evidence,
            roles=2,
            objects=segmentation.SHORTLIST_OBJECTS,
            actions=segmentation.SHORTLIST_ACTIONS,
            reach=segmentation.SHORTLIST_REACH,
        )
        return self._segmenter.segment(evidence, lattice)

    def _solve(self, landscape: Landscape, objects: int, rng: np.random.Generator) -> Ints:
        if self._solver == "exact" or (self._solver == "auto" and prod(landscape.sizes) <= ANNEAL_ABOVE):
            return solve_exactly(landscape, objects)
        return self.annealer.solve(landscape, objects, rng)

    def _batches(self, evidence: Evidence, roles: int) -> Iterator[Landscape]:
        for start in range(0, len(evidence), BATCH_MOMENTS):
            yield self.landscape(evidence[start : start + BATCH_MOMENTS], roles)


def rows_by_span(spans: Ints) -> list[Ints]:
    """Return the indices of each span's rows, from the lowest span up. A span with no rows gets no entry.

    >>> [rows.tolist() for rows in rows_by_span(np.array([2, 0, 2]))]
    [[1], [0, 2]]
    """
    order = np.argsort(spans, kind="stable")
    span_starts = np.flatnonzero(np.diff(spans[order])) + 1
    return np.split(order, span_starts)
