"""Why a segment got its label, in plain sentences. They are built from the stored segment alone.

To word a new source of `Suggests` bonds, add it to `CUES`. Until then it is called by its own name.
"""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from kg.relations import SOURCES
from kg.terms import to_phrase
from kgtool_support.errors import KgtoolError
from reasoning.configuration import Configuration
from reasoning.timeline import Segment
from study.outputs.energy_terms import Term, energy_terms, energy_tree, signed
from study.runs.ledger import Ledger, Run

WIDTH = 100
NEGLIGIBLE = 0.05
"""An energy nearer to zero than this changes the odds by under 5%, and is not given as a reason."""
STRONG = 2.0
"""An energy this far from zero changes the odds sevenfold."""
MOST_NAMED = 3
"""The most related things that a sentence names."""
TIE = 0.005
"""A margin below this would be printed as 0.00."""
PATHLESS = "graph"
"""The source of a bond that holds the graph's energy for two labels when no path joins them."""
GRAPH_SOURCES = (*SOURCES, "numberbatch", "spelling", PATHLESS)

SEEN = "what was seen"
MOTION = "the movement in the video"
GRASPING = "the way that the hands come into view or leave it"
GRAPH = "the knowledge graph"
SECOND_OBJECT = "the second object"
PREVIOUS = "the segment before"
CUES = {
    "motion": MOTION,
    "hands": "seeing no hands at work",
    "mapper": "the action mapper",
    "photos": "the likeness to your photos",
    "adapter": "the trained adapter",
    "corrections": "what was learned from your corrections",
    "episode": "a checked segment nearby",
    "codebook": "your list of pairs",
}
"""What to call each source of bonds that is neither the picture nor the graph."""
STATEMENTS = {
    "IsA": "{start} is a kind of {end}",
    "UsedFor": '{start} is used for "{end}"',
    "ReceivesAction": '"{end}" can be done to {start}',
    "CapableOf": "{start} can {end}",
    "HasProperty": "{start} is {end}",
    "MannerOf": '"{start}" is a way to "{end}"',
    "FormOf": '"{start}" is a form of "{end}"',
    "Synonym": '"{start}" means "{end}"',
    "SimilarTo": '"{start}" is similar to "{end}"',
    "RelatedTo": '"{start}" is related to "{end}"',
    "HasWord": '"{start}" contains the word "{end}"',
    "DerivedFrom": '"{start}" comes from "{end}"',
    "HasPrerequisite": '"{end}" comes before "{start}"',
    "AtLocation": "{start} is found at {end}",
    "PartOf": "{start} is part of {end}",
}
"""How an edge of the graph reads, by its relation."""
SEQUENCE_REASONS = {
    "Persists": 'the object is still "{before}"',
    "HasPrerequisite": '"{label}" usually follows "{before}"',
    "OutOfOrder": '"{label}" does not usually follow "{before}"',
    "AfterEnding": 'a new object is usual after "{before}"',
    "Begins": 'work on a new object usually begins with "{label}"',
    "OftenFollows": 'the labels showed how often "{label}" follows "{before}"',
}
"""How a bond to the previous segment reads, by its relation."""


@dataclass(frozen=True)
class Explanation:
    """One interpretation of a segment, in words. Each field after the first holds sentences, and may be empty.

    Its `str` is the sentences, a paragraph for each field, and then the tree of every energy term.
    """

    configuration: Configuration
    seen: list[str]
    graph: list[str]
    context: list[str]
    """What the previous segment, an adapter and any other source added."""
    comparison: list[str]
    """Why the runner-up lost; for an alternative, why it lost itself."""

    def __str__(self) -> str:
        topics = (self.seen, self.graph, self.context, self.comparison)
        paragraphs = [textwrap.fill(" ".join(topic), WIDTH, break_on_hyphens=False) for topic in topics if topic]
        return "\n\n".join([*paragraphs, energy_tree(self.configuration, width=WIDTH)])


