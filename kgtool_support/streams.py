"""Large line-oriented files, gzipped or plain, in chunks of whole lines that are read ahead on a second thread."""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from isal import igzip, isal_zlib

from kgtool_support.errors import KgtoolError
from kgtool_support.progress import progress, read_ahead
from kgtool_support.tables import MAX_LINE_CHARS

CHUNK_BYTES = 8 << 20
MAX_BYTES = 64 << 30  # Several times the whole of ConceptNet: a file that unpacks to more is refused.
GZIP_MAGIC = b"\x1f\x8b"
GZIP_ERRORS = (EOFError, igzip.BadGzipFile, isal_zlib.error)


def line_chunks(path: Path) -> Iterator[bytes]:
    """Yield a file's content in chunks of about `CHUNK_BYTES` that end at the end of a line.

    Gzip is recognised by content, whatever the file's name, and a byte-order mark is dropped. No chunk is empty.
    Raises `KgtoolError` if the gzip data is damaged, or if a line or the whole text is past its limit.
    """
    with (
        path.open("rb") as file,
        progress(desc=path.name, total=path.stat().st_size, unit="B", unit_scale=True) as bar,
    ):
        stream = igzip.open(file, "rb") if file.peek(2).startswith(GZIP_MAGIC) else file

        def read_chunk() -> bytes:
            try:
                chunk = stream.read(CHUNK_BYTES)
                rest_of_line = stream.readline(MAX_LINE_CHARS)
            except GZIP_ERRORS as error:  # type: ignore[misc]
                raise KgtoolError(f"{path}: the file is damaged or cut short ({error}). Download it again.") from None
            if len(rest_of_line) == MAX_LINE_CHARS or stream.tell() > MAX_BYTES:
                limits = f"{MAX_LINE_CHARS:,} bytes a line and {MAX_BYTES >> 30} GB of text"
                raise KgtoolError(f"{path}: the file is past the limits of {limits}.")
            bar.update(file.tell() - bar.n)
            return chunk + rest_of_line

        first_chunk = read_chunk().removeprefix(codecs.BOM_UTF8)
        chunks = chain([first_chunk], iter(read_chunk, b""))
        yield from read_ahead(chunk for chunk in chunks if chunk)
