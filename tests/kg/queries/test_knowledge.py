import math
from dataclasses import replace
from itertools import pairwise, product
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import PAPER_KNOWLEDGE, KgtoolError, Knowledge, KnowledgeGraph, KnowledgeSettings, write_graph
from kg.index.building import write_index
from kg.index.cache import edge_frame
from kg.queries.word_lists import domain_words, household_words, open_words
from kg.relations import COMPOSITIONAL, NEGATIVE
from kg.sources.conceptnet import read_assertions
from tests.builders import KITCHEN


def knowledge_of(folder, rows):
    if isinstance(rows, str):
        rows = [(*part.split()[:3], float(part.split()[3])) for part in rows.split(";")]
    write_index(folder / "index", {"conceptnet": edge_frame(rows)})
    return Knowledge(folder / "index")


def undirected(rows):
    graph = nx.Graph()
    for start, relation, end, weight in rows:
        if relation not in NEGATIVE:
            graph.add_edge(start, end)
            graph[start][end].setdefault("edges", []).append((relation, weight))
    return graph


def brute_force(graph, verb, noun, decay=1.0, cutoff=3):
    best = 0.0
    for path in nx.all_simple_paths(graph, verb, noun, cutoff) if verb in graph and noun in graph else ():
        for edges in product(*(graph[a][b]["edges"] for a, b in pairwise(path))):
            if any(relation in COMPOSITIONAL for relation, _ in edges):
                best = max(best, sum(math.exp(-decay * place) * weight for place, (_, weight) in enumerate(edges)))
    return best


TERMS = ["b", "c", "d", "e", "f", "g"]
EDGE = st.tuples(
    st.sampled_from(TERMS),
    st.sampled_from(["IsA", "RelatedTo", "PartOf", "Antonym"]),
    st.sampled_from(TERMS),
    st.sampled_from([0.5, 1, 2, 7]),
)


@given(
    st.lists(EDGE.filter(lambda edge: edge[0] != edge[2]), min_size=5, max_size=20),
    st.sampled_from([0.0, 1.0]),
    st.sampled_from([1, 2, 3, 3]),
)
def test_eq_2_equals_brute_force_and_its_path_adds_up(tmp_path_factory, rows, decay, cutoff):
    settings = KnowledgeSettings("decayed_paths", decay=decay, max_edges=cutoff)
    found = knowledge_of(tmp_path_factory.mktemp("k"), rows).affinity(TERMS, TERMS, settings)
    for (v, verb), (n, noun) in product(enumerate(TERMS), repeat=2):
        assert found.matrix[v, n] == pytest.approx(brute_force(undirected(rows), verb, noun, decay, cutoff))
        if path := found.path(v, n):
            assert (path.terms[0], path.terms[-1], len(set(path.terms))) == (verb, noun, len(path.terms))
            assert sum(math.exp(-decay * i) * edge.weight for i, edge in enumerate(path.edges)) == pytest.approx(
                found.matrix[v, n]
            )


def test_eq_2_equals_brute_force_on_real_pairs(data, extract):
    verbs, nouns = ["whisk", "peel", "rinse"], ["spatula", "onion", "mug"]
    graph = undirected(read_assertions(data / "conceptnet/assertions-en.csv.gz")[0].iter_rows())
    near = {
        noun: graph.subgraph({noun, *graph[noun], *verbs, *(n for verb in verbs for n in graph[verb])}).copy()
        for noun in nouns
    }
    expected = [[brute_force(near[noun], verb, noun) for noun in nouns] for verb in verbs]
    assert extract.affinity(verbs, nouns, replace(PAPER_KNOWLEDGE, max_edges=3)).matrix == pytest.approx(
        np.array(expected), rel=1e-5
    )
    assert np.count_nonzero(expected) >= 6


def test_the_paper_ignores_the_household_graph():
    with pytest.raises(KgtoolError, match="load-conceptnet"):
        KnowledgeGraph().knowledge().path("open", "jar", PAPER_KNOWLEDGE)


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


def test_the_household_graph_stands_alone(caplog):
    knowledge = KnowledgeGraph().knowledge()
    verbs, nouns = household_words()
    assert len(verbs) >= 80
    assert len(nouns) >= 300
    assert knowledge.path("open", "jar").path.terms == ["open", "lidded_container", "jar"]
    assert "kgtool load-conceptnet" in caplog.text


def test_done_to_differs_from_used_for(extract):
    roles = {(found.verb, found.role) for found in extract.affordances("knife")}
    assert {("cut", "used for"), ("wash", "done to")} < roles
    assert ("cut", "done to") not in roles
    assert {("knife", "used for"), ("bread", "done to")} < {
        (found.noun, found.role) for found in extract.objects("cut", limit=40)
    }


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


def test_an_unknown_term_gets_suggestions_and_differs_from_no_path(tmp_path):
    knowledge = knowledge_of(tmp_path, KITCHEN)
    with pytest.raises(KgtoolError, match="Did you mean knife"):
        knowledge.path("cut", "knive")
    assert knowledge.path("cut", "jazz").path is None


def test_ego_graphs_and_their_exports(tmp_path):
    knowledge = knowledge_of(tmp_path, KITCHEN + "; knife IsA <b>&co 1; tool IsA thing 1")
    ego = knowledge.ego("knives")
    assert set(ego) == {"knife", "cut", "tool", "sharp", "<b>&co"}
    assert "thing" in knowledge.ego("knife", radius=2)
    write_graph(ego, tmp_path / "e.graphml")
    write_graph(ego, tmp_path / "e.svg")
    assert nx.read_graphml(tmp_path / "e.graphml")["knife"]["sharp"]["weight"] == 3
    assert "<b>&co" in [element.text for element in ElementTree.parse(tmp_path / "e.svg").iter()]


def test_similar_is_served_by_gensim(extract):
    assert "knives" in dict(extract.similar("knife")) or "blade" in dict(extract.similar("knife"))


def test_vocabularies_drawn_from_the_graph(extract):
    verbs, nouns = domain_words(extract.index, "kitchen")
    assert {"cut", "pour", "wash"} < set(verbs)
    assert {"knife", "tomato"} < set(nouns)
    assert "hammer" in set(domain_words(extract.index, "workshop")[1]) - set(nouns)
    assert tuple(map(len, open_words(extract.index))) == (500, 5000)
