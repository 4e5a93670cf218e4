"""The folder of photographs to which a coder adds examples of nouns."""

import io
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from grounding.objects.photos import Photos, folder_name
from grounding.video.footage import Footage
from kg.terms import label_key
from kgtool_support.errors import KgtoolError

SMALLEST_PX = 8
JPEG_QUALITY = 95


@dataclass(frozen=True)
class Box:
    """Part of a frame, in fractions of it from its top left."""

    left: float
    top: float
    right: float
    bottom: float


class Examples:
    """The pictures in `folder`, which is made when the first is saved. `fingerprint` is that of the run's own."""

    def __init__(self, folder: Path, fingerprint: str | None) -> None:
        self.folder = folder.absolute()
        self._run_fingerprint = fingerprint
        self._read()

    def add(self, noun: str, picture: Image.Image, stem: str) -> Path:
        """Save a picture of a noun, and return its file. The name begins with `stem`, and is never one that is taken.

        Raises `KgtoolError` if it cannot be written, or the noun has this very picture already.
        """
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=JPEG_QUALITY)
        try:
            file = _write_new(self._folder_of(noun), folder_name(stem), jpeg.getvalue())
        except OSError as error:
            raise KgtoolError(f"{self.folder}: no picture can be saved ({error.strerror}). Pass --photos.") from None
        self._read()
        return file

    def _read(self) -> None:
        photos = Photos.read(self.folder, may_be_empty=True) if self.folder.exists() else None
        self.photos = photos if photos and photos.files else None
        """What the folder holds, or None if that is nothing."""
        self.are_the_runs = self.photos is None or self.photos.fingerprint() == self._run_fingerprint
        """Whether they have nothing to teach that the run did not know."""

    def _folder_of(self, noun: str) -> Path:
        for label, files in self.photos.files.items() if self.photos else ():
            if label_key(label) == label_key(noun):
                return self.folder / files[0].relative_to(self.folder).parts[0]
        return self.folder / folder_name(noun)


def cut(footage: Footage, time_s: float, box: Box) -> Image.Image:
    """Return what lies in a box and within the frame, at full resolution. Raises `KgtoolError` if it is too small."""
    [picture] = footage.pictures(footage.frames_at(np.array([time_s])))
    shares = np.clip([box.left, box.top, box.right, box.bottom], 0, 1)
    left, top, right, bottom = (shares * (picture.size * 2)).round().astype(int).tolist()
    if min(right - left, bottom - top) < SMALLEST_PX:
        raise KgtoolError(f"That box is under {SMALLEST_PX} pixels across. Drag a larger one.")
    return picture.crop((left, top, right, bottom))


def _write_new(folder: Path, stem: str, content: bytes) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    numbers = count(1)
    while True:
        file = folder / f"{stem}-{next(numbers)}.jpg"
        try:
            with file.open("xb") as stream:
                stream.write(content)
            return file
        except FileExistsError:
            if file.read_bytes() == content:
                raise KgtoolError(f"That picture is saved already, as {file}.") from None
