import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

import pytest

from kg import KnowledgeGraph
from kg.stores.base import CodingGraph, RunGraph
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


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"text" * 3000,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096].ljust(len(content), b"\0"),
        lambda content: content[:4096] + random.Random(0).randbytes(len(content) - 4096),
    ],
    ids=["emptied", "overwritten", "cut short", "zeroed", "scrambled"],
)
def test_a_damaged_embedded_file_is_kept_and_rebuilt(files, damage):
    graph = KnowledgeGraph()
    graph.load_conceptnet(files[0])
    file = Path(graph.store.address)
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    assert len(edges(graph)) == 14
    assert [kept.read_bytes() for kept in file.parent.glob("damaged-*")] == [damaged]


def test_the_users_files_beside_the_graph_are_left_alone(files, write):
    graph = KnowledgeGraph()
    names = ("ladybug-0.22.db.bak", "ladybug-0.22.db.wal.old", ".partial-mine/notes")
    theirs = [write(f"home/graph/{name}", "mine") for name in names]
    graph.load_conceptnet(files[0])
    graph.unload()
    assert [file.read_text() for file in theirs] == ["mine"] * 3


def printed_by(script):
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_the_embedded_graph_works_in_a_limited_address_space(files):
    script = f"""
        import resource, kg, ladybug, polars, psutil, pyarrow
        polars.DataFrame({{"a": [1]}}).group_by("a").len()  # Its threads, one for each core, take address space too.
        limit = psutil.Process().memory_info().vms + (3 << 30) + psutil.cpu_count() * (256 << 20)
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        graph = kg.KnowledgeGraph()
        graph.load_conceptnet({str(files[0])!r}, numberbatch={str(files[1])!r})
        print(graph.cypher("MATCH ()-[r {{source: 'conceptnet'}}]->() RETURN count(r) AS n"))
    """
    assert printed_by(script) == "[{'n': 14}]"


@pytest.mark.skipif(not hasattr(os, "setuid"), reason="It needs POSIX permissions.")
def test_the_embedded_graph_in_a_read_only_folder_can_be_read(files):
    with tempfile.TemporaryDirectory() as home:  # Unlike pytest's folders, another user can reach this one.
        KnowledgeGraph(home=home).load_conceptnet(files[0])
        for path in (Path(home), *Path(home).rglob("*")):
            path.chmod(0o555)
        script = f"""
            import os, pathlib, kg
            from kg.stores.embedded import EmbeddedStore
            store = EmbeddedStore(pathlib.Path({home!r}, "graph"))
            store.state()  # This finishes the imports, which another user may be unable to read.
            if os.getuid() == 0:  # Permissions do not bind root.
                os.setuid(65534)
            print(sorted(store.state().layers), store.query("RETURN 1 AS n", {{}}, write=False, timeout_s=9))
            try:
                store.clear()
            except kg.KgtoolError as error:
                print(error)
        """
        answers, refusal = printed_by(script).splitlines()
    assert answers == "['conceptnet', 'household'] (['n'], [[1]])"
    assert "is read-only" in refusal


def test_a_node_whose_key_the_index_has_lost_still_becomes_current(tmp_path):
    """With these very ids, the second part makes Ladybug 0.22 lose one of the first part's keys."""
    ids = [f"65ee4653722f/recording-{1 + index // 10_000}/{1 + index % 10_000}" for index in range(100_000)]
    store = EmbeddedStore(tmp_path)
    store.clear()
    for half in (ids[:50_000], ids[50_000:]):
        part = RunGraph()
        part.nodes["Fixation"] += [{"id": key, "recording": "a", "inferred": True, "current": False} for key in half]
        store.publish(part)
    store.publish_codings([CodingGraph("a", "1", None, dict.fromkeys(ids), {})])
    assert store.query("MATCH (f:Fixation {current: true}) RETURN count(f)", {}, write=False, timeout_s=60)[1] == [
        [len(ids)]
    ]
