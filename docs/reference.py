"""Write docs/cli.md from the commands' own help: python -m docs.reference"""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

from typer import rich_utils
from typer.main import get_command

from cli.main import app

WIDTH = 100
INTRODUCTION = """# Commands

Generated from `--help` by `python -m docs.reference`. Results go to standard output, and progress and notices to
standard error. Bad input exits with status 1 and one message.

`--format table` rounds numbers for reading; `json` and `csv` keep every digit. In CSV, a nested value becomes columns
with dotted names, such as `models.best`, and a list of plain values is one cell with `; ` between them.
"""


def help_text(command, name: str, *, width: int = WIDTH) -> str:
    """What `--help` prints for a command, without colour, whatever the terminal and the environment."""
    console_settings = patch.multiple(rich_utils, MAX_WIDTH=width, FORCE_TERMINAL=False, COLOR_SYSTEM=None)
    with console_settings, redirect_stdout(io.StringIO()) as printed:
        command.get_help(command.context_class(command, info_name=name, terminal_width=width))
    return "\n".join(line.rstrip() for line in printed.getvalue().splitlines()).strip("\n")


def all_commands(command=None, name: str = "kgtool") -> Iterator[tuple]:
    """Each command and group with its full name, in the order of `--help`. By default it starts from `kgtool`."""
    command = command or get_command(app)
    yield command, name
    for child_name, child in getattr(command, "commands", {}).items():
        yield from all_commands(child, f"{name} {child_name}")


def reference() -> str:
    """The text of docs/cli.md."""
    sections = [
        f"## {name.removeprefix('kgtool ')}\n\n```text\n{help_text(command, name)}\n```\n"
        for command, name in all_commands()
    ]
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    Path(__file__).with_name("cli.md").write_text(reference(), "utf-8")
