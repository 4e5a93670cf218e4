"""Standard output when it is not a terminal."""

import os
import subprocess
import sys

KGTOOL = [sys.executable, "-m", "cli.main"]


def test_redirected_output_is_utf8_whatever_the_code_page(write):
    table = write("k.csv", "start,relation,end\n茶,IsA,café\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*KGTOOL, "add-knowledge", table], env=environment, capture_output=True, check=True)
    assert "茶" in done.stdout.decode("utf-8")


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": ""}  # Short output then fails only when it is flushed.
    done = subprocess.run([*KGTOOL, "--version"], env=environment, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""
