import numpy as np
import pytest

from tests.kg.builders import knowledge_of


@pytest.mark.parametrize(
    ("label", "kind", "terms"),
    [
        ("Turn-On", "verb", ["turn_on"]),
        ("bell pepper", "noun", ["bell_pepper"]),
        ("board:chopping", "noun", ["chopping_board"]),
        ("inspect/read", "verb", ["inspect", "read"]),
        ("tomatoes", "noun", ["tomato"]),
        ("Knives", "noun", ["knife"]),
        ("glasses", "noun", ["glasses"]),
        ("the oil container", "noun", ["container"]),
        ("zzyzx", "noun", []),
    ],
)
def test_labels_resolve(extract, label, kind, terms):
    assert [extract.index[term] for term in extract.index.resolve(label, kind)] == terms


def test_a_phrase_with_no_vector_takes_its_words(extract):
    phrase, *words = extract.index.label_vectors(["tomato knife", "tomato", "knife"])
    assert phrase @ sum(words) / np.linalg.norm(sum(words)) == pytest.approx(1)


def test_suggestions_come_closest_first_and_may_be_none(tmp_path):
    index = knowledge_of(tmp_path, "spoon IsA tool 1; spoons FormOf spoon 1; soap IsA thing 1").index
    assert index.suggestions("Spon") == ["spoon", "spoons"]
    assert index.suggestions("zebra") == []
