"""Loading and querying the graph, beside zcat, conceptnet-lite, networkx and plain Cypher.

Arguments: any of `embedded`, `neo4j` and `neo4j-full`. Set PEER_PYTHON to a Python that has conceptnet-lite.
"""

import gzip
import os
import shutil
import sys
import time

import networkx as nx

from benchmarks.common import EXTRACT, VECTORS, epic_words, kgtool, quickest, run_parts, scratch, show, timed
from benchmarks.synthetic import stand_in
from kg import KnowledgeGraph
from kg.sources.conceptnet import read_assertions
from tests.conftest import PASSWORD, Neo4jServer

LITE = """
import sys
from pathlib import Path
from conceptnet_lite import db
db.load_dump_to_db(Path(sys.argv[1]), sys.argv[2], edge_count=719_968, delete_dump=False)
"""


def embedded() -> None:
    (assertions, vectors), full, small = stand_in(), scratch(), scratch()
    zcat = timed("sh", "-c", 'zcat "$0" | wc -l', assertions)
    load = kgtool(full, "load-conceptnet", assertions)
    show(
        "Synthetic assertions: zcat, load", zcat.output.strip(), zcat, load, f"{load.seconds / zcat.seconds:.2f} times"
    )
    show("Synthetic vectors, on top", kgtool(full, "load-conceptnet", "--numberbatch", vectors))
    load = kgtool(small, "load-conceptnet", EXTRACT)
    show("Extract", load)
    if peer := os.environ.get("PEER_PYTHON"):
        with gzip.open(EXTRACT) as packed, (small / "dump.csv").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        lite = timed(peer, "-c", LITE, small / "dump.csv", small / "lite.db")
        show("conceptnet-lite on the extract, unpacked", lite, f"kgtool {lite.seconds / load.seconds:.1f} times faster")
    kgtool(small, "load-conceptnet", "--numberbatch", VECTORS)

    graph = nx.MultiGraph(read_assertions(EXTRACT)[0].select("start", "end").iter_rows())
    for name, searched in (("Graph", nx.Graph(graph)), ("MultiGraph", graph)):
        start = time.perf_counter()
        paths = sum(1 for _ in nx.all_simple_paths(searched, "cut", "bread", cutoff=3))
        show(f"networkx {name}, cut-bread on the extract", f"{paths} paths", f"{time.perf_counter() - start:.2f} s")
    (config := small / "three.toml").write_text("max_edges = 3")
    for name, options in (("default", []), ("eq. 2, three edges", ["--preset", "paper", "--config", config])):
        timings = (quickest(lambda: kgtool(home, "affinity", *epic_words(), *options), 2) for home in (small, full))  # noqa: B023
        show(f"97 x 300, {name}: extract, synthetic", *timings)
    show("import torch", quickest(lambda: timed(sys.executable, "-c", "import torch")))
    for query in ("ego knife", "path cut bread", "affordances knife", "objects pour", "similar knife", "status"):
        show(f"{query}, synthetic", quickest(lambda: kgtool(full, *query.split())))  # noqa: B023
    (own := full / "own.csv").write_text("pipette,UsedFor,pour\n")
    show("add-knowledge, synthetic", kgtool(full, "add-knowledge", own))


def neo4j() -> None:
    """Each side gets a new server, and both times include reading the file."""
    with Neo4jServer(scratch()) as server, KnowledgeGraph(server.uri, home=scratch()) as graph:
        start = time.perf_counter()
        graph.cypher("CREATE CONSTRAINT FOR (c:Concept) REQUIRE c.name IS UNIQUE", write=True)
        for (relation,), edges in read_assertions(EXTRACT)[0].group_by("relation"):
            text = (
                "UNWIND $rows AS row MERGE (a:Concept {name: row.start}) MERGE (b:Concept {name: row.end}) "
                f"MERGE (a)-[r:`{relation}`]->(b) SET r.weight = row.weight, r.source = 'conceptnet'"
            )
            for batch in edges.drop("relation").iter_slices(10_000):
                graph.store.query(text, {"rows": batch.to_dicts()}, write=True, timeout_s=600)
        plain = time.perf_counter() - start
    with Neo4jServer(scratch()) as server, KnowledgeGraph(server.uri, home=scratch()) as graph:
        start = time.perf_counter()
        graph.load_conceptnet(EXTRACT)
        ours = time.perf_counter() - start
        show("Extract into Neo4j: UNWIND MERGE, kgtool, times faster", plain, ours, f"{plain / ours:.2f}")
        text = "MATCH p = (:KgtoolConcept {name: 'cut'})-[*1..3]-(:KgtoolConcept {name: 'bread'}) RETURN count(p) AS n"
        for attempt in ("first", "again"):
            start = time.perf_counter()
            show(
                f"Neo4j's match, cut-bread, {attempt}",
                graph.cypher(text, timeout_s=120),
                f"{time.perf_counter() - start:.2f} s",
            )


def neo4j_full() -> None:
    assertions, vectors = stand_in()
    with Neo4jServer(scratch()) as server:
        home = scratch()
        for arguments in ([assertions], ["--numberbatch", vectors]):
            show(
                "Synthetic, into Neo4j with a 2 GB heap",
                kgtool(home, "load-conceptnet", *arguments, "--graph", server.uri),
            )
        show(
            kgtool(
                home, "cypher", "MATCH (c:Concept) RETURN count(c), count(c.embedding)", "--graph", server.uri
            ).output
        )


if __name__ == "__main__":
    os.environ["NEO4J_PASSWORD"] = PASSWORD
    run_parts(embedded, neo4j, neo4j_full)
