"""Reading the action out of the name of one of Something-Something's classes, by its grammar."""

import re

from grounding.evidence import Motion

ATTEMPT = re.compile(r"(pretending|trying|failing)\b.*? to (be )?")
"""Real actions are often taken for pretended or failed ones, so those classes count as the action itself."""
OF_THE_CAMERA = re.compile(r"with your camera|^turning the camera")
PARTICLES = {"up": "up", "down": "down", "out": "out", "over": "over", "upside": "over", "from behind": "out"}
"""The words that make a phrasal verb when they come next to the verb or its object, and the particle that each is."""


def motion_of(name: str) -> Motion:
    """The motion that a class's name describes. The verb stays in the form that the name has.

    >>> motion_of("Picking [something] up")
    Motion(description='picking something up', action='picking up')
    >>> motion_of("Pretending to open [something] without actually opening it").action
    'open'
    >>> motion_of("Turning the camera left while filming [something]").action
    ''
    """
    name = name.lower()
    description = re.sub(r"[\[\]]", "", name)
    if name.startswith("[") or OF_THE_CAMERA.search(name):
        return Motion(description, "")
    attempt = ATTEMPT.match(name)
    verb, _, rest = name[attempt.end() if attempt else 0 :].partition(" ")
    after_object = re.sub(r"^\[.*?\] ?", "", rest)
    particles = [particle for words, particle in PARTICLES.items() if re.match(rf"{words}\b", after_object)]
    return Motion(description, " ".join([verb, *particles]))
