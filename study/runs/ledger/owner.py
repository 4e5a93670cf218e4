"""Whose a run or a correction is. Several people may share one ledger."""

import getpass
import uuid
from pathlib import Path

from kgtool_support.errors import KgtoolError
from kgtool_support.files import locked, replacing

HOME_ID_FILE = "home.id"
MAX_CODER_CHARS = 100


def user_name() -> str:
    """Return the name that this user logged in with, which is empty for a nameless user in a container."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def home_id(home: Path) -> str:
    """Return the random name of a home folder, which is empty until a run has been started from it.

    It tells apart two people who are both called `admin` on their own machines.
    """
    file = home / HOME_ID_FILE
    return file.read_bytes().hex()[:32] if file.is_file() else ""


def ensure_home_id(home: Path) -> str:
    """Return the random name of a home folder, after giving it one if it has none."""
    with locked(home / "ledger.lock"):
        if not home_id(home):
            with replacing(home / HOME_ID_FILE) as draft:
                draft.write_bytes(uuid.uuid4().bytes)
    return home_id(home)


def coder_name(given: str | None) -> str:
    """Return the name to store corrections under: `given`, or the login name. Raises `KgtoolError` if it is unfit."""
    name = " ".join((user_name() or "coder" if given is None else given).split())
    if not 0 < len(name) <= MAX_CODER_CHARS or not name.isprintable():
        raise KgtoolError(f"A coder's name is 1 to {MAX_CODER_CHARS} printable characters. Pass another --coder.")
    return name
