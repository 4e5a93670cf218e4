"""Sentences and trees, on configurations small enough to check by eye and on released ledgers."""

import shutil

import pytest

from kg import KgtoolError
from reasoning.configuration import Bond, Configuration, Generator
from reasoning.timeline import Segment
from study import Ledger, explain
from study.outputs.energy_terms import energy_terms, energy_tree
from tests.conftest import ROOT


def configuration(verb, noun, *, seen=(-1.0, -3.0), extra=(), bonds=()):
    labels = (Generator(verb, "action", 9, seen[0]), Generator(noun, "object", 9, seen[1]))
    return Configuration((*labels, *extra), tuple(bonds), 0.5)


def segment(*configurations):
    return Segment("a.mp4", 0.0, 1.0, configurations, unsure=False)


OPEN_JAR = configuration(
    "open",
    "jar",
    extra=[Generator("lidded_container", "context", 2), Generator("before: take", "context", 4)],
    bonds=[
        Bond(2, 0, "ReceivesAction", "household", 2.0, -0.5),
        Bond(1, 2, "IsA", "household", 2.0, -0.5),
        Bond(0, 3, "HasPrerequisite", "household", 1.0, -1.5),
    ],
)


def test_the_sentences_say_what_was_seen_what_the_graph_added_and_why_the_runner_up_lost():
    explanation = explain(segment(OPEN_JAR, configuration("cut", "jar", seen=(-2.0, -3.0))))
    assert explanation.seen == [
        'What was seen supports the action "open" (-1.00) and strongly supports the object "jar" (-3.00).'
    ]
    assert explanation.graph == [
        'The knowledge graph supports the pair (-1.00): jar is a kind of lidded container and "open" can be done to lidded container.'
    ]
    assert explanation.context == [
        'The segment before supports this one (-1.50): "open" usually follows "take" (-1.50).'
    ]
    assert explanation.comparison == [
        'The runner-up, "cut jar" (confidence 50%), lost to "open jar" by 1.50.',
        "It gets less support from the segment before (+1.50) and the knowledge graph (+1.00).",
        "It gets more support from what was seen (-1.00).",
    ]


def test_a_runner_up_with_the_lower_energy_lost_through_what_follows():
    both = segment(OPEN_JAR, configuration("cut", "jar", seen=(-4.0, -3.0)))
    for rank in (1, 2):
        assert (
            'is better by 0.50 in this segment alone. It lost because "open jar" fits better with the segments that follow.'
            in explain(both, rank=rank).comparison[0]
        )
    assert explain(both, rank=2).graph == ["The knowledge graph adds nothing for this pair."]


def test_ties_lone_interpretations_and_missing_ranks():
    assert "has the same energy" in explain(segment(configuration("a", "b"), configuration("c", "b"))).comparison[0]
    assert explain(segment(OPEN_JAR)).comparison == ["No other interpretation was kept."]
    for rank in (0, 2):
        with pytest.raises(KgtoolError, match=f"no rank {rank}"):
            explain(segment(OPEN_JAR), rank=rank)


@pytest.mark.parametrize(
    ("name", "source", "sentence"),
    [
        ("motion", "motion", 'The way that the hands come into view or leave it supports "pour" (-1.00).'),
        ("tipping", "motion", 'The movement in the video looks like "tipping", which supports "pour" (-1.00).'),
        ("sound", "sound", 'The source "sound" supports "pour" (-1.00).'),
    ],
)
def test_a_suggestion_names_its_source_and_what_that_saw(name, source, sentence):
    suggested = configuration(
        "pour", "milk", extra=[Generator(name, "evidence", 1)], bonds=[Bond(2, 0, "Suggests", source, 1.0, -1.0)]
    )
    explanation = explain(segment(suggested))
    assert sentence in explanation.seen + explanation.context


def test_a_path_is_one_line_of_the_tree_and_reads_from_left_to_right():
    assert energy_tree(OPEN_JAR).splitlines()[1:] == [
        "  -6.50  open jar",
        "  -1.00  ├── open (action)",
        "  -1.50  │   └── open -HasPrerequisite-> before: take  [household]",
        "  -3.00  └── jar (object)",
        "  -1.00      └── jar -IsA-> lidded container -ReceivesAction-> open  [household; weights 2, 2]",
    ]


@pytest.mark.parametrize("release", sorted(path.name for path in (ROOT / "tests/stored").iterdir()))
def test_every_interpretation_in_a_released_ledger_is_explained_within_100_columns(release, home):
    shutil.copytree(ROOT / "tests/stored" / release, home)
    ledger = Ledger()
    timeline = ledger.timeline(ledger.run("last").id)
    assert timeline
    for stored in timeline:
        for rank, interpretation in enumerate(stored.configurations, 1):
            text = str(explain(stored, rank=rank))
            assert text.startswith("What was seen")
            assert max(map(len, text.splitlines())) <= 100
            assert sum(term.energy for term in energy_terms(interpretation)) == pytest.approx(interpretation.energy)
