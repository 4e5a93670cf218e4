"""Real parts for the tests: data files, a Neo4j server and model weights.

A test skips when its part is missing, unless KGTOOL_TESTS_REQUIRED is set, as it is in CI.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from cli.main import main
from kg import KgtoolError, KnowledgeGraph
from kgtool_support.errors import notices

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
COFFEE, COFFEE_GAZE = EXAMPLES / "coffee.mp4", EXAMPLES / "coffee-gaze.txt"
COFFEE_WORDS = ("--verbs", EXAMPLES / "verbs.txt", "--nouns", EXAMPLES / "nouns.txt")
PASSWORD = "correct-horse-9"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def missing(what):
    (pytest.fail if os.environ.get("KGTOOL_TESTS_REQUIRED") else pytest.skip)(f"needs {what}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Neo4jServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        settings = {"NEO4J_PORT": str(self.port), "NEO4J_DATA": str(self.folder), "NEO4J_PASSWORD": PASSWORD}
        log = self.folder / "output.log"
        with log.open("w") as output:
            command = [sys.executable, ROOT / "tests/neo4j_server/launch.py"]
            self.process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output)
        deadline = time.monotonic() + 400
        while "Neo4j is ready" not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                missing(f"a Neo4j that starts: {log.read_text()[-500:]}")
            time.sleep(0.2)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own stores."""
    for name in ("KGTOOL_GRAPH", "KGTOOL_DB", "NEO4J_USERNAME", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KGTOOL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("KGTOOL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        missing("the research data (KGTOOL_DATA)")
    return folder


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    if not (shutil.which("java") and shutil.which("mvn")):
        missing("Java and Maven")
    with Neo4jServer(tmp_path_factory.mktemp("neo4j")) as server:
        yield server


@pytest.fixture
def neo4j(neo4j_server):
    """The URI of an empty Neo4j database."""
    with KnowledgeGraph(neo4j_server.uri) as graph:
        for pattern in ("()-[x]->()", "(x)"):  # In batches: the real extract overruns one transaction's memory.
            wipe = f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS OF 10000 ROWS"
            graph.store.query(wipe, {}, write=True, timeout_s=120)
    return neo4j_server.uri


@pytest.fixture(params=["embedded", "neo4j"])
def address(request):
    return request.getfixturevalue("neo4j") if request.param == "neo4j" else "embedded"


@pytest.fixture
def graph(address):
    with KnowledgeGraph(address) as opened:
        yield opened


@pytest.fixture(scope="session")
def extract_home(data, tmp_path_factory):
    """A KGTOOL_HOME with the real ConceptNet and Numberbatch extracts loaded."""
    folder = tmp_path_factory.mktemp("extract")
    KnowledgeGraph("embedded", home=folder).load_conceptnet(
        data / "conceptnet/assertions-en.csv.gz", numberbatch=data / "conceptnet/numberbatch-en.txt.gz"
    )
    return folder


@pytest.fixture(scope="session")
def extract(extract_home):
    return KnowledgeGraph("embedded", home=extract_home).knowledge()


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a scratch file, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def pan(tmp_path_factory):
    from tests.pan import write_pan

    return write_pan(tmp_path_factory.mktemp("pan"))


def real_weights(model, pretrained):
    from grounding.objects.image_text_model import ImageTextModel

    try:
        return ImageTextModel(model, pretrained, precision="fp32")
    except KgtoolError as error:
        missing(f"the weights of {model}: {error}")


@pytest.fixture(scope="session")
def clip():
    """Asking for this fixture also says that a test needs these weights."""
    return real_weights("ViT-B-32-quickgelu", "openai")


@pytest.fixture(scope="session")
def siglip():
    return real_weights("ViT-B-16-SigLIP2", "webli")


@pytest.fixture(scope="session")
def vjepa2():
    """The video encoder, whose weights are here."""
    from grounding.actions.video_encoders import VJepa2Encoder

    encoder = VJepa2Encoder()
    try:
        assert encoder.motions
    except KgtoolError as error:
        missing(f"the weights of V-JEPA 2: {error}")
    return encoder


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def kgtool(capsys, monkeypatch):
    """Run the command in this process. A string with no other argument is split as a shell would."""
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(notices, name, getattr(notices, name))
    monkeypatch.setenv("KGTOOL_GRAPH", "")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(arguments[0]) if len(arguments) == 1 else list(map(str, arguments)))
        printed, code = capsys.readouterr(), stop.value.code
        return Outcome(1, printed.out, printed.err + code) if isinstance(code, str) else Outcome(code or 0, *printed)

    return run


@pytest.fixture(scope="session")
def postgresql():
    """The URL of a real server on loopback, without a database."""
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default="")).parent
    if not (programs / "initdb").exists():
        missing("PostgreSQL")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        for command in (
            [
                "initdb",
                "-D",
                "data",
                "-U",
                "kgtool",
                "--pwfile",
                "password",
                "-A",
                "scram-sha-256",
                "-E",
                "UTF8",
                "--no-sync",
            ],
            ["pg_ctl", "-D", "data", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start"],
        ):
            subprocess.run(
                [programs / command[0], *command[1:]], user=user, cwd=folder, check=True, capture_output=True
            )
        yield f"postgresql://kgtool:{PASSWORD}@127.0.0.1:{port}"
        subprocess.run(
            [programs / "pg_ctl", "-D", "data", "-m", "immediate", "stop"], user=user, cwd=folder, capture_output=True
        )


@pytest.fixture
def postgresql_url(postgresql):
    """An empty database."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgresql}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgresql}/{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """The address of an empty ledger, on each kind of database."""
    return request.getfixturevalue("postgresql_url") if request.param == "postgresql" else f"sqlite:///{tmp_path}/l.db"
