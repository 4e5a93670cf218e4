import pytest

from grounding import Meaning
from kg import KgtoolError
from study import read_vocabulary
from study.inputs.codebook import read_labels


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.txt", "bell pepper\nPeanut\n"),
        ("n.txt", "\ufeff# My nouns\r\n\r\n bell pepper \r\n\r\nPeanut\r\nBell-Pepper\r\n"),
        ("n.csv", 'Study 4;;\nNouns;;\n"bell pepper";;\n;;\nPeanut;;\n'),
        ("n.csv", "id,Label\n1,bell pepper\n2,Peanut\n"),
    ],
)
def test_lists_as_people_save_them(write, name, text):
    assert list(read_labels(write(name, text), "noun")) == ["bell pepper", "Peanut"]


def test_a_codebook_with_meanings_and_pairs(write):
    nouns = write("n.csv", "label;description;synonyms\npeanut;a jar of peanut butter;\ncup;;mug|beaker\n")
    pairs = write("p.csv", "Verb,Noun,Allowed\nCut,cup,no\n")
    vocabulary = read_vocabulary(write("v.txt", "cut\nopen\n"), nouns, pairs=pairs)
    assert vocabulary.meanings["noun", "peanut"] == Meaning("a jar of peanut butter")
    assert vocabulary.phrases("noun") == [["a jar of peanut butter"], ["cup", "mug", "beaker"]]
    assert vocabulary.banned == (("cut", "cup"),)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("n.txt", "Nouns of study four\n\ncup\njar\n", "may be a title"),
        ("n.csv", "cup,mug\njar,pot\n", "no header"),
        ("n.txt", "# nothing\n", "lists no noun"),
        ("n.txt", "".join(f"thing {number}\n" for number in range(20_001)), "more than 20,000"),
        ("n.txt", "x" * 301, "longer than 300"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_names_its_cause(write, name, text, cause):
    with pytest.raises(KgtoolError, match=cause):
        read_vocabulary(nouns=write(name, text))
