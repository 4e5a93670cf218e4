import numpy as np
import pytest

from exact_bridge import open_events, simulate
from tests.builders import write_video


@pytest.mark.parametrize("suffix", [".h5", ".npz"])
def test_simulation_fires_once_for_each_threshold_of_log_intensity(tmp_path, suffix):
    pictures = [np.full((16, 16, 3), 40, np.uint8) for _ in range(30)]
    for picture in pictures[20:]:
        picture[:, 8:] = 184  # Four times as bright, with the dark offset.
    simulate(
        write_video(tmp_path / "v.mp4", pictures, options={"crf": "0"}),
        tmp_path / f"e{suffix}",
        threshold=0.3,
        width=16,
    )
    events = open_events(tmp_path / f"e{suffix}").read()[1:]
    assert (len(events), events.on.all(), events.x.min()) == (128 * int(np.log(4) / 0.3), True, 8)
    assert 1.9e6 < events.t_us.min() <= events.t_us.max() <= 2e6
