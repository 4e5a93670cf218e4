"""Small input files, made for the tests."""

import json
from fractions import Fraction

import av
import numpy as np

KITCHEN = """
knife UsedFor cut 2; knife IsA tool 1; knife HasProperty sharp 3; bread RelatedTo knife 1; bread IsA food 2;
cutting_bread HasSubevent crumb 1; loaf Synonym bread 2; soup ReceivesAction stirred 2; spoon UsedFor stirring_soup 2;
nan IsA bread 1; null RelatedTo nan 1; o'clock RelatedTo time 1; stone NotUsedFor cut 4; jazz dbpedia/genre music 0.5
"""


def assertions(text=KITCHEN):
    """Rows in ConceptNet's format, from `start relation end weight; ...`."""
    rows = []
    for start, relation, end, weight in (part.split() for part in text.split(";")):
        start, end = (term if term.startswith(("/", "http")) else f"/c/en/{term}" for term in (start, end))
        rows.append(f"/a/[]\t/r/{relation}\t{start}\t{end}\t{json.dumps({'dataset': 'x', 'weight': float(weight)})}\n")
    return "".join(rows)


def vectors(words, *, prefix="", seed=0):
    """Numberbatch text with random directions. Words joined by `=` point almost the same way."""
    rng, rows = np.random.default_rng(seed), []
    for group in words.split():
        shared = rng.normal(size=300)
        for word in group.split("="):
            rows.append(f"{prefix}{word} " + " ".join(f"{v:.4f}" for v in shared + 0.2 * rng.normal(size=300)) + "\n")
    return f"{len(rows)} 300\n" + "".join(rows)


def write_video(
    path,
    pictures,
    *,
    fps=10,
    times_s=None,
    codec="libx264",
    options=None,
    container=None,
    rotation=0,
    mirrored=False,
    pixels="yuv420p",
    tags=None,
):
    """The same file on any number of cores. `tags` are attributes of the encoder, such as `sample_aspect_ratio`."""
    options = {"threads": "2"} | (options or {})
    if codec == "libx265":  # It has a pool of threads of its own.
        options["x265-params"] = "pools=1:log-level=none:" + options.get("x265-params", "")
    with av.open(str(path), "w", options=container or {}) as output:
        stream = output.add_stream(codec, rate=fps, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt = pixels
        if times_s is not None:
            encoder.time_base = Fraction(1, 1000)
        for name, value in (tags or {}).items():
            setattr(encoder, name, value)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            if times_s is not None:
                frame.pts, frame.time_base = round(1000 * times_s[number]), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
