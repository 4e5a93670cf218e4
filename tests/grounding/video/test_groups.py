import numpy as np

from grounding import open_footage
from grounding.video.groups import frame_groups
from tests.builders import write_video


def test_overlapping_groups_get_their_own_frames_and_each_is_prepared_once(tmp_path):
    video = write_video(tmp_path / "v.mp4", [np.full((32, 32, 3), 20 * number, np.uint8) for number in range(12)])
    groups, prepared = [[0, 0, 4], [2, 4, 11], [3, 4, 5], [5, 9, 9]], []

    def number_of(picture):
        prepared.append(round(np.mean(picture) / 20))
        return prepared[-1]

    assert list(frame_groups(open_footage(video), np.array(groups), 32, number_of)) == groups
    assert prepared == [0, 2, 3, 4, 5, 9, 11]
