import pytest

from kg import KgtoolError, KnowledgeGraph
from kg.queries.word_lists import household_words
from tests.builders import KITCHEN
from tests.kg.builders import knowledge_of


def test_the_household_graph_stands_alone(caplog):
    knowledge = KnowledgeGraph().knowledge()
    verbs, nouns = household_words()
    assert len(verbs) >= 80
    assert len(nouns) >= 300
    assert knowledge.path("open", "jar").path.terms == ["open", "lidded_container", "jar"]
    assert "kgtool load-conceptnet" in caplog.text


def test_an_unknown_term_gets_suggestions_and_differs_from_no_path(tmp_path):
    knowledge = knowledge_of(tmp_path, KITCHEN)
    with pytest.raises(KgtoolError, match="Did you mean knife"):
        knowledge.path("cut", "knive")
    assert knowledge.path("cut", "jazz").path is None
