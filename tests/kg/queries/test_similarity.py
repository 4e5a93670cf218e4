def test_similar_is_served_by_gensim(extract):
    assert "knives" in dict(extract.similar("knife")) or "blade" in dict(extract.similar("knife"))
