"""The unit of the times in a table or an array: the one that is named, or else the one that the values show."""

import numpy as np

from exact_bridge.files.decoding import AmbiguousFileError
from exact_bridge.files.formats import TimeUnit

MICROSECONDS: dict[TimeUnit, float] = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}
UNIT_SPELLINGS: dict[TimeUnit, tuple[str, ...]] = {
    "s": ("s", "sec", "secs", "second", "seconds"),
    "ms": ("ms", "msec", "millisecond", "milliseconds"),
    "us": ("us", "\N{GREEK SMALL LETTER MU}s", "usec", "microsecond", "microseconds"),
    "ns": ("ns", "nsec", "nanosecond", "nanoseconds"),
}
UNITS_BY_SPELLING = {spelling: unit for unit, spellings in UNIT_SPELLINGS.items() for spelling in spellings}
DATES_S = (1.2e9, 2.5e9)
"""The years 2008 to 2049, in seconds since 1970."""
LOWEST_RATE_HZ = 10
"""Even in the dark, a sensor's noise makes more events a second than this."""
LONGEST_LULL_S = 600
"""A filtered or hand-made file may stay under the lowest rate for this long."""
HIGHEST_RATE_HZ = 2e9
"""The fastest sensors put out about half as many events a second."""


def unit_of_times(times: np.ndarray) -> TimeUnit:
    """Return the unit of a file's first times, where nothing names it.

    The size of a date gives its unit. Other times are seconds if any has decimals, and microseconds if none has.
    Raises `AmbiguousFileError` if events would then come at a rate that no camera has.
    """
    times = times[np.isfinite(times)].astype(np.float64)
    if not len(times):
        return "us"
    for unit in ("ms", "us", "ns"):  # A date in seconds is as large as half an hour in microseconds.
        if DATES_S[0] < times[0] * (MICROSECONDS[unit] / 1e6) < DATES_S[1]:
            return unit
    has_decimals = bool((times % 1).any())
    duration_s = float(np.ptp(times)) / (1 if has_decimals else 1e6)
    too_slow = duration_s > LONGEST_LULL_S and len(times) < LOWEST_RATE_HZ * duration_s
    too_fast = duration_s > 0 and len(times) > HIGHEST_RATE_HZ * duration_s
    if too_slow or too_fast:
        usual = "seconds" if has_decimals else "microseconds"
        cause = f"its times have no unit, and in {usual} {len(times):,} events would take {duration_s:g} s"
        raise AmbiguousFileError(cause, option="--time-unit", values="s, ms, us or ns")
    return "s" if has_decimals else "us"


def in_microseconds(times: np.ndarray, unit: TimeUnit) -> np.ndarray:
    """Return the times in microseconds, which need not be whole."""
    return times if unit == "us" else times.astype(np.float64) * MICROSECONDS[unit]
