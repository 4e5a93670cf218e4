"""Fetch ConceptNet's files: resumed after a dropped connection, and checked before use."""

import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
import urllib3

from kgtool_support.errors import KgtoolError
from kgtool_support.files import check_writable, digest, file_digest, locked
from kgtool_support.progress import progress
from kgtool_support.seals import discard, is_intact, seal, sealing

ATTEMPTS_WITHOUT_PROGRESS = 4
TIMEOUT_S = 30
BACKOFF_S = 0.25  # Times the square of the number of failures in a row.
BLOCK_BYTES = 1 << 16
MAX_BYTES = 64 << 30  # Stops a server that never ends from filling the disk.


@dataclass(frozen=True)
class Remote:
    """A file's address, with its size in bytes and its SHA-256 where they are known."""

    url: str
    size: int | None = None
    sha256: str | None = None

    def __str__(self) -> str:
        """Return the address for messages, without credentials or a signed query."""
        parts = urlsplit(self.url)
        host = parts.netloc.rpartition("@")[2]
        return f"{parts.scheme}://{host}{parts.path}"


ASSERTIONS = Remote(
    "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    size=497_963_447,
    sha256="accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
)
# No checksum is published. The reader checks gzip's CRC, and the row count on the file's first line.
NUMBERBATCH = Remote("https://conceptnet.s3.amazonaws.com/downloads/2019/numberbatch/numberbatch-en-19.08.txt.gz")


def fetch(remote: Remote, folder: Path) -> Path:
    """Return the copy of `remote` in `folder`, downloading it unless it is there and whole.

    Proxies come from the environment. Raises `KgtoolError` if the download fails, and the next call resumes it; or if
    the size or SHA-256 is wrong, and the next call starts again.
    """
    check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    name = PurePosixPath(urlsplit(remote.url).path).name
    target = folder / f"{digest(remote.url)[:8]}-{name}"
    partial = target.with_name(target.name + ".part")
    with locked(folder / "lock"):
        if not is_intact(target):
            _download(remote, partial)
            _verify(remote, partial)
            partial.replace(target)
            seal(target)
    return target


def _download(remote: Remote, partial: Path) -> None:
    """Complete `partial`, trying again for as long as the attempts make progress."""
    partial.touch()
    failures = 0
    largest_size = partial.stat().st_size
    while True:
        try:
            return _append_rest(remote, partial)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            size = partial.stat().st_size
            failures = 0 if size > largest_size else failures + 1
            largest_size = max(largest_size, size)
            if failures == ATTEMPTS_WITHOUT_PROGRESS:
                raise KgtoolError(
                    f"{remote}: the download failed ({type(error).__name__}). Check the connection and HTTPS_PROXY, "
                    "then run the command again to resume; or download the file and give its path."
                ) from None
            time.sleep(BACKOFF_S * failures**2)


def _append_rest(remote: Remote, partial: Path) -> None:
    """Make one request for the bytes that `partial` lacks."""
    etag_file = partial.with_suffix(".etag")
    offset = partial.stat().st_size
    headers = _request_headers(offset, etag_file)
    with requests.get(remote.url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        status = response.status_code
        if status == requests.codes.range_not_satisfiable:
            return  # No byte is left to fetch.
        if 400 <= status < 500:
            raise KgtoolError(f"{remote}: the server answered {status}. Check the address.")
        response.raise_for_status()
        if "ETag" in response.headers:
            with sealing(etag_file) as draft:
                draft.write_text(response.headers["ETag"], "utf-8")
        if status != requests.codes.partial_content:
            offset = 0  # The server is sending the whole file.
        _save_body(remote, response, partial, offset)
    discard(etag_file)


def _request_headers(offset: int, etag_file: Path) -> dict[str, str]:
    headers = {"Accept-Encoding": "identity"}
    if offset:
        headers["Range"] = f"bytes={offset}-"
        if is_intact(etag_file):
            # This makes the server start over, rather than splice two versions of a file that has changed.
            headers["If-Range"] = etag_file.read_text("utf-8")
    return headers


def _save_body(remote: Remote, response: requests.Response, partial: Path, offset: int) -> None:
    """Append a response to `partial`, or overwrite that file if `offset` is 0."""
    total = offset + int(response.headers.get("Content-Length", 0))
    with (
        partial.open("ab" if offset else "wb") as file,
        progress(desc=partial.stem, initial=offset, total=total or None, unit="B", unit_scale=True) as bar,
    ):
        for block in response.raw.stream(BLOCK_BYTES, decode_content=False):
            file.write(block)
            bar.update(len(block))
            if file.tell() > MAX_BYTES:
                raise KgtoolError(f"{remote}: the file is past the limit of {MAX_BYTES >> 30} GB.")


def _verify(remote: Remote, partial: Path) -> None:
    """Delete `partial` and raise `KgtoolError` if it differs from what is known of `remote`."""
    size = partial.stat().st_size
    if remote.size is not None and size != remote.size:
        fault = f"has {size:,} bytes, not {remote.size:,}"
    elif remote.sha256 and file_digest(partial) != remote.sha256:
        fault = "does not match its SHA-256"
    else:
        return
    partial.unlink()
    raise KgtoolError(f"{remote}: the download {fault}, and was discarded. Try again, or give the path of a copy.")
