"""The link from an ELAN file to its video."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from study.coding.videos import is_audio, locate_video


class Link(NamedTuple):
    """A linked video. `origin_ms` is the time in it from which the annotations count."""

    video: Path
    stated_path: str
    origin_ms: int


def media_url(video: Path) -> str:
    """Return a video's URL as ELAN writes one. It takes the rest for a path, so nothing is percent-encoded."""
    path = video.absolute().as_posix()
    return f"file:{path}" if path.startswith("//") else f"file:///{path.removeprefix('/')}"


def linked_video(root: Element, file: Path) -> Link:
    """Return the first linked file that is not audio, or else the first. With no link, it is named after `file`."""
    linked = root.findall("HEADER/MEDIA_DESCRIPTOR")
    videos = [media for media in linked if not _is_audio(media)]
    header = root.find("HEADER")
    media = next(iter(videos or linked), Element("MEDIA_DESCRIPTOR"))
    relative = _path(media.get("RELATIVE_MEDIA_URL", "")).lstrip("/")
    absolute = _path(media.get("MEDIA_URL") or ("" if header is None else header.get("MEDIA_FILE", "")))
    # The relative link comes first, because it still holds when a whole study has been copied elsewhere.
    paths = [path for path in (relative, absolute) if path] or [f"{file.stem}.mp4"]
    decoded = [unquote(path) for path in paths]  # Other programs than ELAN write true URLs.
    return Link(locate_video([*paths, *decoded], file), paths[-1], int(media.get("TIME_ORIGIN") or 0))


def _is_audio(media: Element) -> bool:
    return media.get("MIME_TYPE", "").startswith("audio") or is_audio(media.get("MEDIA_URL", ""))


def _path(url: str) -> str:
    """Return the path in a file URL.

    >>> _path("file:///D:/take #1.mp4"), _path("file:///data/a.mp4"), _path("file://server/a.mp4")
    ('D:/take #1.mp4', '/data/a.mp4', '//server/a.mp4')
    """
    path = re.sub(r"^file:(//(localhost)?(?=/))?", "", url)
    return re.sub(r"^/+(?=[A-Za-z]:)", "", path)
