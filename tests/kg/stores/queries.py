"""Cypher that the tests of both stores ask."""

EDGES = "MATCH (a:Concept)-[r]->(b:Concept) WHERE r.source = $source RETURN a.name AS a, type(r) AS r, b.name AS b, r.weight AS w"


def edges(graph, source="conceptnet"):
    return {tuple(row.values()) for row in graph.cypher(EDGES, {"source": source})}


def count(graph, pattern):
    return graph.cypher(f"MATCH {pattern} RETURN count(*) AS n")[0]["n"]
