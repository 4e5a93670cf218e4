"""Find the ELAN and BORIS files in a folder, and read the codings of each."""

from collections.abc import Iterator
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, input_file
from study.coding.boris import PROJECT_SUFFIXES, event_tables, read_boris
from study.coding.coding import Coding
from study.coding.elan import Tiers, read_elan
from study.coding.selection import listed
from study.coding.videos import told_apart

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
HIDDEN_PREFIXES = (".", "~$")
"""The second starts the lock file that Excel keeps beside an open workbook."""
MAX_REASONS = 3
"""How many skipped files or observations an error explains."""


def read_codings(path: StrPath, tiers: Tiers | None = None) -> list[Coding]:
    """Return the codings in a file, or in a folder and its subfolders, in order of path. Hidden files are ignored.

    A file or an observation that cannot be used is skipped with a warning. A coding that two files hold, such as a
    project and its table, is returned once. `tiers` names the tiers to read in ELAN files, if they are not the ones
    that kgtool writes. Raises `KgtoolError` if no coding is left.
    """
    codings: list[Coding] = []
    skipped: list[str] = []
    strays = []
    for file in _candidates(Path(path)):
        try:
            found = _read_file(file, tiers or Tiers(), skipped)
        except KgtoolError as error:
            skipped.append(str(error))
        except OSError as error:
            skipped.append(f"{file}: it cannot be read ({error.strerror}).")
        else:
            codings += found or []
            if found is None:
                strays.append(file.name)
    if not codings:
        nothing = (
            f"{path}: no ELAN file (.eaf), BORIS observation (.boris) or table of BORIS's events is here. A table "
            "needs rows with a Behavior, and either Start (s) and Stop (s), or Time and Behavior type."
        )
        raise KgtoolError(" ".join(skipped[:MAX_REASONS]) or nothing)
    for reason in skipped:
        notices.warning("Skipped %s", reason)
    if strays:
        notices.info("These hold no coding, and are skipped: %s.", listed(strays))
    return list(dict.fromkeys(told_apart(codings)))


def coding_files(path: Path) -> Iterator[Path]:
    """Yield the files that `read_codings` finds codings in, or would if they were sound."""
    for file in _candidates(path):
        try:
            is_coding = file.suffix.lower() not in TABLE_SUFFIXES or bool(event_tables(file))
        except (KgtoolError, OSError):
            is_coding = False
        if is_coding:
            yield file


def _candidates(path: Path) -> list[Path]:
    if not path.is_dir():
        return [input_file(path)]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.name.lower().endswith((".eaf", *PROJECT_SUFFIXES, *TABLE_SUFFIXES))
        and not any(part.startswith(HIDDEN_PREFIXES) for part in file.relative_to(path).parts)
        and file.is_file()
    ]


def _read_file(file: Path, tiers: Tiers, skipped: list[str]) -> list[Coding] | None:
    """Return a file's codings, or None if it is of another kind."""
    if file.suffix.lower() == ".eaf":
        return read_elan(file, tiers)
    return read_boris(file, skipped)
