"""The lists that come with event-camera data sets: the recordings of a split, and the names of the classes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from exact_bridge.files.formats import CAMERA_SUFFIXES
from kgtool_support.errors import KgtoolError, notices
from kgtool_support.tables import text_lines

Parts = tuple[str, ...]
"""The names in a path, from the outermost folder inwards."""

TRAILING_NUMBERS = re.compile(r"([\s,;|]+-?\d+)*[\s,;|]*$")
"""A list may give a class and a count of frames after each path."""
CLASS_NUMBER = re.compile(r"(?:action_)?(\d{1,9})")


def listed_files(split: Path, folder: Path, files: list[Path]) -> list[Path]:
    """Return those of `folder`'s `files` that a split's lines name, in their own order.

    A line is a recording's path on any machine, or the end of that path, with or without its suffix; or it is the
    recording's own folder. A notice counts the lines that name no file. Raises `KgtoolError` if a line fits several
    files, or if none fits any.
    """
    index = _TailIndex(folder, files)
    listed: set[Path] = set()
    unmatched = []
    for number, line in enumerate(map(str.strip, text_lines(split)), 1):
        if not line.strip(',;"') or line.startswith("#"):
            continue
        matches = next(filter(None, map(index.matches, _readings(line))), [])
        if len(matches) > 1:
            first, second = (path.relative_to(folder) for path in matches[:2])
            raise KgtoolError(f"{split}, line {number}: it fits both {first} and {second}. Give more of the path.")
        if not matches:
            unmatched.append(number)
        listed.update(matches)
    if not listed:
        raise KgtoolError(f"{split}: none of its lines names a recording in {folder}.")
    if unmatched:
        message = "%s: %d of its lines name no recording in %s. The first is line %d."
        notices.warning(message, split, len(unmatched), folder, unmatched[0])
    return [path for path in files if path in listed]


def class_names(file: Path, labels: Mapping[str, str], *, first_number: int) -> dict[str, str]:
    """Return `labels`, which maps each class's folder or number to its label, with the names in a JSON file put in.

    `first_number` is the number of the data set's first class. A notice counts the classes that the file lacks, which
    keep their labels. Raises `KgtoolError` if it lacks them all.
    """
    names = _read_names(file, first_number)
    known_names = set(names.values())
    named = {}
    for class_id, label in labels.items():
        keys = (label, class_id, _class_key(class_id))
        if name := next((names[key] for key in keys if key in names), None):
            named[class_id] = name
        elif label in known_names:  # PAF's folders bear the names already.
            named[class_id] = label
    unnamed = [label for class_id, label in labels.items() if class_id not in named]
    if not named:
        raise KgtoolError(f"{file}: it names none of the data set's classes, such as {unnamed[0]!r}.")
    if unnamed:
        notices.warning("%s has no name for %d of the classes, such as %r.", file, len(unnamed), unnamed[0])
    return {**labels, **named}


class _TailIndex:
    """Finds files by the ends of their paths, since a split is written on another machine."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._by_tail: dict[Parts, list[Path]] = defaultdict(list)
        self._folder_patterns = {_pattern(name) for path in files for name in path.relative_to(folder).parts[:-1]}
        files_in = Counter(path.parent for path in files)
        for path in files:
            spellings = [path.parts, path.with_suffix("").parts]
            if path.parent != folder and files_in[path.parent] == 1:  # HARDVS gives each recording a folder.
                spellings.append(path.parent.parts)
            for tail in {parts[start:] for parts in spellings for start in range(len(parts))}:
                self._by_tail[tail].append(path)

    def matches(self, parts: Parts) -> list[Path]:
        """Return the files that share the longest tail with `parts`.

        There are none if the paths part at a folder like the data set's own: `action_002/a` is not `action_001/a`.
        """
        for start in range(len(parts)):
            if files := self._by_tail.get(parts[start:]):
                is_namesake = start > 0 and _pattern(parts[start - 1]) in self._folder_patterns
                return [] if is_namesake else files
        return []


def _readings(line: str) -> Iterator[Parts]:
    """Yield the paths that a line may hold, likeliest first. A path may have spaces, and be followed by other cells."""
    cells = [cell for cell in (*re.split(r"[\t,;|]", line), *line.split()) if not cell.strip().isdecimal()]
    for text in (line, TRAILING_NUMBERS.sub("", line), *cells):
        parts = tuple(part for part in re.split(r"[/\\]", text.strip(" \"'")) if part)
        if not parts:
            continue
        yield parts
        stem, dot, suffix = parts[-1].rpartition(".")
        if f"{dot}{suffix}".lower() in CAMERA_SUFFIXES:  # The recordings may have been converted since.
            yield (*parts[:-1], stem)


def _pattern(name: str) -> str:
    """Return a text that is the same for names that differ only in their numbers."""
    return re.sub(r"\d+", "0", name)


def _class_key(text: str) -> str:
    """Return "7" for `7`, `0007` and `action_007`, and any other text as it is."""
    number = CLASS_NUMBER.fullmatch(text)
    return str(int(number[1])) if number else text


def _read_names(file: Path, first_number: int) -> dict[str, str]:
    """Return each class's name by its `_class_key`, whichever way round the file has them."""
    try:
        mapping = json.loads("".join(text_lines(file)))
    except (ValueError, RecursionError):
        mapping = None
    if not isinstance(mapping, dict) or not all(type(value) in (str, int) for value in mapping.values()):
        examples = '{"action_001": "waving"} or {"waving": 1}'
        raise KgtoolError(f"{file}: it must be a JSON object such as {examples}.")
    pairs = [(key.strip(), str(value).strip()) for key, value in mapping.items()]
    if not all(CLASS_NUMBER.fullmatch(value) for _, value in pairs):
        return {_class_key(key): name for key, name in pairs}
    if all(key.isdecimal() for key, _ in pairs):
        raise KgtoolError(f"{file}: it holds only numbers. Give the file that has the classes' names.")
    names = {int(_class_key(number)): name for name, number in pairs}
    if len(names) < len(pairs):
        raise KgtoolError(f"{file}: two of its names have the same number.")
    # ExACT numbers DVS128 Gesture's classes from 0, where the data set numbers them from 1.
    shift = first_number if 0 in names else 0
    return {str(number + shift): name for number, name in names.items()}
