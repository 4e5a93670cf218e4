"""A front end that reads its evidence from a text file, as a user's own detector might. It needs no model."""

import os
import time

import numpy as np

from grounding import Evidence, Vocabulary
from grounding.gaze import Fixation
from grounding.looks.evidence import LookEvidence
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


class ScriptedLooks(Scripted):
    """It also sees two fixations in each second, on the last word of that second's line."""

    def look_evidence(self, recording, vocabulary):
        words = np.repeat([line.split()[-1] for line in recording.path.read_text().splitlines()], 2)
        fixations = tuple(Fixation(number / 2, number / 2 + 0.4, 0.5, 0.5, number + 1) for number in range(len(words)))
        is_on = words[:, None] == np.array([*vocabulary.nouns, "-"])
        features = np.array([np.random.default_rng(list(word.encode())).standard_normal(64) for word in words])
        return LookEvidence(fixations, 4.0 * is_on, features / np.linalg.norm(features, axis=1, keepdims=True))


def seen(lines, vocabulary=WORDS, strength=6.0):
    def scores(labels):
        return strength * np.array([[f" {label} " in f" {line} " for label in labels] for line in lines])

    times = np.arange(len(lines), dtype=float)
    verbs, nouns = scores(vocabulary.verbs), scores(vocabulary.nouns)
    idle = np.array([6.0 if line == "-" else -6.0 for line in lines])
    return Evidence(times, times + 1, nouns, 2 * verbs, idle=idle, features=np.hstack([verbs, nouns]) / strength)


def scripted(vocabulary=WORDS, settings="best", **options):
    return Recognizer(vocabulary, settings, front_end=Scripted(), **options)
