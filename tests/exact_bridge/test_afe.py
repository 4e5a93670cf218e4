import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from exact_bridge.afe import Framing, adaptive_cuts
from exact_bridge.events import Events
from exact_bridge.frames import Frames


def stream(count, seed=0, size=(7, 5)):
    """A blob that drifts, in noise."""
    rng = np.random.default_rng(seed)
    x = (np.linspace(0, rng.integers(size[0]), count) + rng.integers(3, size=count)) % size[0]
    return Events(
        np.sort(rng.integers(10**6, size=count)),
        x.astype(np.uint16),
        rng.integers(size[1], size=count, dtype=np.uint16),
        rng.random(count) < 0.5,
        size,
    )


def naive(events, threshold, min_events, measure):
    def image(part):
        planes = np.zeros((2, *part.size[::-1]))
        np.add.at(planes, (part.on.astype(int), part.y, part.x), 1)
        return (ndimage.grey_opening(planes, (1, 2, 2), mode="constant") if measure == "code" else planes).sum(axis=0)

    if len(events) < 2:
        return [len(events)]
    a, b = events[: len(events) // 2], events[len(events) // 2 :]
    if (3 if measure == "code" else 1) * np.abs(image(a) - image(b)).sum() / (len(events) / 2) <= threshold:
        return [len(events)]
    if len(events) / 2 <= min_events:
        return [len(a), len(b)]
    return naive(a, threshold, min_events, measure) + naive(b, threshold, min_events, measure)


@given(
    st.integers(0, 3000),
    st.integers(0, 99),
    st.sampled_from([0, 0.3, 0.6, 1.2]),
    st.integers(5, 400),
    st.sampled_from(["paper", "code"]),
)
def test_afe_equals_the_naive_recursion(count, seed, threshold, min_events, measure):
    events = stream(count, seed)
    assert np.diff(adaptive_cuts(events, threshold, min_events, measure)).tolist() == naive(
        events, threshold, min_events, measure
    )


@pytest.mark.parametrize(
    "framing",
    [Framing(), Framing("count"), Framing("time"), Framing(threshold=0, min_events=3), Framing.published("paf")],
)
@pytest.mark.parametrize("count", [0, 1, 1001])
def test_no_framing_loses_an_event(framing, count):
    frames = Frames(events := stream(count), framing.cuts(events))
    assert sum(row["events"] for row in frames.to_rows()) == count
    assert 1 <= len(frames) == len(frames.pictures()) == len(frames.motion()) <= framing.max_frames
