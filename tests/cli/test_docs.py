"""The docs' commands, queries and code are run as they are written."""

import pkgutil
import re
import shlex
import shutil
import subprocess

import pytest
from typer.main import get_command

from cli.main import app
from docs.reference import reference
from kg.sources import download
from study import Recognizer, Workspace, find_recordings
from tests.builders import assertions, vectors
from tests.conftest import EXAMPLES, ROOT
from tests.scripted import WORDS, ScriptedLooks


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def lines(page, language="sh"):
    return [
        shlex.split(line, comments=True)
        for block in blocks(page, language)
        for line in block.replace("\\\n", "").splitlines()
    ]


@pytest.fixture
def checkout(tmp_path, monkeypatch, clip):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_commands_run(checkout, siglip, vjepa2, kgtool, write, monkeypatch, page):
    local = {
        download.ASSERTIONS: write("a.csv", assertions()),
        download.NUMBERBATCH: write("n.txt", vectors("knife jar")),
    }
    monkeypatch.setattr(download, "fetch", lambda remote, _: local[remote])
    for program, *arguments in lines(page):
        if program == "make":  # The tests are themselves run by make; here, its recipe for the demo is.
            recipe = subprocess.run(
                ["make", "-n", "-o", ".venv/installed", *arguments],
                cwd=ROOT,
                capture_output=True,
                text=True,
                check=True,
            )
            arguments = (
                shlex.split(recipe.stdout.split("kgtool ")[-1].split("make[")[0].replace("\\\n", ""))
                if arguments == ["demo"]
                else []
            )
        if program != "source" and arguments:
            outcome = kgtool(shlex.join(arguments))
            assert outcome.code == 0, (arguments, outcome.err)


def test_the_papers_recipes_parse():
    for _, *arguments in lines("docs/papers.md", "console"):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        assert command.make_context("kgtool", arguments).params


def test_the_python_page_runs(checkout):
    exec("\n".join(blocks("docs/python.md", "python")), names := {})
    assert {segment.noun for segment in names["answers"] if segment} <= {"cup", "coffee"}
    assert any(names["answers"])


def test_every_query_answers_on_both_stores(address, write):
    queries = blocks("docs/cypher.md", "cypher")
    with Workspace(address) as workspace:
        workspace.graph.add_knowledge(write("k.csv", blocks("docs/formats.md", "text")[1]))
        recordings = find_recordings([write("a.rec", "take milk\ntake milk\nopen milk\nopen milk\nopen jar\n")])
        workspace.infer(Recognizer(WORDS, front_end=ScriptedLooks()), recordings, looks=True)
        assert [query for query in queries if not workspace.cypher(query)] == []
    assert len(queries) >= 12


def test_the_reference_is_current():
    assert (ROOT / "docs/cli.md").read_text("utf-8") == reference(), "run: python -m docs.reference"


def test_the_method_names_real_functions():
    names = re.findall(
        r"`((?:kg|grounding|reasoning|study|exact_bridge)\.[\w.]+)`", (ROOT / "docs/method.md").read_text("utf-8")
    )
    assert len(names) > 20
    assert all(map(pkgutil.resolve_name, names))
