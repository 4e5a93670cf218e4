"""What `--help` tells a person who has read neither paper, and the options that come before a command."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

from docs.reference import all_commands, help_text, reference
from tests.conftest import ROOT

COMMANDS = {name: command for command, name in all_commands()}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_whole_and_plain(name):
    command = COMMANDS[name]
    assert [parameter.name for parameter in command.params if not parameter.help] == []
    text = help_text(command, name, width=80)
    assert "…" not in text
    assert not re.search(r"AFE|CRUE|N_min|ALGO|ExACT|[Ee]q\. \d", text)


def test_commands_are_grouped_by_job_and_options_by_topic(kgtool):
    assert all(command.rich_help_panel for command in COMMANDS["kgtool"].commands.values())
    assert "Start here" in kgtool("--help").out
    assert "Labels to choose among" in kgtool("infer --help").out


def test_the_reference_does_not_depend_on_the_terminal():
    script = "import sys; from docs.reference import reference; sys.stdout.buffer.write(reference().encode())"
    terminal = {"COLUMNS": "40", "TERMINAL_WIDTH": "50", "FORCE_COLOR": "1", "GITHUB_ACTIONS": "true", "TERM": "dumb"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | terminal, cwd=ROOT)
    assert printed.decode() == reference()


def test_version(kgtool):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert kgtool("--version").out == f"kgtool {project['version']}\n"


def test_a_graph_given_before_the_command_holds_for_that_command_alone(kgtool, monkeypatch):
    environment = dict(os.environ)
    assert "must be `embedded` or a Neo4j URI" in kgtool("--graph nonsense status").err
    assert os.environ == environment
    assert kgtool("status").code == 0
    assert kgtool("--graph nonsense status --graph embedded").code == 0

    monkeypatch.setenv("KGTOOL_GRAPH", "nonsense")
    assert kgtool("status").code == 1
    assert kgtool("--graph embedded path open jar").code == 0
