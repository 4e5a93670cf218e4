import pytest

from study import Recognizer, read_vocabulary
from tests.conftest import COFFEE, COFFEE_WORDS


def test_a_stream_uses_the_past_alone_and_stores_nothing(clip, home):
    import av

    recognizer = Recognizer(read_vocabulary(*COFFEE_WORDS[1::2]), "fast")
    frames = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in av.open(str(COFFEE)).decode(video=0)]
    before, stream = sorted(home.rglob("*")), recognizer.stream()
    said = [stream.push(frame, time_s, (0.5, 0.5)) for frame, time_s in frames]
    no_hands, taking, at_rest, putting = (said[round(15 * second)] for second in (0.5, 2.5, 4.5, 6.5))
    assert no_hands is at_rest is None
    assert {taking.noun, putting.noun} <= {"cup", "coffee"}
    assert said[32] is said[31]
    assert sorted(home.rglob("*")) == before
    with pytest.raises(ValueError, match="went back"):
        stream.push(frames[0][0], 0)
