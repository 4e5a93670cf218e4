"""The one exception that kgtool raises for what a user can put right, and the logger for what they should know."""

import logging

notices = logging.getLogger("kgtool")


class KgtoolError(Exception):
    """Bad input or an unusable store. The message names the file, the cause and the remedy."""
