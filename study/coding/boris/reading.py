"""Read the codings in a BORIS project, or in a table that BORIS exported."""

from pathlib import Path

from study.coding.boris.events import ObservationError
from study.coding.boris.observation import codings_of
from study.coding.boris.projects import project_observations
from study.coding.boris.tables import event_tables, table_observations
from study.coding.coding import Coding

PROJECT_SUFFIXES = (".boris", ".boris.gz")


def read_boris(file: Path, skipped: list[str]) -> list[Coding] | None:
    """Return a coding for each observation, video and subject, or None if the file is some other table.

    An observation that cannot be used is left out, and the reason is added to `skipped`. Raises `KgtoolError` if the
    file as a whole is malformed.
    """
    if file.name.lower().endswith(PROJECT_SUFFIXES):
        observations = project_observations(file)
    elif tables := event_tables(file):
        observations = [observation for table in tables for observation in table_observations(table)]
    else:
        return None
    codings = []
    for name, read in observations:
        try:
            codings += codings_of(read(), file)
        except ObservationError as error:
            skipped.append(f"{file}, observation {name!r}: {error}")
    return codings
