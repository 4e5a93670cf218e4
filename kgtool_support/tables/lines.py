"""The lines of a text file or of a workbook's sheet."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import filterfalse, islice
from pathlib import Path

from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables.cells import column_key
from kgtool_support.tables.workbooks import is_workbook, read_sheets

MAX_LINE_CHARS = 1 << 20
MAX_TEXT_CHARS = 8 << 30
BLOCK_BYTES = 1 << 16
UNICODE_ENCODINGS = ("utf_8", "utf_16")
CODE_PAGES = (
    *("cp1252", "mac_roman", "cp1250", "cp1251"),
    *("cp932", "gbk", "cp949", "cp950"),
    *("cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
"""What Excel's plain CSV is written in around the world. Where a file reads equally well in two, the earlier wins."""
ENCODINGS = (*UNICODE_ENCODINGS, *CODE_PAGES)


def text_lines(path: Path, sheet: str | None = None) -> Iterator[str]:
    """Yield the lines of a file in any of `ENCODINGS`, each with its newline. A file named `.gz` is decompressed.

    A workbook gives the rows of `sheet`, or of its first sheet, with tabs between the cells. Raises `KgtoolError` for
    any other binary file, for damaged gzip data, and for a line or a text that is past its limit.
    """
    if is_workbook(path):
        sheets = read_sheets(path)
        yield from sheets[sheet] if sheet else next(iter(sheets.values()), [])
        return
    status = path.stat()
    total = 0
    try:
        encoding = _encoding(path, status.st_ino, status.st_size, status.st_mtime_ns)
        with io.TextIOWrapper(_open(path), encoding) as file:
            while line := file.readline(MAX_LINE_CHARS + 1):
                total += len(line)
                if len(line) > MAX_LINE_CHARS or total > MAX_TEXT_CHARS:
                    limits = f"{MAX_LINE_CHARS:,} characters a line and {MAX_TEXT_CHARS >> 30} GB of text"
                    raise KgtoolError(f"{path}: the file is past the limits of {limits}.")
                yield line
    except UnicodeError:
        raise KgtoolError(f"{path}: part of it is damaged, or in another encoding. Save it as CSV UTF-8.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KgtoolError(f"{path}: the gzip file is damaged or cut short ({error}). Copy it again.") from None


def sheet_names(path: Path, wanted: str = "") -> list[str | None]:
    """Return what `text_lines` takes as `sheet`: the sheets of a workbook, or just None for a text file.

    If a sheet is named `wanted`, in any case and in the singular or plural, the others are left out.
    """
    if not is_workbook(path):
        return [None]
    names = list(read_sheets(path))
    named = [name for name in names if wanted and column_key(name).removesuffix("s") == wanted.removesuffix("s")]
    return [*(named or names)]


def _open(path: Path) -> io.BufferedReader | gzip.GzipFile:
    return gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb")


@lru_cache(maxsize=1024)
def _encoding(path: Path, *_version: int) -> str:
    """Return the name of a text file's encoding. A code page is announced, since no file states its own."""
    from charset_normalizer import from_bytes

    # No reading is ruled out for looking odd: "5 µl" does, and is good UTF-8 all the same.
    matches = from_bytes(_sample(path), cp_isolation=list(ENCODINGS), threshold=99, preemptive_behaviour=False)
    readings = {encoding: match for match in matches for encoding in match.could_be_from_charset}
    encoding = min(readings, key=lambda name: (name in CODE_PAGES, readings[name].chaos, ENCODINGS.index(name)))
    text = str(readings[encoding])
    if "\0" in text:
        raise KgtoolError(f"{path}: this is a binary file, not text or a workbook. Check the path.")
    if encoding in CODE_PAGES:
        example = next(filterfalse(str.isascii, re.split(r"[\t\n\r ,;]", text)))[:40]
        message = "%s is read as %s, which gives %r. If that is wrong, save it as CSV UTF-8."
        notices.info(message, path, encoding, example)
    return "utf_8_sig" if encoding == "utf_8" else encoding


def _sample(path: Path) -> bytes:
    """Return the first block of a file that is not plain text in ASCII, which all the encodings would read alike."""
    with _open(path) as file:
        blocks = iter(partial(_read_block, file), b"")
        telling = (block for block in islice(blocks, MAX_TEXT_CHARS // BLOCK_BYTES) if _is_telling(block))
        return next(telling, b"")


def _read_block(file: io.BufferedReader | gzip.GzipFile) -> bytes:
    """Read on to the end of a line, and pad to an even length, so that no character is cut in UTF-8 or UTF-16."""
    block = file.read(BLOCK_BYTES) + file.readline(4 * MAX_LINE_CHARS)
    return block + b" " * (len(block) % 2)


def _is_telling(block: bytes) -> bool:
    return not block.isascii() or b"\0" in block
