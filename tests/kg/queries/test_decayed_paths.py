import math
from dataclasses import replace
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg import PAPER_KNOWLEDGE, KgtoolError, KnowledgeGraph, KnowledgeSettings
from kg.queries.decayed_paths import decayed_weight
from kg.relations import COMPOSITIONAL, NEGATIVE
from kg.sources.conceptnet import read_assertions
from tests.kg.builders import knowledge_of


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


def test_a_path_weighs_the_same_whole_or_in_two_parts():
    weights = np.array([[2.0, 7.0, 0.5]])
    expected = pytest.approx([2 + 7 / math.e + 0.5 / math.e**2])
    assert decayed_weight(weights, 1.0) == expected
    assert decayed_weight(weights[:, :2], 1.0) + decayed_weight(weights[:, 2:], 1.0, first_position=2) == expected
