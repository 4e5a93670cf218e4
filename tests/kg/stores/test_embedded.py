import subprocess
import sys
from textwrap import dedent

import pytest

from kg import KnowledgeGraph
from kg.stores.embedded import EmbeddedStore
from tests.builders import assertions
from tests.kg.stores.queries import count, edges


@pytest.mark.parametrize(
    "mishap",
    [
        "EmbeddedStore._add_links = lambda *_: os.kill(os.getpid(), 9)",
        "EmbeddedStore._save = lambda *_: os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(graph.store.file) + 4096,) * 2)",
    ],
    ids=["killed while storing", "killed at the end", "disk full"],
)
def test_a_mishap_leaves_the_embedded_graph_as_it_was(files, write, mishap):
    graph = KnowledgeGraph()
    graph.load_conceptnet(files[0])
    before = edges(graph), graph.knowledge().version
    larger = write("b.csv", assertions(";".join(f"a{n} IsA b{n} 1" for n in range(50_000))))
    script = f"""
        import os, resource, kg
        from kg.stores.embedded import EmbeddedStore
        graph = kg.KnowledgeGraph()
        {mishap}
        graph.load_conceptnet({str(larger)!r})
    """
    assert subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True).returncode != 0
    assert (edges(graph), graph.knowledge().version) == before
    graph.load_conceptnet(larger)
    assert count(graph, "()-[r:IsA {source: 'conceptnet'}]->()") == 50_000
    assert not list(graph.home.glob("graph/.partial-*"))


def test_a_lost_embedded_file_is_rebuilt_without_its_sources(files):
    graph = KnowledgeGraph()
    graph.load_conceptnet(files[0], numberbatch=files[1])
    assert isinstance(graph.store, EmbeddedStore)
    for file in (*files, graph.store.file):
        file.unlink()
    assert len(edges(graph)) == 14
