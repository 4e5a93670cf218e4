"""Any footage plays, and shows at each time the frame that kgtool has."""

import base64
import errno
import os
import threading
import time
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from grounding.video import open_footage
from kgtool_support.files import temporary_folder
from study.review.playback import Playback, PlaybackState
from study.review.playback.browsers import Treatment, treatment_for
from study.review.playback.copies import write_copy
from tests.builders import write_video

BITS, FRAMES = 6, 40
UNEVEN_S = np.cumsum([0, *np.resize([0.033, 0.2, 0.051, 0.017], FRAMES - 1)])
B_FRAMES = {"x264-params": "bframes=2:b-adapt=0:keyint=12:scenecut=0"}


def numbered(count=FRAMES, first=0):
    """Pictures whose upper half shows their number in binary, above a red quarter and a green one."""
    pictures = np.zeros((count, 64, 16 * BITS, 3), np.uint8)
    for number, picture in enumerate(pictures, first):
        picture[:32] = np.repeat(255 * (number >> np.arange(BITS) & 1), 16)[:, None]
        picture[32:, :48], picture[32:, 48:] = (200, 40, 40), (40, 180, 60)
    return list(pictures)


def with_beep(path, *, video_start_s, sound_start_s, codec="aac", rate=48_000, video_codec="libx264"):
    """A video whose sound is silent until one second after its first frame."""
    with av.open(str(path), "w") as output:
        video = output.add_stream(video_codec, rate=10, width=16 * BITS, height=64)
        sound = output.add_stream(codec, rate, layout="mono")
        for number, picture in enumerate(numbered()):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(10 * video_start_s) + number, Fraction(1, 10)
            output.mux(video.encode(frame))
        times_s = np.arange(sound_start_s, video_start_s + FRAMES / 10, 1 / rate)
        wave = np.sin(3000 * times_s) * (times_s >= video_start_s + 1) / 2
        for start in range(0, len(wave), 1024):
            frame = av.AudioFrame.from_ndarray(wave[None, start : start + 1024].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(sound_start_s * rate) + start
            output.mux(sound.encode(frame))
        output.mux(video.encode())
        output.mux(sound.encode())
    return path


def joined(path):
    parts = [with_beep(path.with_stem(stem), video_start_s=1, sound_start_s=1) for stem in "12"]
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def trimmed(path):
    """Cut without encoding, so that an edit list hides the first five frames."""
    whole = write_video(path.with_stem("whole"), numbered(), options=B_FRAMES)
    with av.open(str(whole)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                cut = round(0.5 / packet.time_base)
                packet.stream, packet.pts, packet.dts = stream, packet.pts - cut, packet.dts - cut
                output.mux(packet)
    return path


def cut_short(path):
    whole = plain(options={"bf": "0"}, container={"movflags": "faststart"})(path).read_bytes()
    path.write_bytes(whole[:-100])
    return path


def plain(**settings):
    return lambda path: write_video(path, numbered(), **({"options": B_FRAMES} | settings))


def mpeg4(**settings):
    return plain(codec="mpeg4", options={"qmax": "3", "bf": "2"}, **settings)


NONE, REMUX, ENCODE = Treatment
VIDEOS = {
    "plain.mp4": (plain(), NONE),
    "uneven.mp4": (plain(times_s=UNEVEN_S), NONE),
    "turned.mp4": (plain(rotation=90), NONE),
    "sound.mp4": (lambda path: with_beep(path, video_start_s=0, sound_start_s=0), NONE),
    "late.mp4": (plain(times_s=UNEVEN_S + 2), REMUX),
    "no-edit-list.mp4": (plain(container={"use_editlist": "0"}), REMUX),
    "early-sound.mp4": (lambda path: with_beep(path, video_start_s=0.7, sound_start_s=0), REMUX),
    "fragmented.mp4": (plain(options={"bf": "0"}, container={"movflags": "frag_keyframe+empty_moov"}), REMUX),
    "cut-short.mp4": (cut_short, REMUX),
    "uneven.mkv": (plain(times_s=UNEVEN_S), REMUX),
    "turned.mov": (plain(rotation=-90), REMUX),
    "mpeg4.mp4": (mpeg4(fps=Fraction(30_000, 1001)), ENCODE),
    "uneven-mpeg4.mp4": (mpeg4(times_s=UNEVEN_S), ENCODE),
    "turned-mpeg4.mp4": (mpeg4(rotation=90), ENCODE),
    "h264.avi": (plain(), ENCODE),
    "h264.ts": (plain(), ENCODE),
    "joined.ts": (joined, ENCODE),
    "trimmed.mp4": (trimmed, ENCODE),
    "mirrored.mp4": (plain(rotation=90, mirrored=True), ENCODE),
    "wide-pixels.mp4": (plain(tags={"sample_aspect_ratio": Fraction(3, 2)}), ENCODE),
    "open-gop.mp4": (plain(options={"x264-params": "open-gop=1:bframes=3:b-adapt=0:keyint=10:scenecut=0"}), ENCODE),
    "refreshed.mp4": (plain(options={"x264-params": "intra-refresh=1:bframes=0:keyint=10:scenecut=0"}), ENCODE),
    "444.mp4": (plain(pixels="yuv444p"), ENCODE),
    "hdr.mp4": (plain(pixels="yuv420p10le", tags={"color_trc": 18, "color_primaries": 9}), ENCODE),
    "mjpeg.avi": (plain(codec="mjpeg", pixels="yuvj422p", options={"qmax": "3"}), ENCODE),
    "rgb.mov": (plain(codec="png", pixels="rgb24", options={}), ENCODE),
}

SEEK = """async ([times, side]) => {
  const video = document.querySelector("video"), pen = new OffscreenCanvas(side, side).getContext("2d");
  const ready = () => new Promise((resolve, reject) => {
    video.onseeked = video.onloadeddata = resolve;
    video.onerror = () => reject(new Error(video.error.message));
  });
  const picture = () => {
    pen.clearRect(0, 0, side, side);
    pen.drawImage(video, 0, 0, side, side);
    return btoa(String.fromCharCode(...pen.getImageData(0, 0, side, side).data));
  };
  // An event can come before its frame does. Each time is in another frame than the time before it.
  const pictureAfter = async (action) => {
    const before = picture();
    action();
    await ready();
    for (let tries = 0; tries < 2000 && picture() === before; tries++) await new Promise((go) => setTimeout(go, 5));
    return picture();
  };
  video.removeAttribute("src");
  video.load();
  await pictureAfter(() => { video.src = URL.createObjectURL(document.querySelector("input").files[0]); });
  const pictures = [];
  for (const time of times) pictures.push(await pictureAfter(() => { video.currentTime = time; }));
  return {pictures, duration: video.duration, size: [video.videoWidth, video.videoHeight]};
}"""


@pytest.fixture
def playback(home):
    playback = Playback(home)
    yield playback
    playback.close()


@pytest.fixture(scope="module")
def player(browser):
    page = browser.new_page()
    page.set_content("<input type=file><video muted></video>")
    return page


@pytest.fixture
def footage(tmp_path):
    """Makes videos that differ, each of which needs a copy."""
    return lambda first=0: open_footage(write_video(tmp_path / f"{first}.avi", numbered(first=first), codec="mpeg4"))


def settled(playback, footage, **options):
    while not ((state := playback.state(footage, **options)).file or state.error):
        time.sleep(0.005)
    return state


def patches(picture):
    """The colours at the centres of a 6 by 6 grid, which no edge crosses however the picture is turned."""
    pixels = np.asarray(picture.convert("RGB"), int)
    rows, columns = (((np.arange(BITS) + 0.5) * side / BITS).astype(int) for side in pixels.shape[:2])
    return pixels[np.ix_(rows, columns)]


@pytest.mark.parametrize("name", VIDEOS)
def test_chromium_shows_the_frame_that_kgtool_has(name, playback, player, tmp_path):
    write, treatment = VIDEOS[name]
    video = open_footage(write(tmp_path / name))
    assert treatment_for(video) is treatment
    state = settled(playback, video)
    assert (state.error, state.share_done, state.file == video.path) == (None, 1, treatment is NONE)
    copy = open_footage(state.file)
    assert copy.frame_times_s == pytest.approx(video.frame_times_s, abs=2e-5)
    assert treatment_for(copy) is NONE

    # Just within each end of some frames, and not in order.
    bounds_s = np.append(video.frame_times_s, video.duration_s)
    chosen = np.array([-9, 0, 13, -1, 11]) % len(video.frame_times_s)
    times_s = np.concatenate([bounds_s[chosen] + 0.001, bounds_s[chosen + 1] - 0.001])
    player.set_input_files("input", state.file)
    seen = player.evaluate(SEEK, [times_s.tolist(), 48])
    assert tuple(seen["size"]) == video.shown_size
    assert seen["duration"] == pytest.approx(video.duration_s, abs=0.05)
    expected = list(video.pictures(np.arange(len(video.frame_times_s))))
    for frame, pixels in zip(video.frames_at(times_s), seen["pictures"], strict=True):
        picture = Image.frombytes("RGBA", (48, 48), base64.b64decode(pixels))
        errors = np.abs(patches(picture) - patches(expected[frame]))
        assert errors.max() < 60, f"frame {frame}"  # A wrong frame has a patch that is black for white.
        assert errors.mean() < 7


def beeps_s(file):
    """When the sound starts, each time after half a second or more of silence."""
    with av.open(str(file)) as container:
        frames = list(container.decode(audio=0))
    times_s = np.concatenate([frame.time + np.arange(frame.samples) / frame.sample_rate for frame in frames])
    loud_s = times_s[np.abs(np.concatenate([frame.to_ndarray()[0] for frame in frames])) > 0.2]
    return loud_s[np.diff(loud_s, prepend=-1) > 0.5].tolist()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("early.mp4", {"video_start_s": 0.7, "sound_start_s": 0}),
        ("late.mkv", {"video_start_s": 0, "sound_start_s": 0.6, "codec": "pcm_s16le", "rate": 22_050}),
        ("both-late.ts", {"video_start_s": 5, "sound_start_s": 4.5, "codec": "ac3"}),
        ("a.avi", {"video_start_s": 0, "sound_start_s": 0, "codec": "pcm_u8", "rate": 8000, "video_codec": "mpeg4"}),
    ],
)
def test_the_sound_stays_in_step(name, settings, playback, tmp_path):
    copy = settled(playback, open_footage(with_beep(tmp_path / name, **settings))).file
    assert beeps_s(copy) == pytest.approx([1], abs=0.025)


