from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from grounding.video.colour import BT2020, HLG, PQ
from grounding.video.footage import open_footage
from study.outputs.overlay import write_overlay
from tests.builders import write_video

RED, GREEN, GREY = (220, 30, 30), (60, 180, 70), (110, 110, 110)
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}
"""Those of red and blue in BT.709, BT.601 and BT.2020, by the code of each."""
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def first_picture(path, short_side_px=None):
    return np.asarray(next(open_footage(path).pictures(np.array([0]), short_side_px)), int)


def write_flat(path, signal, *, matrix, full_range=False, transfer=1, primaries=1, bits=10):
    """A frame of one colour, whose RGB `signal` lies between 0 and 1."""
    (red, green, blue), (of_red, of_blue) = signal, LUMA_WEIGHTS[matrix]
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    chroma = np.array([(blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)])
    levels = [255 * luma, *(128 + 255 * chroma)] if full_range else [16 + 219 * luma, *(128 + 224 * chroma)]
    frame = av.VideoFrame(64, 64, "yuv420p10le" if bits == 10 else "yuv420p")
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, np.uint16 if bits == 10 else np.uint8)[:] = round(level * 2 ** (bits - 8))
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", width=64, height=64, pix_fmt=frame.format.name, options={"qp": "0"})
        for tagged in (frame, stream.codec_context):
            tagged.colorspace, tagged.color_range = matrix, 2 if full_range else 1
            tagged.color_trc, tagged.color_primaries = transfer, primaries
        output.mux([*stream.encode(frame), *stream.encode()])
    return path


def pq_signal(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg_signal(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    return np.array([np.sqrt(3 * e) if e <= 1 / 12 else 0.178833 * np.log(12 * e - 0.284669) + 0.559911 for e in scene])


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", LUMA_WEIGHTS)
def test_the_stated_matrix_and_range_are_used(tmp_path, matrix, full_range, bits):
    path = write_flat(tmp_path / "v.mp4", np.divide(RED, 255), matrix=matrix, full_range=full_range, bits=bits)
    assert first_picture(path)[32, 32] == pytest.approx(RED, abs=3)
    assert first_picture(path, 32)[9, 9] == pytest.approx(RED, abs=5)


@pytest.mark.parametrize("colour", [RED, GREEN, GREY])
@pytest.mark.parametrize(
    ("transfer", "signal"), [(PQ, pq_signal), (HLG, hlg_signal), (1, lambda nits: (nits / 203) ** (1 / 2.4))]
)
def test_hdr_and_wide_colours_become_standard_ones(tmp_path, transfer, signal, colour):
    nits = 203 * BT709_TO_BT2020 @ np.divide(colour, 255) ** 2.4
    path = write_flat(tmp_path / "v.mov", signal(nits), matrix=9, transfer=transfer, primaries=BT2020)
    assert first_picture(path)[32, 32] == pytest.approx(colour, abs=5)
    assert open_footage(path).corrections == {"colour"}


def test_hdr_highlights_stay_apart(tmp_path):
    paths = [
        write_flat(tmp_path / f"{nits}.mp4", pq_signal(np.full(3, nits)), matrix=9, transfer=PQ, primaries=BT2020)
        for nits in (203, 400, 2000)
    ]
    paper, sky, lamp = (first_picture(path).mean() for path in paths)
    assert 235 < paper < sky < lamp


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_wide_pixels_are_stretched_before_the_picture_is_turned_and_mirrored(tmp_path, turns, mirrored):
    stored = np.zeros((48, 48, 3), np.uint8)
    stored[:16, :24] = 255
    tags = {"sample_aspect_ratio": Fraction(2)}
    path = write_video(tmp_path / "v.mp4", [stored], rotation=90 * turns, mirrored=mirrored, tags=tags)
    upright = np.rot90(stored.repeat(2, axis=1), turns)
    video = open_footage(path)
    assert (video.size, video.shown_size, video.corrections) == ((48, 48), upright.shape[1::-1], {"shape"})
    assert np.abs(first_picture(path) - (np.fliplr(upright) if mirrored else upright)).mean() < 5


def test_an_overlay_has_the_shape_and_colours_that_are_shown(tmp_path):
    tags = {"sample_aspect_ratio": Fraction(4, 3)}
    video = open_footage(write_video(tmp_path / "v.mp4", [np.full((54, 72, 3), RED, np.uint8)] * 2, tags=tags))
    write_overlay(video, None, (), tmp_path / "overlay.mp4")
    assert first_picture(tmp_path / "overlay.mp4").shape == (54, 96, 3)
    assert first_picture(tmp_path / "overlay.mp4")[9, 9] == pytest.approx(RED, abs=6)


@pytest.mark.parametrize(
    ("name", "image", "shown"),
    [
        ("16-bit.png", Image.new("I;16", (8, 8), 110 * 257), GREY),
        ("16-bit.tif", Image.new("I;16B", (8, 8), 110 * 257), GREY),
        ("float.tif", Image.new("F", (8, 8), 110 / 255), GREY),
        ("clear.png", Image.new("RGBA", (8, 8), (0, 0, 0, 0)), (255, 255, 255)),
        ("half-clear.png", Image.new("LA", (8, 8), (0, 145)), GREY),
        ("cmyk.jpg", Image.new("RGB", (8, 8), RED).convert("CMYK"), RED),
        ("palette.png", Image.new("RGB", (8, 8), RED).quantize(), RED),
    ],
)
def test_images_of_every_mode_look_as_in_a_viewer(tmp_path, name, image, shown):
    image.save(tmp_path / name)
    assert first_picture(tmp_path / name)[4, 4] == pytest.approx(shown, abs=2)


def test_an_image_s_colour_profile_is_applied_unless_it_is_damaged(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_green = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    for profile, shown in ((red_for_green, (30, 220, 30)), (b"damaged", RED)):
        Image.new("RGB", (8, 8), RED).save(tmp_path / "i.png", icc_profile=profile)
        assert first_picture(tmp_path / "i.png")[4, 4] == pytest.approx(shown, abs=2)
