"""The time spent looking at each object."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from reasoning.looks import Look


def dwell_times(looks: Iterable[Look]) -> list[dict[str, Any]]:
    """The total time and the number of fixations on each noun, longest first. Time on none of them has a null noun."""
    durations = defaultdict(list)
    for look in looks:
        durations[look.noun].append(look.end_s - look.start_s)
    rows: list[dict[str, Any]] = [
        {"noun": noun, "dwell_s": sum(times), "fixations": len(times)} for noun, times in durations.items()
    ]
    return sorted(rows, key=lambda row: -row["dwell_s"])
