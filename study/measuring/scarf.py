"""A scarf plot: a row for each recording or window, with a colour for what is looked at over time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kgtool_support.errors import KgtoolError
from kgtool_support.files import StrPath
from reasoning.looks import NONE_SHOWN
from study.measuring.events import Event
from study.measuring.observations import Observation, Observations
from study.measuring.windows import Window

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

SUFFIXES = (".png", ".svg", ".pdf")
COLOURS = ("#332288", "#88CCEE", "#CC6677", "#117733", "#DDCC77", "#882255", "#44AA99", "#999933", "#AA4499")
"""Paul Tol's muted scheme, which people with the common kinds of colour blindness can tell apart."""
PALE_COLOURS = ("#88CCEE", "#DDCC77", "#DDDDDD")
"""Those on which text is black."""
HATCHES = ("", "////")
"""The colours are used once plain and once striped. Any nouns beyond those share `OTHER`."""
WIDTH_INCHES = 11.0
BAND_INCHES = 0.3
MARGIN_INCHES = 1.0
"""Room for the time axis and its label."""
LEGEND_COLUMNS = 6
LEGEND_ROW_INCHES = 0.25
MAX_ROWS = 400
DPI = 150
MAX_LABEL_CHARS = 44
MARK_HEIGHT = 0.1
"""Of the black line under what was checked, as a share of a band. The bar above it has `BAR_HEIGHT`."""
BAR_HEIGHT = 0.68
ROW_GAP = 0.35
TEXT_POINTS = 7
CHARS_ACROSS = 160
"""About how many letters of `TEXT_POINTS` fit along the time axis."""


class Style(NamedTuple):
    """How a noun's bars are filled."""

    colour: str
    hatch: str = ""


NONE = Style("#DDDDDD")
OTHER = Style("#777777")


class Row(NamedTuple):
    """A window's name, and its events with their times counted from its start."""

    name: str
    bands: Mapping[str, Sequence[Event]]
    length_s: float


def check_picture(file: StrPath) -> None:
    """Raise `KgtoolError` unless a file's name ends as a picture's does."""
    if Path(file).suffix.lower() not in SUFFIXES:
        raise KgtoolError(f"{Path(file).name}: the scarf plot is written as .png, .svg or .pdf.")