def explain(segment: Segment, *, rank: int = 1) -> Explanation:
    """Explain a segment's label, or with a `rank` above 1, one of its alternatives.

    The numbers in brackets are energies, of which the negative ones are support. A rank that the segment does not
    have raises `KgtoolError`.
    """
    if not 1 <= rank <= len(segment.configurations):
        count = len(segment.configurations)
        raise KgtoolError(f"That segment has {count} interpretations, so there is no rank {rank}.")
    configuration = segment.configurations[rank - 1]
    unworded = _terms_by_cause(configuration)

    seen = _sight_sentences(unworded.pop(SEEN, []))
    seen += _cue_sentences(MOTION, unworded.pop(MOTION, []))
    graph = _graph_sentences(unworded.pop(GRAPH, []), unworded.pop(SECOND_OBJECT, []))
    context = _sequence_sentences(unworded.pop(PREVIOUS, []))
    for cause, terms in unworded.items():
        context += _cue_sentences(cause, terms)
    return Explanation(configuration, seen, graph, context, _comparison_sentences(segment, rank))


def stored_segment(ledger: Ledger, run: Run, number: int) -> Segment:
    """A run's segment by its number, counting from 1. A number that the run does not have raises `KgtoolError`."""
    if not run.has_actions:
        raise KgtoolError(
            f"Run {run.id} has fixations and no segments, so nothing to explain. `kgtool infer` finds actions."
        )
    if not 1 <= number <= run.segments:
        raise KgtoolError(f"Run {run.id} has {run.segments} segments, so there is no segment {number}.")
    return ledger.timeline(run.id, start=number - 1, count=1)[0]


def _terms_by_cause(configuration: Configuration) -> dict[str, list[Term]]:
    by_cause = defaultdict(list)
    for term in energy_terms(configuration):
        by_cause[_cause(term)].append(term)
    return by_cause


def _cause(term: Term) -> str:
    """What a term is owed to, as the sentences call it."""
    if term.previous:
        return PREVIOUS
    if term.subject.role == "second_object":
        return SECOND_OBJECT
    if not term.bonds or term.bonds[0].source == "perception":
        return SEEN
    source = term.bonds[0].source
    if term.evidence and term.evidence.concept and term.bonds[0].relation != "Suggests":
        return SEEN  # A concept of the object's ego graph, which was looked for in the picture.
    if source in GRAPH_SOURCES:
        return GRAPH
    return CUES.get(source, f'the source "{source}"')


def _sight_sentences(terms: Sequence[Term]) -> list[str]:
    verdicts = []
    for term in terms:
        if not term.bonds:
            verdicts.append(_verdict(f'the {term.subject.role} "{term.subject.name}"', term.energy))
        elif not term.evidence:
            verdicts.append(_verdict("the two together", term.energy))
    sentences = [f"What was seen {_listed(verdicts)}."]

    related = sorted((term for term in terms if term.evidence), key=lambda term: term.energy)
    if related:
        names = [f'"{to_phrase(term.evidence.name)}"' for term in related[:MOST_NAMED] if term.evidence]
        verdict = _verdict(f'"{related[0].subject.name}"', _total(related))
        sentences.append(f"Looking for related things, such as {_listed(names)}, {verdict}.")
    return sentences


def _cue_sentences(cause: str, terms: Sequence[Term]) -> list[str]:
    """An evidence generator that is not named after its source is named after what that source saw."""
    sentences, verdicts = [], []
    for term in terms:
        verdict = _verdict(f'"{term.subject.name}"' if term.evidence else "the pair", term.energy)
        if term.evidence and term.evidence.name != term.bonds[0].source:
            sentences.append(f'{_capitalised(cause)} looks like "{term.evidence.name}", which {verdict}.')
        else:
            verdicts.append(verdict)
    if verdicts:
        subject = GRASPING if cause == MOTION else cause
        sentences.append(f"{_capitalised(subject)} {_listed(verdicts)}.")
    return sentences


