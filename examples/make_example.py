"""Make coffee.mp4 and coffee-gaze.txt: a script-made animation with a scripted gaze. It is not a real recording.

From a head camera: a drawn hand takes a cup of coffee (0.5 to 2.7 s), holds it still, and puts it down (5 to 7.5 s).
The table is drawn too. The cup is cut out of scikit-image's `coffee` photograph, by Rachel Michetti, CC0.
"""

from pathlib import Path

import av
import numpy as np
from drawn_hand import LEFT, SUPERSAMPLING, TOP, draw_hand, mix, noise
from PIL import Image, ImageDraw
from scipy import interpolate, ndimage
from skimage import data

FPS, SECONDS, SIZE = 15, 8, (480, 320)
ENCODER = {"crf": "23", "threads": "1", "x264-params": "mbtree=0"}
"""With its macroblock tree on, x264 writes different bytes from one run to the next."""
CANVAS = (SIZE[0] * SUPERSAMPLING, SIZE[1] * SUPERSAMPLING)

CUP_OUTLINE = [
    (288, 19), (330, 26), (368, 46), (396, 77), (407, 115), (402, 152), (390, 188), (372, 218), (350, 240),
    (329, 260), (312, 278), (286, 284), (261, 280), (246, 290), (231, 301), (219, 307), (203, 300), (197, 283),
    (201, 263), (213, 243), (213, 234), (195, 213), (181, 180), (175, 140), (174, 100), (185, 68), (210, 43),
    (246, 25), (288, 19),
]  # fmt: skip
CUP_MIDDLE = (290, 113)
"""In the photograph's pixels: the cup with its handle, and the middle of its rim."""
CUP_SCALE, RIM_HEIGHT, FOOT = 0.38, 30, (3, 38)
"""In the video's pixels: the size of one of the photograph's, the rim's height, and the way from rim to shadow."""
GROWTH, SHADOW_SHIFT = 0.4, np.array((22, 34))
"""How much a fully lifted thing grows, and how far its shadow moves away."""
DARK_WOOD, LIGHT_WOOD, PLANK, MARGIN = (0.30, 0.20, 0.13), (0.55, 0.41, 0.28), 118, 30

START, NEAR, END = (270, 150), (262, 112), (150, 125)
HAND = {0: (375, 450), 0.3: (375, 450), 0.9: (318, 235), 1.4: START, 1.8: START, 2.7: NEAR, 5.0: NEAR,
        5.6: (165, 116), 6.0: END, 6.3: END, 6.8: (195, 190), 7.7: (300, 450), 8: (300, 450)}  # fmt: skip
TURN = {0: 0.1, 1.4: 0, 1.8: 0, 2.7: -0.05, 5.0: -0.05, 6.0: -0.16, 6.3: -0.16, 7.7: -0.05, 8: -0.05}
GRIP = {0: 0, 1.2: 0, 1.7: 1, 6.05: 1, 6.45: 0, 8: 0}
LIFT = {0: 0, 1.8: 0, 2.7: 1, 5.1: 1, 6.0: 0, 8: 0}
"""By second: where the hand is, how it turns (radians), how closed it is, and how high it holds the cup."""
GRASP, RELEASE = 1.8, 6.0
"""The seconds between which the cup moves with the hand."""
FIXATIONS = (0, 0.7, 1.4, 2.0, 2.5, 3.3, 4.2, 5.0, 5.3, 5.7, 6.5, 7.3)
GAZE_LEAD, GAZE_SCATTER, GAZE_TREMOR = 0.3, 4.0, 0.5
"""Each fixation starts at one of these seconds, and rests where the cup will be a little later, give or take pixels."""


def at(keys: dict, time: float) -> np.ndarray:
    """The value at a time, eased between key frames."""
    return interpolate.PchipInterpolator(list(keys), list(keys.values()))(time)


def pose(place: np.ndarray | tuple, scale: float = 1, turn: float = 0) -> np.ndarray:
    """The matrix that scales, turns and then moves a point."""
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    return np.array([(cos, -sin, place[0]), (sin, cos, place[1]), (0, 0, 1)])


def hand_pose(time: float) -> np.ndarray:
    """From the hand's coordinates to the table's."""
    return pose(at(HAND, time), 1 + GROWTH * at(LIFT, time), at(TURN, time))


def cup_pose(time: float) -> np.ndarray:
    """From the cup's coordinates to the table's: it stays where the hand finds it and leaves it."""
    return hand_pose(min(max(time, GRASP), RELEASE))


def head_pose(time: float) -> np.ndarray:
    """From the table's coordinates to the frame's: the head sways, and turns a little after the cup."""
    middle = np.array(SIZE) / 2
    sway = 2.5 * np.sin(time * np.array((1.3, 1.9))) + 0.8 * np.sin(time * np.array((3.7, 3.1)) + 1)
    follow = 0.1 * (middle - cup_pose(time)[:2, 2]) * (1, 0.5)
    return pose(middle + sway + follow, turn=0.012 * np.sin(0.9 * time)) @ pose(-middle)


