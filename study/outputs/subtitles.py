"""Write a coding as WebVTT subtitles."""

from html import escape
from operator import itemgetter
from pathlib import Path

from study.coding.coding import Coding

AT_THE_TOP = " line:0"
"""The cue setting that keeps fixations clear of the actions, which players show at the bottom."""


def write_vtt(coding: Coding, file: Path) -> None:
    """Write a cue for each segment and each fixation, in order of their starts."""
    cues = [(entry.start_s, entry.end_s, "", entry.activity) for entry in coding.entries]
    cues += [(look.start_s, look.end_s, AT_THE_TOP, f"looking at {look.label}") for look in coding.looks]
    blocks = ["WEBVTT\n"]
    for start_s, end_s, setting, text in sorted(cues, key=itemgetter(0)):
        caption = " ".join(text.split())  # A blank line within a label would end the cue.
        blocks.append(f"{_timestamp(start_s)} --> {_timestamp(end_s)}{setting}\n{escape(caption, quote=False)}\n")
    file.write_text("\n".join(blocks), "utf-8")


def _timestamp(time_s: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}.{milliseconds:03}"
