"""A home that cannot be written to, such as an archived study or a colleague's, can still be read."""

import ctypes
import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no read-only folders by chmod")

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
RUN_EACH = """
import contextlib, io, json, shlex, sys
from cli.main import main
outcomes = []
for command in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            main(shlex.split(command))
        except SystemExit as stop:
            outcomes.append([stop.code, printed.getvalue()])
print(json.dumps(outcomes))
"""
READS = ["status", "affordances jar", "path rinse pipette", "runs", "explain last"]
CYPHER = "cypher 'MATCH (s:Segment) RETURN count(s) AS n'"


def drop_privileges():
    """Root obeys permissions once it gives up the capability to override them."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0


def run_read_only(home, *commands):
    """Return each command's exit status, or its error, and its output."""
    paths = [home, *home.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    try:
        command = [sys.executable, "-c", RUN_EACH, *commands]
        done = subprocess.run(command, preexec_fn=drop_privileges, capture_output=True, text=True)
    finally:
        for path in paths:
            path.chmod(0o755 if path.is_dir() else 0o644)
    assert done.returncode == 0, done.stderr
    assert {home, *home.rglob("*")} == set(paths)
    return json.loads(done.stdout)


@pytest.fixture
def stored(home):
    return shutil.copytree(ROOT / "tests/stored/format-1", home)


def test_reads_are_answered_and_writes_are_refused(stored, kgtool, write, tmp_path):
    reads = [CYPHER, *READS]
    expected = [[0, kgtool(command).out] for command in reads]
    table = write("k.csv", "start,relation,end\nspatula,IsA,tool\n")
    writes = [f"add-knowledge {table}", "unload", "runs --delete last"]
    outcomes = run_read_only(stored, *reads, f"export last --to csv --out {tmp_path / 'run.csv'}", *writes)
    assert outcomes[: len(reads) + 1] == [*expected, [0, ""]]
    for error, _ in outcomes[-len(writes) :]:
        assert str(stored) in error
        assert "readonly" in error.replace("-", "")


def test_an_older_ledger_and_a_missing_index_are_no_obstacle(stored, kgtool):
    *outcomes, (error, _) = run_read_only(stored, *READS, CYPHER)
    assert outcomes == [[0, kgtool(command).out] for command in READS]
    assert "read-only" in error
