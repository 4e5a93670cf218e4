"""Whole studies: crashes, several processes at once, and a real Ray cluster."""

import os
import random
import secrets
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest import mock

import psutil
import pytest

from study import Ledger, Workspace, find_recordings
from study.runs.ledger.tables import runs
from tests.builders import assertions
from tests.conftest import COFFEE, COFFEE_WORDS, PASSWORD, ROOT, free_port
from tests.scripted import WORDS, scripted

RAY_LOGIN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}
BATCH = """
import sys
from study import Workspace, find_recordings
from tests.scripted import scripted
recognizer = scripted()
print("ready", flush=True)
with Workspace() as workspace:
    workspace.infer(recognizer, find_recordings(sys.argv[1:]))
"""


@pytest.fixture
def files(write):
    rng = random.Random(0)
    return [
        write(f"{number}.rec", "".join(f"{rng.choice(WORDS.verbs)} {rng.choice(WORDS.nouns)}\n" * 2 for _ in range(3)))
        for number in range(8)
    ]


def batch(files, **environment):
    process = subprocess.Popen(
        [sys.executable, "-c", BATCH, *files], cwd=ROOT, env=os.environ | environment, stdout=subprocess.PIPE
    )
    assert process.stdout.readline() == b"ready\n"
    return process


def in_graph(workspace, run):
    text = "MATCH (:Run {id: $run})-[:HAS_SEGMENT]->(s) RETURN s.file, s.start_s, s.verb, s.noun ORDER BY s.file, s.start_s"
    return [tuple(row.values()) for row in workspace.cypher(text, {"run": run})]


def as_rows(timeline):
    return [(segment.file, segment.start_s, segment.verb, segment.noun) for segment in timeline]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_twenty_kills_each_end_as_an_undisturbed_run(files, tmp_path, monkeypatch):
    undisturbed, start = batch(files, SCRIPTED_LOG=str(tmp_path / "log"), SCRIPTED_DELAY_S="0.05"), time.monotonic()
    assert undisturbed.wait() == 0
    span_s, expected, rng = time.monotonic() - start, Ledger().timeline(Ledger().run("last").id), random.Random(0)
    for trial in range(20):
        monkeypatch.setenv("KGTOOL_HOME", str(tmp_path / f"home{trial}"))
        monkeypatch.setenv("SCRIPTED_LOG", str(log := tmp_path / f"log{trial}"))
        process = batch(files, SCRIPTED_DELAY_S="0.05")
        time.sleep(rng.uniform(0, span_s))
        process.send_signal(signal.SIGKILL if trial % 4 else signal.SIGINT)
        process.wait()
        with Workspace() as workspace:
            if not any(run.finished for run in workspace.ledger.runs()):
                workspace.infer(scripted(), find_recordings(files))
            (run,) = workspace.ledger.runs()
            assert workspace.ledger.timeline(run.id) == expected
            assert in_graph(workspace, run.id) == as_rows(expected)
        assert len(log.read_text().splitlines()) <= len(files) + 1, "only the recording under way is done again"


def test_changed_input_starts_a_new_run(files):
    with Workspace() as workspace:
        first = workspace.infer(scripted(), find_recordings(files))
        workspace.ledger._database.execute(runs.update().values(finished=False))
        files[0].write_text("put cup")
        assert workspace.infer(scripted(), find_recordings(files)).run != first.run


