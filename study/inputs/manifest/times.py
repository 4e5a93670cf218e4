"""A manifest's times, under the headings and in the units that people and coding programs give them."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from kgtool_support.tables import Column, NamedColumns, column_key, parse_seconds

UNITS = {
    r"s|secs?|seconds?|ss_msec": 1.0,  # ELAN calls seconds with three decimals "ss.msec".
    r"(h?h_)?mm_ss(_ms)?|hms": 1.0,
    r"ms|msecs?|millis|milliseconds?": 1000.0,
    r"mins?|minutes?": 1 / 60,
}
"""How many of each unit make a second, by the pattern of its name. A clock time in a cell overrules its heading."""
MAX_BARE_SECONDS = 7200
"""With no unit named, a later time is likelier to be in milliseconds, or the time of day."""
START, END, DURATION = "start|begin|beginning|onset", "end|stop|finish", "duration|dur"
REMEDY = "Name the times 'start_s' and 'end_s' if they are seconds, or 'start_ms' and 'end_ms'. Convert frames first."


def _spellings(words: str) -> tuple[str, ...]:
    stem = rf"((t|time|segment|clip|action|event)_?)?({words})(_?time(stamp)?)?"
    return (*(rf"{stem}_?(in_)?({unit})" for unit in UNITS), stem)


def _are_clock_times(values: Collection[str]) -> bool:
    return all(parse_seconds(value) is not None for value in values)


def time_columns(keys: Collection[str]) -> tuple[Column, ...]:
    """The columns of times, for a table whose headings have these keys. An offset is an end only beside an onset."""
    ends = f"{END}|offset" if any("onset" in key for key in keys) else END
    start_lookalikes = (
        rf"(.+_)?({START}|{END})(?!_?(date|day))(_.+|frame|time.*)?|(first_|last_)?frames?(_(index|number|id))?"
        rf"|(t|time|timestamp|timecode)(_({'|'.join(UNITS)}))?|t_?[012]|from|to|in|out|tmin|tmax|interval"
    )
    return (
        Column("start_s", _spellings(START), start_lookalikes, _are_clock_times, REMEDY),
        Column("end_s", _spellings(ends)),
        Column("duration_s", _spellings(DURATION)),
    )


@dataclass(frozen=True)
class Times:
    """How a manifest gives its rows' times: as a start, with an end or a duration."""

    named: NamedColumns
    per_second: Mapping[str, float]
    """The unit of each column that is read."""

    @classmethod
    def of(cls, named: NamedColumns) -> "Times":
        """Settle the units. A column that names none has that of its partner, or is in seconds if its values show it.

        A duration with no start is the length of the whole file, and is not read. Raises `KgtoolError` if there is a
        start without an end or the reverse, or if the unit cannot be told.
        """
        last = "duration_s" if "start_s" in named.keys and "end_s" not in named.keys else "end_s"
        keys = {name: named.keys[name] for name in ("start_s", last) if name in named.keys}
        if len(keys) == 1:
            raise named.refusal(
                next(iter(keys.values())), f"A segment needs a start, and an end or a duration. {REMEDY}"
            )
        units = {name: _unit(key) for name, key in keys.items()}
        stated = next(filter(None, units.values()), None)
        if keys and not stated and not _show_seconds(named, keys.values()):
            raise named.refusal(keys["start_s"], f"Name it 'start_s', or 'start_ms', and {keys[last]!r} likewise.")
        return cls(named, {name: unit or stated or 1.0 for name, unit in units.items()})

    def read(self, line: int, cells: Mapping[str, str]) -> tuple[float, float] | None:
        """A row's start and end in seconds, or None if it has neither. Raises `KgtoolError` if they make no span."""
        times = [self._seconds(line, name, cells[name]) for name in self.per_second]
        if all(map(math.isnan, times)):
            return None
        if any(map(math.isnan, times)):
            both = " and ".join(self.named.keys[name] for name in self.per_second)
            raise self.named.table.error(line, f"give both {both}, or neither.")
        start_s, end_s = times
        if "duration_s" in self.per_second:
            end_s = round(start_s + end_s, 9)
        if start_s < 0 or end_s < start_s:
            cause = "A row cannot end before it starts, or start before 0."
            raise self.named.table.error(line, f"it runs from {start_s:g} to {end_s:g} s. {cause}")
        return start_s, end_s

    def _seconds(self, line: int, name: str, cell: str) -> float:
        value = self.named.table.seconds(line, self.named.keys[name], cell)
        return value if ":" in cell else value / self.per_second[name]


def _unit(key: str) -> float | None:
    """The unit that a heading ends in, or None if it names none."""
    words = f"{START}|{END}|{DURATION}|offset"
    return next(
        (count for unit, count in UNITS.items() if re.search(rf"({words}|time(stamp)?|in)_?({unit})$", key)), None
    )


def _show_seconds(named: NamedColumns, keys: Collection[str]) -> bool:
    """Whether times with no unit are plainly seconds. Whole numbers alone may as well be frames or milliseconds."""
    table = named.table
    cells = [(line, key, cell) for line, row in table.rows(*keys) for key, cell in zip(keys, row, strict=True)]
    times = [(cell, table.seconds(line, key, cell)) for line, key, cell in cells if column_key(cell) != key]
    times = [(cell, value) for cell, value in times if not math.isnan(value)]
    has_fraction_or_clock = any(value % 1 or ":" in cell for cell, value in times)
    return not times or (has_fraction_or_clock and all(value <= MAX_BARE_SECONDS for _, value in times))
