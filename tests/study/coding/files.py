"""Small BORIS and ELAN files, laid out as those programs write them."""

import json

import numpy as np
import pympi

from study import import_rows
from tests.builders import write_video

POINT_BEHAVIOURS = {"nod"}


def film(path, seconds=8, shade=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [np.full((16, 16, 3), shade, np.uint8)] * seconds, fps=1, codec="mpeg4")
    return path


def observation(videos, bouts, *, length_s=8.0, offset_s=0.0, **fields):
    """An observation of `bouts`, each a start, a stop, a subject, a behaviour and its modifiers."""
    events = [
        [time_s, *labels, "", "NA"] for start_s, stop_s, *labels in bouts for time_s in dict.fromkeys((start_s, stop_s))
    ]
    return {
        "type": "MEDIA",
        "file": {"1": videos, "2": []},
        "time offset": offset_s,
        "events": sorted(events),
        "media_info": {"length": dict.fromkeys(videos, length_s)},
    } | fields


def project(**observations):
    behaviours = [
        {"code": code, "type": "Point event" if code in POINT_BEHAVIOURS else "State event"}
        for code in ("cut", "pour", "wash", "nod")
    ]
    return json.dumps({"behaviors_conf": dict(enumerate(behaviours)), "observations": observations})


def aggregated_events(videos, bouts, offset_s=0.0):
    header = ["Observation id", "Source", "Time offset (s)", "Media duration (s)", "Subject", "Behavior", "Modifier #1"]
    rows = [[*header, "Behavior type", "Start (s)", "Stop (s)", "Media file name", "Comment start"]]
    for start_s, stop_s, subject, behaviour, modifier, *comment in bouts:
        kind = "POINT" if behaviour in POINT_BEHAVIOURS else "STATE"
        event = [subject or "No focal subject", behaviour, modifier, kind, start_s, stop_s]
        rows.append([*_source(videos, offset_s), *event, "Not found", "".join(comment)])
    return rows


def tabular_events(videos, bouts, offset_s=0.0):
    header = ["Observation id", "Source", "Time offset (s)", "Media duration (s)", "Subject", "Behavior", "Modifier #1"]
    rows = [[*_source(videos, offset_s), *event] for event in _events(bouts)]
    return [[*header, "Behavior type", "Time", "Comment"], *rows]


def old_tabular_events(videos, bouts, offset_s=0.0):
    """The layout before version 8, which leaves the videos' lengths to be measured."""
    players = [["Player #1", video] for video in videos]
    above = [["Observation id", "o"], [], ["Media file(s)"], *players, [], ["Time offset (s)", offset_s], []]
    return [*above, ["Subject", "Behavior", "Modifier 1", "Status", "Time", "Comment"], *_events(bouts)]


def as_text(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def eaf(path, url, activities, *, relative=None, **tier):
    document = pympi.Eaf()
    document.add_tier("activity", **tier)
    for start_ms, end_ms, text in activities:
        document.add_annotation("activity", start_ms, end_ms, text)
    document.add_linked_file(url, relpath=relative, mimetype="video/mp4")
    path.parent.mkdir(parents=True, exist_ok=True)
    document.to_file(path)
    return path


def imported(path, *fields, **options):
    """The file, times, verb and noun of each imported row, and then any other `fields`."""
    return [
        (row.name, row.span.start_s, row.span.end_s, *(getattr(row, name) for name in ("verb", "noun", *fields)))
        for row in import_rows(path, **options)
    ]


def _source(videos, offset_s):
    return ["o", f"player #1:{';'.join(videos)}|player #2:side.mp4", offset_s, ";".join(["8.000"] * len(videos)) + "|9"]


def _events(bouts):
    events = []
    for start_s, stop_s, subject, behaviour, modifier, *comment in bouts:
        labels = [subject, behaviour, modifier]
        if behaviour in POINT_BEHAVIOURS:
            events.append([*labels, "POINT", start_s, ""])
        else:
            events += [[*labels, "START", start_s, "".join(comment)], [*labels, "STOP", stop_s, ""]]
    return sorted(events, key=lambda event: event[4])
