"""A front end that reads its evidence from a text file, as a user's own detector might. It needs no model."""

import os
import time

import numpy as np

from grounding import Evidence, Vocabulary
from kg import KgtoolError
from study import Recognizer

WORDS = Vocabulary(("take", "open", "pour", "close", "put", "cut"), ("jar", "milk", "bread", "knife", "cup"))


class Scripted:
    """Each line is one second, and names what is seen in it; `-` is idle."""

    def check(self, recording):
        if not recording.path.is_file() or "broken" in recording.path.read_text():
            raise KgtoolError(f"{recording.path}: it is broken.")

    def evidence(self, recording, query):
        if log := os.environ.get("SCRIPTED_LOG"):
            with open(log, "a") as file:  # noqa: PTH123
                print(recording.path.name, os.getpid(), file=file)
            time.sleep(float(os.environ.get("SCRIPTED_DELAY_S", 0)))
        evidence = seen(recording.path.read_text().splitlines(), query.vocabulary)
        if not recording.spans:
            return [evidence[:3], evidence[3:]] if len(evidence) > 3 else [evidence]
        rows = [np.arange(int(span.start_s), int(span.end_s)) for span in recording.spans]
        span = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        return [Evidence(**vars(evidence[np.concatenate(rows)]) | {"span": span})]


def seen(lines, vocabulary=WORDS, strength=6.0):
    def scores(labels):
        return strength * np.array([[f" {label} " in f" {line} " for label in labels] for line in lines])

    times = np.arange(len(lines), dtype=float)
    verbs, nouns = scores(vocabulary.verbs), scores(vocabulary.nouns)
    idle = np.array([6.0 if line == "-" else -6.0 for line in lines])
    return Evidence(times, times + 1, nouns, 2 * verbs, idle=idle, features=np.hstack([verbs, nouns]) / strength)


def scripted(vocabulary=WORDS, settings="best", **options):
    return Recognizer(vocabulary, settings, front_end=Scripted(), **options)