def test_several_processes_share_one_home(files, write):
    def command(*arguments):
        return subprocess.Popen([sys.executable, "-m", "cli.main", *arguments], stdout=subprocess.DEVNULL)

    others = [command("load-conceptnet", write("a.csv", assertions())), command("cypher", "MATCH (n) RETURN count(n)")]
    assert [process.wait() for process in (*others, batch(files), batch(files))] == [0] * 4
    with Workspace() as workspace:
        first, second = (run.id for run in workspace.ledger.runs())
        for run in (first, second):
            assert in_graph(workspace, run) == as_rows(workspace.ledger.timeline(run)) != []
        assert workspace.status()["conceptnet_edges"] == 14


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A head node that runs no task, and a worker node, on loopback. Ray would swap 127.0.0.1 for an outer address."""
    folder, address = tmp_path_factory.mktemp("ray"), f"127.0.0.2:{free_port()}"
    environment = os.environ | {
        "RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": str(ROOT), "NEO4J_PASSWORD": PASSWORD,
        "KGTOOL_HOME": str(folder / "home"), "SCRIPTED_LOG": str(folder / "log"), "SCRIPTED_DELAY_S": "0.5", **RAY_LOGIN,
    }  # fmt: skip
    start = [
        Path(sys.executable).with_name("ray"),
        "start",
        "--block",
        "--node-ip-address=127.0.0.2",
        "--object-store-memory=100000000",
    ]
    head = ["--head", f"--port={address[10:]}", "--num-cpus=0", "--include-dashboard=false", "--disable-usage-stats"]
    nodes = []
    try:
        for name, role in (("head", head), ("worker", [f"--address={address}", "--num-cpus=2"])):
            with (log := folder / f"{name}.txt").open("w") as output:
                nodes.append(
                    subprocess.Popen(
                        [*start, *role], env=environment, stdout=output, stderr=output, start_new_session=True
                    )
                )
            wait_for(lambda: "runtime started" in log.read_text() or nodes[-1].poll() is not None)
            assert nodes[-1].poll() is None, log.read_text()
        with mock.patch.dict(os.environ, RAY_LOGIN):
            yield address, folder / "log"
    finally:
        for node in nodes:
            with suppress(ProcessLookupError):
                os.killpg(node.pid, signal.SIGKILL)


def test_ray_survives_a_dead_worker_and_a_stopped_neo4j(cluster, neo4j, neo4j_server, postgresql_url, files, caplog):
    address, log = cluster
    log.write_text("")

    def sabotage():
        wait_for(lambda: len(log.read_text().splitlines()) >= 2)
        os.kill(int(log.read_text().split()[-1]), signal.SIGKILL)
        wait_for(lambda: len(log.read_text().splitlines()) >= 5)
        neo4j_server.stop()

    with Workspace(neo4j, postgresql_url) as workspace, ThreadPoolExecutor(1) as thread:
        recognizer, mishaps = scripted(knowledge=workspace.graph.knowledge()), thread.submit(sabotage)
        try:
            result = workspace.infer(recognizer, find_recordings(files), ray=address)
        finally:
            mishaps.result()
            neo4j_server.start()
    assert list(result.timeline) == [segment for file in files for segment in recognizer.recognize(file)]
    assert max(Counter(log.read_text().split()[::2]).values()) == 2
    assert "will reach the graph at the next chance" in caplog.text
    with Workspace(neo4j, postgresql_url) as workspace:
        assert in_graph(workspace, result.run) == as_rows(result.timeline)


def test_ray_runs_the_real_model_as_one_process_does(cluster, clip, kgtool):
    command = ("infer", COFFEE, *COFFEE_WORDS, "--preset", "fast", "--format", "json")
    assert kgtool(*command, "--ray", cluster[0]).json["segments"] == kgtool(*command).json["segments"]


def test_a_local_ray_listens_on_loopback_alone(files, tmp_path):
    code = BATCH.replace("sys.argv[1:])", "sys.argv[1:]), ray='local'")
    environment = os.environ | {
        "PYTHONPATH": str(ROOT),
        "SCRIPTED_LOG": str(log := tmp_path / "log"),
        "SCRIPTED_DELAY_S": "0.3",
    }
    with psutil.Popen([sys.executable, "-c", code, *files], env=environment, stdout=subprocess.DEVNULL) as driver:
        wait_for(lambda: log.exists() or driver.poll() is not None)
        addresses = set()
        for process in (driver, *driver.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                addresses |= {one.laddr.ip for one in process.net_connections() if one.status == psutil.CONN_LISTEN}
    assert driver.returncode == 0
    assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}
