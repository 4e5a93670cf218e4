"""What the text of one cell stands for: a heading, a number, a time, or yes or no."""

import math
import re
import unicodedata

MISSING = re.compile(r"|[-.?\N{EN DASH}\N{EM DASH}]|--|#?n/?a|<na>|null|none|[-+]?(nan\(\w*\)|1[.,]#(ind|qnan)0*)")
"""No value, as R, pandas, Excel, SPSS and Microsoft's C library write it. `float` itself reads `nan`."""
SPELT_NUMBER = re.compile(
    r"(?P<whole>-?(\d+|[1-9]\d{0,2}(?P<group>[,.' ])\d{3}((?P=group)\d{3})*))((?!(?P=group))[.,](?P<fraction>\d+))?"
)
"""A number as a spreadsheet shows it, perhaps with its thousands grouped: 1,204.5, 1.204,5 or 1 204,5."""
TRUTH_VALUES = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
"""Excel writes them in the language of its menus."""
YES_AND_NO = {"yes": True, "y": True, "no": False, "n": False}
CLOCK_TIME = re.compile(r"(-?)(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")
NEEDS_GUARD = re.compile(r"'*([=+\-@\t\r]|#[# ])")
"""What a spreadsheet would run or kgtool would take for a comment, after any apostrophes that guard it."""


def column_key(heading: str) -> str:
    """Return the spelling under which a heading is matched: its words in lower case, joined by underscores.

    >>> column_key(" Gaze X [px]"), column_key("Start-s")
    ('gaze_x_px', 'start_s')
    """
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def parse_number(cell: str) -> float | None:
    """Return a cell's number, written with a decimal point or comma. A missing value is NaN, and other text None.

    >>> parse_number("1,5"), parse_number("TRUE"), parse_number("-nan(ind)"), parse_number("left")
    (1.5, 1.0, nan, None)
    """
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        word = unicodedata.normalize("NFKC", cell).casefold().replace("\N{MINUS SIGN}", "-")
        if number := SPELT_NUMBER.fullmatch(word):
            whole = number["whole"].replace(number["group"] or " ", "")
            return float(f"{whole}.{number['fraction'] or 0}")
        return math.nan if MISSING.fullmatch(word) else TRUTH_VALUES.get(word)


def parse_seconds(cell: str) -> float | None:
    """Return the seconds in a clock time, or None for other text. Two fields are minutes and seconds.

    >>> parse_seconds("01:00:01.5"), parse_seconds("90:01,5"), parse_seconds("00:00:01:12")
    (3601.5, 5401.5, None)
    """
    match = CLOCK_TIME.fullmatch(cell)
    if match is None:
        return None
    sign, hours, minutes, seconds = match.groups("0")
    total = 3600 * float(hours) + 60 * float(minutes) + float(seconds.replace(",", "."))
    return round(-total if sign else total, 9)  # Rounded, so that 1:01.1 equals 61.1.


def parse_flag(cell: str) -> bool | None:
    """Return whether a cell says yes, true or 1, as against no, false or 0. Anything else gives None.

    >>> parse_flag("Yes"), parse_flag("0.0"), parse_flag("")
    (True, False, None)
    """
    number = parse_number(cell)
    return bool(number) if number in (0, 1) else YES_AND_NO.get(cell.casefold())


def guarded(text: str) -> str:
    """Return text with a leading apostrophe if a spreadsheet would run it, or if it would be read as a comment."""
    return f"'{text}" if NEEDS_GUARD.match(text) else text


def as_typed(cell: str) -> str:
    """Return a cell without the apostrophe that `guarded` puts before it. Other apostrophes stay.

    >>> as_typed("'=1+1"), as_typed("'tis")
    ('=1+1', "'tis")
    """
    return cell[1:] if cell.startswith("'") and NEEDS_GUARD.match(cell) else cell


def cell_text(cell: str) -> str:
    """Return a cell as its writer meant it: without padding or a guard, and with plain spaces."""
    if not cell.isascii():
        cell = re.sub(r"[^\S\n]", " ", cell).strip("\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK} ")
    return as_typed(cell.strip())
