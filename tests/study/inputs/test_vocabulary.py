import pytest

from kg import KgtoolError, KnowledgeGraph
from study import Adapter, choose_vocabulary, drawn_words, read_manifest


def test_each_kind_of_word_comes_from_the_first_source_that_has_it(write):
    adapter = Adapter({}, {}, ["stir"], ["soup"], training={"supervision": "labels"})
    labelled = read_manifest(write("m.csv", "file,verb,noun\na.mp4,cut,bread\n"))

    def words(*files, **sources):
        vocabulary = choose_vocabulary(*files, **sources)
        return vocabulary.verbs, vocabulary.nouns

    assert words(adapter=adapter) == (("stir",), ("soup",))
    assert words(adapter=adapter, labelled=labelled) == (("cut",), ("bread",))
    assert words(drawn=(["saw"], ["plank"]), labelled=labelled) == (("saw",), ("plank",))
    assert words(write("v.txt", "wash\n"), labelled=labelled) == (("wash",), ("bread",))
    assert "jar" in words()[1]


def test_a_domain_and_the_open_world_exclude_each_other():
    with pytest.raises(KgtoolError, match="not both"):
        drawn_words(KnowledgeGraph().knowledge().index, domain="kitchen", open_world=True)
