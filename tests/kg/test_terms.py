import pytest

from kg.terms import gerund, label_key, singulars, to_term, verb_forms


def test_labels_that_differ_in_case_and_punctuation_share_a_key():
    assert label_key("Turn-On") == label_key("turn_on") == "turn on"
    assert label_key(" ? ") == "?"


@pytest.mark.parametrize(("phrase", "term"), [("to the shop", "shop"), ("to", "to"), ("the", "the"), ("", "")])
def test_small_words_are_dropped_unless_nothing_else_is_left(phrase, term):
    assert to_term(phrase) == term


def test_short_words_are_not_plurals():
    assert list(singulars("gas")) == []
    assert "knife" in singulars("knives")


def test_inflections():
    assert [gerund(verb) for verb in ("cutting", "bring", "see")] == ["cutting", "bringing", "seeing"]
    assert verb_forms("take_out") == ["take_out", "taking_out", "taken_out"]
    assert verb_forms("spray")[-1] == "sprayed"


def test_labels_that_differ_in_a_sign_or_a_vowel_stay_different():
    labels = [
        "tube A",
        "tube A+",
        "tube A-",
        "tube A'",
        "-20",
        "20",
        "20%",
        "1.5 ml",
        "1-5 ml",
        "पानी",
        "पीना",
        "C#",
        "C",
    ]
    assert len(set(map(label_key, labels))) == len(labels)
    assert to_term("पानी") == "पानी"


@pytest.mark.parametrize(
    "pair",
    [("cut - slice", "Cut slice."), ("cup (red)", "cup, red"), ("tube A\N{MINUS SIGN}", "tube a -"), ("- cup", "cup")],
)
def test_how_words_are_parted_does_not_matter(pair):
    assert len(set(map(label_key, pair))) == 1