def _graph_sentences(pair: Sequence[Term], second_object: Sequence[Term]) -> list[str]:
    sentences = []
    for term in pair:
        if term.bonds[0].source == PATHLESS:
            sentences.append(f"The knowledge graph has no path between the verb and the noun ({signed(term.energy)}).")
        else:
            sentences.append(f"The knowledge graph {_verdict('the pair', term.energy)}: {_path_in_words(term)}.")
    for term in second_object:
        if term.bonds and term.bonds[0].source == PATHLESS:
            sentences.append(f'It allows "{term.subject.name}" as a second object.')
        elif term.bonds:
            sentences.append(f'It allows "{term.subject.name}" as a second object: {_path_in_words(term)}.')
    if not pair:
        sentences.insert(0, "The knowledge graph adds nothing for this pair.")
    return sentences


def _path_in_words(term: Term) -> str:
    statements = []
    for step in term.steps:
        template = STATEMENTS.get(step.bond.relation, '"{start}" has the relation {relation} to "{end}"')
        start = to_phrase(step.start.name)
        end = to_phrase(step.end.name)
        statements.append(template.format(start=start, end=end, relation=step.bond.relation))
    return _listed(statements)


def _sequence_sentences(terms: Sequence[Term]) -> list[str]:
    if not terms:
        return []
    reasons = []
    for term in terms:
        relation = term.bonds[0].relation
        template = SEQUENCE_REASONS.get(relation, '"{label}" has the relation {relation} to "{before}"')
        reason = template.format(label=term.subject.name, before=term.previous, relation=relation)
        reasons.append(f"{reason} ({signed(term.energy)})")
    return [f"{_capitalised(PREVIOUS)} {_verdict('this one', _total(terms))}: {_listed(reasons)}."]


def _comparison_sentences(segment: Segment, rank: int) -> list[str]:
    """The best interpretation is that of the best whole sequence, so a loser may have the lower energy by itself."""
    if len(segment.configurations) == 1:
        return ["No other interpretation was kept."]
    winner = segment.best
    if rank == 1:
        loser = segment.configurations[1]
        name = f'The runner-up, "{loser.name}" (confidence {loser.probability:.0%}),'
    else:
        loser = segment.configurations[rank - 1]
        name = "This interpretation"

    margin = loser.energy - winner.energy
    if abs(margin) < TIE:
        outcome = f'{name} has the same energy as "{winner.name}" in this segment.'
    elif margin > 0:
        outcome = f'{name} lost to "{winner.name}" by {margin:.2f}.'
    else:
        outcome = (
            f"{name} is better by {-margin:.2f} in this segment alone. "
            f'It lost because "{winner.name}" fits better with the segments that follow.'
        )
    return [outcome, *_difference_sentences(winner, loser)]


def _difference_sentences(winner: Configuration, loser: Configuration) -> list[str]:
    """Where the loser's energy is higher than the winner's and where it is lower, the largest differences first."""
    differences: dict[str, float] = defaultdict(float)
    for term in energy_terms(loser):
        differences[_cause(term)] += term.energy
    for term in energy_terms(winner):
        differences[_cause(term)] -= term.energy
    largest_first = sorted(differences.items(), key=lambda item: -abs(item[1]))
    worse = [f"{cause} ({signed(amount)})" for cause, amount in largest_first if amount >= NEGLIGIBLE]
    better = [f"{cause} ({signed(amount)})" for cause, amount in largest_first if amount <= -NEGLIGIBLE]

    sentences = []
    if worse:
        sentences.append(f"It gets less support from {_listed(worse)}.")
    if better:
        sentences.append(f"It gets more support from {_listed(better)}.")
    return sentences


def _verdict(target: str, energy: float) -> str:
    """
    >>> _verdict('"jar"', -0.5)
    'supports "jar" (-0.50)'
    """
    if abs(energy) < NEGLIGIBLE:
        return f"says little about {target}"
    verb = "supports" if energy < 0 else "counts against"
    if abs(energy) >= STRONG:
        verb = f"strongly {verb}"
    return f"{verb} {target} ({signed(energy)})"


def _total(terms: Sequence[Term]) -> float:
    return sum(term.energy for term in terms)


def _listed(phrases: Sequence[str]) -> str:
    """
    >>> _listed(["a", "b", "c"])
    'a, b, and c'
    """
    if len(phrases) <= 2:
        return " and ".join(phrases)
    return f"{', '.join(phrases[:-1])}, and {phrases[-1]}"


def _capitalised(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]
