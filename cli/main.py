"""The application, and the one place where errors and notices reach the terminal."""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer
from tqdm import tqdm

from cli import coding, events, gaze, knowledge, measures, recognition, results, review, search, stores
from cli.options import GraphOption
from kgtool_support.errors import KgtoolError, notices

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's usual threshold, reading a large study spends nearly half its time looking for garbage."""

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")
for job in (recognition, review, results, search, measures, gaze, coding, knowledge, stores):
    app.add_typer(job.app)
app.add_typer(events.app, name="events", rich_help_panel=events.JOB)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"kgtool {version('kgtool')}")
        raise typer.Exit


@app.callback()
def root(
    context: typer.Context,
    graph: GraphOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say what the wearer of a camera is doing, with no training labels, and show why.

    Start here:
      kgtool infer video.mp4   say what is done, and when
      kgtool explain last      say why
      kgtool review            watch the result and correct it

    `kgtool COMMAND --help` gives a command's options.
    """
    if graph and context.invoked_subcommand:
        # Given before the command, --graph is the default of the command's own --graph.
        context.default_map = {context.invoked_subcommand: {"graph": graph}}


class NoticeHandler(logging.Handler):
    """Writes notices above any progress bar. Each is written once, though a command may read a file several times."""

    def __init__(self) -> None:
        super().__init__()
        self._written: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._written:
            self._written.add(message)
            tqdm.write(message, sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, by default the process's own, and exit. Bad input exits with status 1 and one message."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    notices.handlers = [NoticeHandler()]
    notices.propagate = False
    notices.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # Libraries' own logs are not for our users.
    _set_encodings()
    try:
        try:
            app(arguments, prog_name="kgtool")
        finally:
            _flush_results()
    except KgtoolError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        sys.exit(1)  # The reader, such as `head`, has all that it wants.
    except OSError as error:
        cause = error.strerror or error
        sys.exit(f"Error: {error.filename}: {cause}" if error.filename else f"Error: {cause}")


def _set_encodings() -> None:
    """Write UTF-8 to files and pipes, where Windows would use a code page. What cannot be encoded is escaped."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _flush_results() -> None:
    """Write what is still buffered. If that fails, drop it, or Python would report the failure again as it exits."""
    if sys.stdout is None:
        return
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


if __name__ == "__main__":
    main()