def draw_scarf(observations: Observations, file: StrPath) -> None:
    """Draw each window's fixations, and under them its actions in the colours of their objects.

    Raises `KgtoolError` unless `file` ends in .png, .svg or .pdf, or if there are more than `MAX_ROWS` windows.
    """
    from matplotlib.figure import Figure

    check_picture(file)
    rows = [_row(recording, window) for recording, window in observations.windows()]
    if len(rows) > MAX_ROWS:
        raise KgtoolError(f"A scarf plot takes {MAX_ROWS} rows, not {len(rows)}. Give a --manifest with fewer windows.")
    styles = _styles(rows)
    legend = _legend(styles)
    bands = sum(len(row.bands) + ROW_GAP for row in rows)
    legend_inches = LEGEND_ROW_INCHES * -(-len(legend) // LEGEND_COLUMNS)
    figure = Figure(figsize=(WIDTH_INCHES, MARGIN_INCHES + legend_inches + BAND_INCHES * bands), layout="constrained")
    axes = figure.subplots()
    _draw_rows(axes, rows, styles)
    is_whole = all(window.is_whole for _, window in observations.windows())
    axes.set_xlabel("Time (s)" if is_whole else "Time from the window's start (s)")
    box = figure.legend(
        *zip(*legend, strict=True), loc="outside lower center", ncols=LEGEND_COLUMNS, frameon=False, fontsize=8
    )
    for text in box.get_texts():
        text.set_parse_math(False)
    figure.savefig(file, dpi=DPI)


def _row(recording: Observation, window: Window) -> Row:
    tracks = {"looks": recording.fixations, "actions": recording.actions}
    bands = {
        str(track): [
            event._replace(start_s=event.start_s - window.start_s, end_s=event.end_s - window.start_s)
            for event in tracks[track].cut_to(window.start_s, window.end_s)
        ]
        for track in recording.runs
    }
    end_s = max(events.end_s for events in tracks.values()) if window.is_whole else window.end_s
    facts = [window.subject or recording.subject]
    facts += [f"{heading} {value}" if value[0].isdigit() else value for heading, value in window.columns.items()]
    if not window.is_whole:
        facts.append(f"{window.start_s:g} to {window.end_s:g} s")
    file = recording.file if len(recording.file) <= MAX_LABEL_CHARS else f"…{recording.file[1 - MAX_LABEL_CHARS :]}"
    return Row(f"{file}\n{_shortened(', '.join(filter(None, facts)))}".strip(), bands, end_s - window.start_s)


def _styles(rows: Sequence[Row]) -> dict[str | None, Style]:
    """Return the style of each noun that occurs. Those that take the most time get the plain colours."""
    time_s: defaultdict[str, float] = defaultdict(float)
    for event in (event for row in rows for events in row.bands.values() for event in events):
        if event.noun:
            time_s[event.noun] += event.duration_s
    distinct = (Style(colour, hatch) for hatch in HATCHES for colour in COLOURS)
    return {**{noun: next(distinct, OTHER) for noun in sorted(time_s, key=lambda noun: -time_s[noun])}, None: NONE}


def _legend(styles: Mapping[str | None, Style]) -> list[tuple[Artist, str]]:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    nouns = sorted(noun for noun, style in styles.items() if noun and style != OTHER)
    names = {styles[noun]: _shortened(noun, MAX_LABEL_CHARS // 2) for noun in nouns}
    if others := list(styles.values()).count(OTHER):
        names[OTHER] = f"({others} other objects)"
    names[NONE] = NONE_SHOWN
    patches = [
        (Patch(facecolor=style.colour, hatch=style.hatch, edgecolor="white", linewidth=0), name)
        for style, name in names.items()
    ]
    return [*patches, (Line2D([], [], color="black", linewidth=2.5), "checked (the rest are guesses)")]


def _draw_rows(axes: Axes, rows: Sequence[Row], styles: Mapping[str | None, Style]) -> None:
    length_s = max(row.length_s for row in rows) or 1.0  # Images have no length.
    top, middles = 0.0, []
    for row in rows:
        middles.append(top + len(row.bands) / 2)
        for track, events in row.bands.items():
            _draw_band(axes, events, top, styles)
            _write_verbs(axes, events, top, styles, length_s)
            place = axes.get_yaxis_transform()
            axes.text(1.005, top + BAR_HEIGHT / 2, track, transform=place, va="center", size=TEXT_POINTS, color="0.35")
            top += 1
        top += ROW_GAP
    axes.set(xlim=(0, length_s), ylim=(top, -ROW_GAP))
    axes.set_yticks(middles, [row.name for row in rows], parse_math=False, fontsize=8)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _draw_band(axes: Axes, events: Sequence[Event], top: float, styles: Mapping[str | None, Style]) -> None:
    """Draw the bars of each style as one path, since a study has some hundred thousand of them."""
    by_style = defaultdict(list)
    for event in events:
        by_style[styles[event.noun]].append(event)
    for style, own in by_style.items():
        _draw_bars(axes, own, top, BAR_HEIGHT, style)
    if checked := [event for event in events if event.checked]:
        _draw_bars(axes, checked, top + BAR_HEIGHT + MARK_HEIGHT / 2, MARK_HEIGHT, Style("black"))


def _draw_bars(axes: Axes, events: Sequence[Event], top: float, height: float, style: Style) -> None:
    import numpy as np
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Outline

    corners = np.empty((len(events), 4, 2))
    corners[..., 0] = [(event.start_s, event.start_s, event.end_s, event.end_s) for event in events]
    corners[..., 1] = (top, top + height, top + height, top)
    outline = Outline.make_compound_path_from_polys(corners)
    bars = PathPatch(outline, facecolor=style.colour, hatch=style.hatch, edgecolor="white", linewidth=0, snap=False)
    bars.set_in_layout(False)
    axes.add_artist(bars)


def _write_verbs(
    axes: Axes, events: Sequence[Event], top: float, styles: Mapping[str | None, Style], length_s: float
) -> None:
    """Write each action's verb on its bar, if there is room."""
    for event in events:
        if event.verb and len(event.verb) + 1 <= CHARS_ACROSS * event.duration_s / length_s:
            colour = styles[event.noun].colour
            axes.text(
                (event.start_s + event.end_s) / 2,
                top + BAR_HEIGHT / 2,
                event.verb,
                ha="center",
                va="center",
                size=TEXT_POINTS,
                color="black" if colour in PALE_COLOURS else "white",
                bbox={"facecolor": colour, "linewidth": 0, "pad": 0.5},
                parse_math=False,
                in_layout=False,
            )


def _shortened(text: str, limit: int = MAX_LABEL_CHARS) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
