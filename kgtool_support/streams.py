"""Large line-oriented files, gzipped or plain, in chunks of whole lines that are read ahead on a second thread."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from isal import igzip, isal_zlib

from kgtool_support.errors import KgtoolError
from kgtool_support.progress import progress, read_ahead
from kgtool_support.tables import MAX_LINE_CHARS

CHUNK_BYTES = 8 << 20
MAX_BYTES = 64 << 30


def line_chunks(path: Path) -> Iterator[bytes]:
    with (
        path.open("rb") as raw,
        progress(desc=path.name, total=path.stat().st_size, unit="B", unit_scale=True) as bar,
    ):
        stream = igzip.open(raw, "rb") if raw.peek(2).startswith(b"\x1f\x8b") else raw

        def read() -> bytes:
            try:
                chunk, rest = stream.read(CHUNK_BYTES), stream.readline(MAX_LINE_CHARS)
            except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
                raise KgtoolError(f"{path}: the file is damaged or cut short ({error}). Download it again.") from None
            if len(rest) == MAX_LINE_CHARS or stream.tell() > MAX_BYTES:
                limits = f"{MAX_LINE_CHARS:,} bytes a line and {MAX_BYTES >> 30} GB of text"
                raise KgtoolError(f"{path}: the file is past the limits of {limits}.")
            bar.update(raw.tell() - bar.n)
            return chunk + rest

        first = read().removeprefix(b"\xef\xbb\xbf")
        yield from read_ahead(filter(None, chain([first], iter(read, b""))))
