"""Write docs/cli.md from the commands' own help: python -m docs.reference"""

from collections.abc import Iterator
from pathlib import Path

from typer.main import get_command

from cli.main import app

INTRODUCTION = """# Commands

Generated from `--help` by `python -m docs.reference`. Results go to standard output, and progress and notices to
standard error. Bad input exits with status 1 and one message.
"""


def sections(command, name: str) -> Iterator[str]:
    context = command.context_class(command, info_name=name, terminal_width=116, max_content_width=116)
    if not hasattr(command, "commands"):
        yield f"## {name.removeprefix('kgtool ')}\n\n```text\n{command.get_help(context)}\n```\n"
    for child, inner in getattr(command, "commands", {}).items():
        yield from sections(inner, f"{name} {child}")


def reference() -> str:
    return "\n".join([INTRODUCTION, *sections(get_command(app), "kgtool")])


if __name__ == "__main__":
    Path(__file__).with_name("cli.md").write_text(reference(), "utf-8")
