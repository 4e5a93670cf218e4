"""Whose a run is. Several people may share one ledger, and `last` must mean each one's own run."""

import getpass
import uuid
from pathlib import Path

from kgtool_support.files import locked, replacing

HOME_ID_FILE = "home.id"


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
