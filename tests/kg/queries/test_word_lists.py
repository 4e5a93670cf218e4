from kg.queries.word_lists import domain_words, open_words


def test_vocabularies_drawn_from_the_graph(extract):
    verbs, nouns = domain_words(extract.index, "kitchen")
    assert {"cut", "pour", "wash"} < set(verbs)
    assert {"knife", "tomato"} < set(nouns)
    assert "hammer" in set(domain_words(extract.index, "workshop")[1]) - set(nouns)
    assert tuple(map(len, open_words(extract.index))) == (500, 5000)
