"""The `kgtool` command: parse, call the library, print. Imports are made inside commands, to keep start-up quick."""

from kgtool_support.threads import shorten_spinning

shorten_spinning()
