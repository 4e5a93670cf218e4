"""What a checked segment says of the moments around it, whatever they look like.

People keep one object in hand through several actions, so its name holds for the whole episode. And where a person has
ended a segment, the same action seldom starts again at once.
"""

from collections.abc import Sequence

import numpy as np

from grounding.evidence import Role
from grounding.vocabulary import Vocabulary
from kg.queries.routines import Routines
from kgtool_support.arrays import Floats
from study.adapter import label_indices
from study.coding.corrections import Stretch

SAME_OBJECT_ODDS = 8.0
"""In nats, right beside a checked segment. It outweighs the usual lead of a wrong noun that is seen well."""
EPISODE_S = 20.0
SAME_ACTION_ODDS = -3.0
REPEAT_S = 2.0
"""Each of these log-odds fades by a factor of e over the time that follows it."""


def episode_cues(
    times_s: Floats, checked: Sequence[Stretch], vocabulary: Vocabulary, routines: Routines
) -> dict[Role, Floats]:
    """Return log-odds for each verb and each noun at some times, from the checked segment on either side of each.

    A segment does not speak for its noun after it has ended the work on it, as "put" does, nor before it has begun it.
    """
    # Each table has a last column for the words that the vocabulary lacks.
    actions = np.zeros((len(times_s), len(vocabulary.verbs) + 1), np.float32)
    objects = np.zeros((len(times_s), len(vocabulary.nouns) + 1), np.float32)
    verbs = label_indices([stretch.label.verb for stretch in checked], vocabulary.verbs)
    nouns = label_indices([stretch.label.noun for stretch in checked], vocabulary.nouns)
    starts_s, ends_s = np.reshape([(stretch.start_s, stretch.end_s) for stretch in checked], (-1, 2)).T
    following = np.searchsorted(starts_s, times_s)

    moments = np.flatnonzero(following > 0)
    before = following[moments] - 1
    since_s = np.maximum(times_s[moments] - ends_s[before], 0)
    goes_on = 1 - np.append(routines.ends, 0)[verbs[before]]
    objects[moments, nouns[before]] += SAME_OBJECT_ODDS * goes_on * np.exp(-since_s / EPISODE_S)
    actions[moments, verbs[before]] += SAME_ACTION_ODDS * np.exp(-since_s / REPEAT_S)

    moments = np.flatnonzero(following < len(checked))
    after = following[moments]
    until_s = starts_s[after] - times_s[moments]
    had_begun = 1 - np.append(routines.begins, 0)[verbs[after]]
    objects[moments, nouns[after]] += SAME_OBJECT_ODDS * had_begun * np.exp(-until_s / EPISODE_S)
    return {"action": actions[:, :-1], "object": objects[:, :-1]}
