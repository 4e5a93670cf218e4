import av
import numpy as np
import pytest
from PIL import Image

from grounding.video.footage import open_footage
from kg import KgtoolError
from tests.builders import write_video


def counting(frames=50, size=(48, 64)):
    """Frame n is grey level 4n."""
    return [np.full((*size, 3), 4 * number, np.uint8) for number in range(frames)]


def numbers_shown(footage, frames):
    return [round(np.mean(picture) / 4) for picture in footage.pictures(np.array(frames))]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b-frames.mp4", "libx264", {"g": "12", "bf": "3", "crf": "5", "x264-params": "b-adapt=0:scenecut=0"}),
        ("open-gop.mp4", "libx264", {"crf": "5", "x264-params": "keyint=10:open-gop=1:b-adapt=0:scenecut=0"}),
        ("hevc.mp4", "libx265", {"x265-params": "keyint=10:lossless=1:log-level=none"}),
        ("stream.ts", "libx264", {"g": "12", "crf": "5"}),
        ("old.avi", "mpeg4", {"g": "12", "qmax": "2"}),
    ],
)
def test_skipping_packets_gives_the_frames_that_plain_decoding_gives(tmp_path, name, codec, options):
    video = open_footage(write_video(tmp_path / name, counting(), codec=codec, options=options))
    with av.open(str(video.path)) as container:
        plain = [round(frame.to_ndarray(format="rgb24").mean() / 4) for frame in container.decode(video=0)]
    assert video.duration_s == pytest.approx(5)
    for frames in ([0, 0, 9, 19, 33, 49], [29], list(range(50))):
        assert numbers_shown(video, frames) == [plain[frame] for frame in frames]


def test_a_variable_rate_and_a_late_start_are_read_by_timestamp(tmp_path):
    times = [7.0, 7.1, 7.2, 8.5, 8.6, 9.9]
    video = open_footage(write_video(tmp_path / "v.mkv", counting(6), times_s=times, options={"crf": "0"}))
    assert video.frame_times_s == pytest.approx([0, 0.1, 0.2, 1.5, 1.6, 2.9])
    assert numbers_shown(video, video.frames_at(np.array([0, 1.0, 1.55, 2.95]))) == [0, 2, 3, 5]


def test_rotation_is_applied(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:, 32:] = 255
    video = open_footage(write_video(tmp_path / "v.mp4", [picture] * 3, rotation=90))
    shown = np.asarray(next(video.pictures(np.array([0]))))
    assert video.size == (48, 64)
    assert shown[:30].min() > 200, "turned anticlockwise, the right half is on top"


def test_odd_sizes(tmp_path):
    video = open_footage(write_video(tmp_path / "v.mp4", counting(5, (45, 63)), pixels="yuv444p"))
    assert next(video.pictures(np.array([2]))).size == (63, 45)


def test_other_tracks_are_ignored(tmp_path):
    source = write_video(tmp_path / "source.mp4", counting(10), options={"crf": "0"})
    with av.open(str(source)) as plain, av.open(str(tmp_path / "v.mov"), "w", options={"write_tmcd": "1"}) as output:
        output.metadata["timecode"] = "01:00:00:00"
        sound, picture = output.add_stream("aac", rate=8000), output.add_stream_from_template(plain.streams.video[0])
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), format="fltp", layout="mono")
        silence.sample_rate = 8000
        output.mux([*sound.encode(silence), *sound.encode()])
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = picture
            output.mux(packet)
    assert numbers_shown(open_footage(tmp_path / "v.mov"), [3, 9]) == [3, 9]


def test_a_cut_short_video_keeps_what_decodes_and_says_where_it_ends(tmp_path, caplog):
    noise = list(np.random.default_rng(0).integers(0, 255, (50, 48, 64, 3), np.uint8))
    path = write_video(tmp_path / "v.mp4", noise, container={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = open_footage(path)
    assert 1.5 < video.duration_s < 3.5
    assert "cut short" in caplog.text
    assert len(list(video.pictures(np.arange(len(video.frame_times_s))))) == len(video.frame_times_s)


def test_an_image_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "i.jpg", exif=exif)
    image = open_footage(tmp_path / "i.jpg")
    assert image.size == next(image.pictures(np.array([0]))).size == (20, 40)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.mp4", b"", "empty"),
        ("v.mp4", b"not a film" * 50, "not a video"),
        ("notes.txt", b"some words\n" * 500, "no video|not a video"),
        ("i.png", b"\x89PNG broken", "not a video or image"),
    ],
)
def test_bad_files_name_their_cause(write, name, content, cause):
    with pytest.raises(KgtoolError, match=f"{name}.*({cause})"):
        open_footage(write(name, content))


def test_a_frame_past_the_limit_is_refused(tmp_path):
    Image.new("1", (20_000, 2)).save(tmp_path / "wide.png")
    with pytest.raises(KgtoolError, match="past the limits"):
        open_footage(tmp_path / "wide.png")


@pytest.mark.parametrize("name", ["v.mkv", "v.mp4", "v.ts"])
def test_sound_that_runs_on_after_the_picture_is_no_sign_of_a_cut(tmp_path, caplog, name):
    with av.open(str(tmp_path / name), "w") as output:
        picture, sound = output.add_stream("libx264", rate=10, width=64, height=48), output.add_stream("aac", rate=8000)
        for pixels in counting(10):
            output.mux(picture.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.float32), format="fltp", layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        output.mux([*picture.encode(), *sound.encode(silence), *sound.encode()])
    assert open_footage(tmp_path / name).duration_s == pytest.approx(1)
    assert "cut short" not in caplog.text


def test_a_cut_is_noticed_in_a_file_with_no_frame_count(tmp_path, caplog):
    path = write_video(tmp_path / "v.mkv", np.random.default_rng(0).integers(0, 255, (80, 48, 64, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    open_footage(path)
    assert "of 8.0 s" in caplog.text
