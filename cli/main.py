"""The application, and the one place where errors and notices reach the terminal."""

import logging
import os
import sys

import typer
from tqdm import tqdm

from cli import coding, events, knowledge, recognition, results
from cli.options import GraphOption
from kgtool_support.errors import KgtoolError, notices

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (recognition.app, results.app, coding.app, knowledge.app):
    app.add_typer(commands)
app.add_typer(events.app, name="events")


@app.callback()
def root(graph: GraphOption = None) -> None:
    """Say what the wearer of a camera is doing, with no training labels, and show why."""
    if graph:
        os.environ["KGTOOL_GRAPH"] = graph


class AboveProgressBars(logging.Handler):
    """Says each thing once, though a command may read a recording several times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            tqdm.write(message, sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    notices.handlers, notices.propagate = [AboveProgressBars()], False
    notices.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # Libraries' own logs are not for our users.
    try:
        app(arguments, prog_name="kgtool")
    except KgtoolError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")


if __name__ == "__main__":
    main()
