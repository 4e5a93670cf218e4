from itertools import product

import pytest

from tests.builders import KITCHEN
from tests.kg.builders import knowledge_of


def test_phrases_inheritance_and_denials(tmp_path):
    knowledge = knowledge_of(
        tmp_path,
        KITCHEN
        + "; food ReceivesAction eaten 4; eat RelatedTo mouth 1; wax IsA food 1; wax NotReceivesAction eat 4; cutting RelatedTo edge 1",
    )
    assert "cutting_bread" in knowledge.path("cut", "bread").path.terms
    assert knowledge.path("eat", "loaf").path.terms == ["eat", "eaten", "food", "bread", "loaf"]
    assert knowledge.path("eat", "wax").affinity == 0 < knowledge.path("eat", "nan").affinity
    assert knowledge.path("cut", "stone").affinity == 0


def test_a_light_edge_gives_no_support(tmp_path):
    knowledge = knowledge_of(tmp_path, "cat ReceivesAction fry 0.2; egg ReceivesAction fry 1")
    assert knowledge.path("fry", "cat").affinity == 0 < knowledge.path("fry", "egg").affinity


def test_a_pairs_affinity_does_not_depend_on_the_other_labels_and_every_path_joins_its_pair(extract):
    verbs, nouns = ["cut", "turn on", "rinse", "pour"], ["bread", "tap", "oil container", "guitar"]
    found = extract.affinity(verbs, nouns)
    for (v, verb), (n, noun) in product(enumerate(verbs), enumerate(nouns)):
        assert extract.path(verb, noun).affinity == pytest.approx(found.matrix[v, n], abs=1e-5)
        terms = found.path(v, n).terms
        assert (terms[0], terms[-1]) == (verb.replace(" ", "_"), extract.index[extract.index.resolve(noun)[0]])
