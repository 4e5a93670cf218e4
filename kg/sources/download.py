"""Fetch ConceptNet's files: resumed after a dropped connection, and checked before use."""

import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
import urllib3

from kgtool_support.errors import KgtoolError
from kgtool_support.files import digest, file_digest, locked
from kgtool_support.progress import progress

ATTEMPTS_WITHOUT_PROGRESS = 4
TIMEOUT_S = 30
MAX_BYTES = 64 << 30


@dataclass(frozen=True)
class Remote:
    """A file's address, and what is known of its content."""

    url: str
    size: int | None = None
    sha256: str | None = None

    def __str__(self) -> str:
        parts = urlsplit(self.url)  # Credentials and signed queries stay out of messages.
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


ASSERTIONS = Remote(
    "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    size=497_963_447,
    sha256="accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
)
# No checksum is published. The reader checks gzip's CRC, and the row count on the file's first line.
NUMBERBATCH = Remote("https://conceptnet.s3.amazonaws.com/downloads/2019/numberbatch/numberbatch-en-19.08.txt.gz")


def fetch(remote: Remote, folder: Path) -> Path:
    """The local copy of `remote`, downloaded unless it is there. Proxies come from the environment."""
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{digest(remote.url)[:8]}-{PurePosixPath(urlsplit(remote.url).path).name}"
    partial = target.with_name(target.name + ".part")
    with locked(folder / "lock"):
        if not target.exists():
            _download(remote, partial)
            _verify(remote, partial)
            partial.replace(target)
    return target


def _download(remote: Remote, partial: Path) -> None:
    partial.touch()
    failures, furthest = 0, partial.stat().st_size
    while True:
        try:
            return _append_rest(remote, partial)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            failures = 0 if partial.stat().st_size > furthest else failures + 1
            furthest = max(furthest, partial.stat().st_size)
            if failures == ATTEMPTS_WITHOUT_PROGRESS:
                raise KgtoolError(
                    f"{remote}: the download failed ({type(error).__name__}). Check the connection and HTTPS_PROXY, "
                    "then run the command again to resume; or download the file and give its path."
                ) from None
            time.sleep(0.25 * failures**2)


def _append_rest(remote: Remote, partial: Path) -> None:
    etag = partial.with_suffix(".etag")
    headers = {"Accept-Encoding": "identity"}
    if have := partial.stat().st_size:
        # If-Range makes the server start over, rather than splice two versions of a file that has changed.
        headers |= {"Range": f"bytes={have}-"} | ({"If-Range": etag.read_text()} if etag.exists() else {})
    with requests.get(remote.url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return
        if 400 <= response.status_code < 500:
            raise KgtoolError(f"{remote}: the server answered {response.status_code}. Check the address.")
        response.raise_for_status()
        if "ETag" in response.headers:
            etag.write_text(response.headers["ETag"])
        have *= response.status_code == requests.codes.partial_content
        total = have + int(response.headers.get("Content-Length", 0)) or None
        with (
            partial.open("ab" if have else "wb") as file,
            progress(desc=partial.stem, initial=have, total=total, unit="B", unit_scale=True) as bar,
        ):
            for block in response.raw.stream(1 << 16, decode_content=False):
                bar.update(file.write(block))
                if file.tell() > MAX_BYTES:
                    raise KgtoolError(f"{remote}: the file is past the limit of {MAX_BYTES >> 30} GB.")
    etag.unlink(missing_ok=True)


def _verify(remote: Remote, partial: Path) -> None:
    size = partial.stat().st_size
    if remote.size not in (None, size):
        fault = f"has {size:,} bytes, not {remote.size:,}"
    elif remote.sha256 and file_digest(partial) != remote.sha256:
        fault = "does not match its SHA-256"
    else:
        return
    partial.unlink()
    raise KgtoolError(f"{remote}: the download {fault}, and was discarded. Try again, or give the path of a copy.")
