"""Example pictures, which define an object that words cannot: one poster among several, or this jar."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image

from grounding.video.footage import IMAGE_SUFFIXES, open_footage
from grounding.vocabulary import Vocabulary
from kg.terms import label_key
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.files import StrPath, digest, file_digest

MAX_PHOTOS = 10_000
UNSAFE_IN_A_NAME = re.compile(
    r'[\x00-\x1f<>:"/\\|?*%]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I | re.A
)
"""What some system forbids in a folder's name, or would hide it. Windows also reserves the names of its devices."""


@dataclass(frozen=True)
class Photos:
    """The pictures of each label. They lie in `folder`, in a subfolder that is named after the label."""

    folder: Path
    files: dict[str, tuple[Path, ...]]

    @classmethod
    def read(cls, folder: StrPath, *, may_be_empty: bool = False) -> "Photos":
        """List a folder's pictures, at any depth under each label. Hidden files are skipped, and none is opened.

        Raises `KgtoolError` if it is no folder, has over `MAX_PHOTOS`, or has none and `may_be_empty` is off.
        """
        folder = Path(folder).absolute()
        if not folder.is_dir():
            raise KgtoolError(f"{folder}: no such folder. --photos takes a folder with a subfolder for each label.")
        files: dict[str, tuple[Path, ...]] = {}
        spellings: dict[str, str] = {}
        for entry in sorted(_visible(folder.iterdir(), folder)):
            if not entry.is_dir():
                if entry.suffix.lower() in IMAGE_SUFFIXES:
                    notices.warning("%s is in no label's subfolder, and is not used.", entry)
                continue
            others = sorted(file for file in _visible(entry.rglob("*"), folder) if file.is_file())
            pictures = [file for file in others if file.suffix.lower() in IMAGE_SUFFIXES]
            if not pictures:
                notices.warning("%s has no JPEG, PNG, BMP, TIFF or WebP picture, and is not used.", entry)
                continue
            label = spellings.setdefault(label_key(unquote(entry.name)), unquote(entry.name))
            files[label] = (*files.get(label, ()), *pictures)
            if sum(map(len, files.values())) > MAX_PHOTOS:
                raise KgtoolError(f"{folder}: it has over {MAX_PHOTOS:,} pictures, which is the limit.")
        if not files and not may_be_empty:
            raise KgtoolError(f"{folder}: no subfolder has a picture. Put those of each label in one of its name.")
        return cls(folder, files)

    def check(self) -> None:
        """Raise `KgtoolError` for the first picture that cannot be read. One that has passed is not read again."""
        for files in self.files.values():
            for file in files:
                _check_picture(file, file.stat().st_mtime_ns)

    def fingerprint(self) -> str:
        """A short name for its labels and their pictures' content."""
        return digest({label: sorted(map(file_digest, files)) for label, files in self.files.items()})

    def added_to(self, vocabulary: Vocabulary) -> Vocabulary:
        """A vocabulary that also has, as nouns, those of its labels that it lacked."""
        known = set(map(label_key, vocabulary.nouns))
        new = [label for label in self.files if label_key(label) not in known]
        return replace(vocabulary, nouns=(*vocabulary.nouns, *new)) if new else vocabulary

    def by_noun(self, vocabulary: Vocabulary) -> dict[int, tuple[Path, ...]]:
        """The pictures of each of a vocabulary's nouns that has some, by the noun's index."""
        index_of = {label_key(noun): index for index, noun in enumerate(vocabulary.nouns)}
        return {
            index_of[label_key(label)]: files for label, files in self.files.items() if label_key(label) in index_of
        }


def picture_in(file: Path) -> Image.Image:
    """A file's upright RGB picture. Raises `KgtoolError` if it cannot be read."""
    try:
        (picture,) = open_footage(file).pictures(np.zeros(1, np.int64))
    except (KgtoolError, OSError) as error:
        cause = str(error).removeprefix(f"{file}: ").rstrip(".")
        raise KgtoolError(f"{file}: this photo cannot be read: {cause}. Replace it, or remove it.") from None
    return picture


@lru_cache(MAX_PHOTOS)
def _check_picture(file: Path, _modified_ns: int) -> None:
    picture_in(file)


def folder_name(label: str) -> str:
    """A name for a label's subfolder that every system allows, and that `Photos.read` reads as that label.

    >>> folder_name("poster 3"), folder_name("../cup/mug"), folder_name("con")
    ('poster 3', '%2E.%2Fcup%2Fmug', '%63on')
    """
    return UNSAFE_IN_A_NAME.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", label)


def _visible(paths: Iterable[Path], folder: Path) -> list[Path]:
    return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