def warp(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Lay a picture on the canvas, given the matrix from its samples to the frame's pixels."""
    inverse = tuple(np.linalg.inv(pose((0, 0), SUPERSAMPLING) @ matrix)[:2].flat)
    channels = (Image.fromarray(channel.astype(np.float32)) for channel in np.moveaxis(picture, -1, 0))
    return np.dstack(
        [c.transform(CANVAS, Image.Transform.AFFINE, inverse, Image.Resampling.BILINEAR) for c in channels]
    )


def shade(opacity: np.ndarray, shift: np.ndarray | tuple, blur: float, depth: float) -> np.ndarray:
    """The share of light left by the soft shadow of a shape."""
    shadow = ndimage.shift(opacity, SUPERSAMPLING * np.array(shift)[::-1], order=0, mode="nearest")
    for _ in range(2):
        shadow = ndimage.uniform_filter(shadow, 2 * round(blur * SUPERSAMPLING) + 1)
    return 1 - depth * shadow[..., None]


def draw_table() -> np.ndarray:
    """Wooden planks, a margin wider than the frame on every side."""
    shape = (CANVAS[1] + 2 * MARGIN * SUPERSAMPLING, CANVAS[0] + 2 * MARGIN * SUPERSAMPLING)
    y, x = np.indices(shape) / SUPERSAMPLING
    plank, within = np.divmod(y + 40, PLANK)
    bends = ndimage.map_coordinates(noise(shape, (35, 150), 1), [2 * y, 2 * x + 370 * plank], order=1, mode="mirror")
    rings = ((y + 11 * bends + 2 * noise(shape, (8, 90), 2)) / 9) % 1
    grain = 0.62 - 0.22 * rings**2 + 0.07 * noise(shape, (0.8, 18), 3) + 0.08 * noise(shape, (6, 120), 4)
    wood = mix(DARK_WOOD, LIGHT_WOOD, grain + 0.08 * np.sin(2.4 * plank))
    light = (1.12 - ((x - 200) ** 2 + (y - 120) ** 2) / 700**2) * (1 - 0.5 * (within < 1.2))
    return wood * light[..., None]


def cut_cup() -> np.ndarray:
    """The photograph, with an opacity that leaves only the cup."""
    photograph = data.coffee() / 255
    outline = interpolate.CubicSpline(range(len(CUP_OUTLINE)), CUP_OUTLINE, bc_type="periodic")
    mask = Image.new("F", photograph.shape[1::-1])
    ImageDraw.Draw(mask).polygon(outline(np.linspace(0, len(CUP_OUTLINE) - 1, 400)).ravel().tolist(), fill=1)
    return np.dstack([photograph**0.9, ndimage.gaussian_filter(ndimage.minimum_filter(np.asarray(mask), 3), 1.4)])


def draw_frame(time: float, table: np.ndarray, cutout: np.ndarray) -> Image.Image:
    """The table, the shadows, the cup, and the hand except where its fingers pass behind the rim."""
    head, lift = head_pose(time), float(at(LIFT, time))
    picture = warp(table, head @ pose((-MARGIN, -MARGIN), 1 / SUPERSAMPLING))
    cup_view = head @ cup_pose(time) @ pose((0, 0), CUP_SCALE) @ pose(-np.array(CUP_MIDDLE))
    cup = warp(cutout, cup_view)
    hand = warp(draw_hand(float(at(GRIP, time))), head @ hand_pose(time) @ pose((LEFT, TOP), 1 / SUPERSAMPLING))
    foot = warp(cutout[..., 3:], pose(FOOT) @ cup_view @ pose(0.3 * np.array(CUP_MIDDLE), 0.7))[..., 0]

    picture *= shade(foot, lift * SHADOW_SHIFT, 4 + 6 * lift, 0.5 - 0.2 * lift)
    picture *= shade(cup[..., 3], (10, 14) + lift * SHADOW_SHIFT, 7 + 4 * lift, 0.3)
    picture *= shade(hand[..., 4], (14, 16) + lift * SHADOW_SHIFT, 8 + 4 * lift, 0.42)
    picture = mix(picture, cup[..., :3], cup[..., 3])
    visible = hand[..., 4] * (1 - cup[..., 3] * (RIM_HEIGHT - hand[..., 3]).clip(0, 1) * (foot < 0.5))
    picture = mix(picture * shade(visible, (1, 2), 2.5, 0.35), hand[..., :3], visible)
    return Image.fromarray((255 * picture.clip(0, 1)).astype(np.uint8)).resize(SIZE, Image.Resampling.LANCZOS)


def gaze(number: int) -> np.ndarray:
    """Where the wearer looks in a frame, in fractions of it from the top left."""
    time = number / FPS
    fixation = int(np.searchsorted(FIXATIONS, time, side="right")) - 1
    target = cup_pose(FIXATIONS[fixation] + GAZE_LEAD) @ (
        *np.random.default_rng(fixation).normal(6, GAZE_SCATTER, 2),
        1,
    )
    return np.random.default_rng(number).normal((head_pose(time) @ target)[:2], GAZE_TREMOR) / SIZE


def main() -> None:
    """Write the video and the gaze file next to this script."""
    folder, table, cutout, lines = Path(__file__).parent, draw_table(), cut_cup(), ["time x y"]
    with av.open(str(folder / "coffee.mp4"), "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("libx264", rate=FPS, options=ENCODER)
        stream.codec_context.width, stream.codec_context.height = SIZE
        for number in range(FPS * SECONDS):
            output.mux(stream.encode(av.VideoFrame.from_image(draw_frame(number / FPS, table, cutout))))
            x, y = gaze(number)
            lines.append(f"{number / FPS:.3f} {x:.4f} {y:.4f}")
        output.mux(stream.encode())
    (folder / "coffee-gaze.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