def test_the_sound_of_joined_files_follows_on(playback, tmp_path):
    assert beeps_s(settled(playback, open_footage(joined(tmp_path / "a.ts"))).file) == pytest.approx([1, 5], abs=0.08)


def test_a_large_video_is_scaled_down_to_even_sides(playback, tmp_path):
    video = write_video(tmp_path / "a.avi", [np.zeros((1081, 1443, 3), np.uint8)], codec="mpeg4")
    assert open_footage(settled(playback, open_footage(video)).file).size == (960, 720)


@pytest.mark.parametrize(
    ("name", "mode", "orientation", "is_copied"),
    [
        ("a.jpg", "RGB", 6, False),
        ("a.png", "L", 1, False),
        ("turned.png", "RGB", 6, True),
        ("clear.png", "RGBA", 1, True),
        ("deep.png", "I;16", 1, True),
        ("print.jpg", "CMYK", 1, True),
        ("a.tif", "RGB", 1, True),
    ],
)
def test_an_image_is_copied_if_a_browser_would_show_another(name, mode, orientation, is_copied, playback, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(numbered()[5]).convert("L").convert(mode).save(tmp_path / name, exif=exif)
    image = open_footage(tmp_path / name)
    file = settled(playback, image).file
    assert (file != image.path) == is_copied
    if is_copied:
        with Image.open(file) as copy:
            assert (copy.mode, copy.info, copy.size) == ("RGB", {}, image.size)
            assert copy.tobytes() == next(image.pictures(np.zeros(1, int))).tobytes()


def test_a_copy_is_kept_for_the_same_content_and_made_again_if_damaged(playback, footage, home, tmp_path):
    video = footage()
    assert playback.existing(video) is None
    assert not (home / "cache").exists()
    file = settled(playback, video).file
    moved = open_footage(video.path.rename(tmp_path / "moved.avi"))
    assert Playback(home).state(moved) == PlaybackState(file, 1, None)
    file.write_bytes(file.read_bytes()[:100])
    assert playback.existing(moved) is None
    assert len(open_footage(settled(playback, moved).file).frame_times_s) == FRAMES
    assert "no longer there" in playback.state(video).error


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_file_that_failed_to_play_is_encoded_from_then_on(name, playback, tmp_path):
    video = open_footage(plain()(tmp_path / name))
    failed = settled(playback, video).file
    forced = settled(playback, video, force_copy=True).file
    assert failed != forced == playback.existing(video) == playback.state(video).file


def test_packets_that_mp4_refuses_are_encoded(playback, tmp_path, monkeypatch):
    def refuse(*_):
        raise av.InvalidDataError(errno.EINVAL, "Invalid data")

    monkeypatch.setattr("study.review.playback.copies._remux", refuse)
    assert open_footage(settled(playback, open_footage(plain()(tmp_path / "a.mkv"))).file).duration_s == 4


def test_the_copies_used_longest_ago_make_room(playback, footage, home):
    videos = [footage(first) for first in range(3)]
    files = [settled(playback, video).file for video in videos[:2]]
    for age, file in enumerate(files):
        os.utime(f"{file}.seal", (age, age))
    Playback(home).state(videos[0])
    bounded = Playback(home, max_bytes=round(2.5 * files[0].stat().st_size))
    settled(bounded, videos[2])
    bounded.close()
    assert [bool(playback.existing(video)) for video in videos] == [True, False, True]


def test_the_copy_in_use_is_kept_even_if_it_does_not_fit(footage, home):
    videos, playback = [footage(0), footage(1)], Playback(home, max_bytes=0)
    settled(playback, videos[0])
    file = settled(playback, videos[1]).file
    playback.close()
    assert file.exists()


def test_a_read_only_home_keeps_its_copies_and_takes_no_more(playback, footage, home, monkeypatch):
    old, new = footage(0), footage(1)
    file = settled(playback, old).file
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not bind root.
    read_only = Playback(home)
    assert read_only.existing(old) == file
    assert settled(read_only, new).file.is_relative_to(temporary_folder())
    read_only.close()


@pytest.fixture
def endless(monkeypatch):
    """Names of files whose copies stay at their tenth frame while they are in the set, and an event for that frame."""
    names, is_reached = set(), threading.Event()

    def write(footage, treatment, file):
        for number, share_done in enumerate(write_copy(footage, treatment, file)):
            yield share_done
            while number == 10 and footage.path.name in names:
                is_reached.set()
                yield share_done

    monkeypatch.setattr("study.review.playback.playback.write_copy", write)
    return names, is_reached


def test_the_newest_request_goes_first_and_the_other_carries_on(playback, footage, endless):
    (names, is_reached), long, short = endless, footage(0), footage(1)
    names.add(long.path.name)
    playback.state(long)
    is_reached.wait()
    assert settled(playback, short).file
    assert playback.state(long) == PlaybackState(None, 10 / FRAMES, None)
    names.clear()
    assert len(open_footage(settled(playback, long).file).frame_times_s) == FRAMES


def test_closing_leaves_nothing_half_done(playback, footage, endless, home):
    (names, is_reached), videos = endless, [footage(first) for first in range(6)]
    names.update(video.path.name for video in videos)
    for video in videos:
        playback.state(video)
    is_reached.wait()
    playback.close()
    assert "stopped" in playback.state(videos[0]).error
    assert list((home / "cache" / "playback").iterdir()) == []


def test_a_full_disk_is_named_and_the_copy_is_tried_again(playback, footage, home, monkeypatch):
    def refuse(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    video = footage()
    with monkeypatch.context() as full_disk:
        full_disk.setattr(os, "fsync", refuse)
        assert "is full. Make room" in settled(playback, video).error
    assert list((home / "cache" / "playback").iterdir()) == []
    monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + 60)
    assert settled(playback, video).file


def test_a_video_that_cannot_be_decoded_says_from_when(playback, tmp_path):
    path = write_video(tmp_path / "a.mov", numbered(), codec="png", pixels="rgb24")
    *whole, rest = path.read_bytes().split(b"PNG\r\n", 10)
    path.write_bytes(b"PNG\r\n".join([*whole, rest.replace(b"PNG\r\n", b"?????")]))
    assert "cannot be decoded from 1.0 s on" in settled(playback, open_footage(path)).error
