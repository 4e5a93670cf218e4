"""Draw a right hand and forearm from above: tapered bones melted into one surface, whose height map is then lit.

Lengths are in the video's pixels, from the middle of the rim of the cup that the hand holds: x right, y down, z up.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy import ndimage

SUPERSAMPLING = 2
LEFT, TOP, RIGHT, BOTTOM = -40, -80, 260, 380
"""The edges of the drawing."""

OPEN = np.array([
    [(70, 97, 25), (42, 78, 34), (23, 60, 36), (3, 53, 37)],
    [(64, 33, 46), (54, -5, 50), (46, -26, 45), (39, -40, 38)],
    [(81, 28, 46), (76, -13, 51), (70, -37, 46), (65, -53, 39)],
    [(97, 31, 41), (97, -7, 45), (94, -29, 40), (90, -44, 34)],
    [(111, 41, 33), (117, 12, 35), (118, -4, 32), (117, -17, 27)],
])  # fmt: skip
CLOSED = np.array([
    [(70, 97, 24), (42, 76, 32), (19, 55, 33), (-4, 49, 32)],
    [(69, 33, 42), (58, -5, 39), (42, -23, 29), (25, -30, 17)],
    [(85, 31, 36), (75, -11, 29), (55, -29, 16), (36, -33, 3)],
    [(98, 37, 26), (90, -1, 18), (72, -17, 5), (54, -19, -6)],
    [(107, 49, 15), (103, 19, 8), (92, 6, -1), (79, 2, -9)],
])  # fmt: skip
RADII = np.array([
    (15, 12.5, 10.2, 8.4),
    (11, 8.8, 7.5, 6.5),
    (11, 9, 7.7, 6.7),
    (10.4, 8.4, 7.2, 6.2),
    (9.6, 7.4, 6.4, 5.6),
])  # fmt: skip
"""From thumb to little finger, each from its root to its tip: where the joints are, and how thick."""
WRIST, ELBOW, ACROSS = np.array((93, 116, 24)), np.array((200, 370, 24)), np.array((0.9, -0.33, -0.28))
PALM_BLEND, FINGER_BLEND = 11.0, 3.5
"""The distances over which two parts melt together."""
CEILING, FLOOR, STEPS, TOUCH = 70.0, -25.0, 40, 0.05
"""A ray falls from the ceiling in steps until it comes within touch of the skin, or passes the floor."""

LIGHT = np.array((-0.35, -0.45, 0.82))
SKIN, FLUSH, SHADE = (0.92, 0.73, 0.60), (0.88, 0.59, 0.50), (0.40, 0.27, 0.22)
NAIL, NAIL_EDGE, VEIN = (0.93, 0.72, 0.66), (0.97, 0.88, 0.81), (0.70, 0.60, 0.57)


def noise(shape: tuple[int, ...], grain: float | tuple[float, float], seed: int) -> np.ndarray:
    """Smooth noise with a deviation of one, and features about `grain` samples wide."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), grain, mode="wrap")
    return values / values.std()


def mix(under: np.ndarray | tuple, over: np.ndarray | tuple, amount: np.ndarray) -> np.ndarray:
    """Paint one colour or picture over another, by an amount for each pixel."""
    amount = amount.clip(0, 1)[..., None]
    return np.asarray(under) * (1 - amount) + np.asarray(over) * amount


def bone(points: np.ndarray, start: np.ndarray, end: np.ndarray, first: float, last: float) -> np.ndarray:
    """The distance from each point to a rounded rod whose radius tapers from `first` to `last`."""
    offset, axis = points - start.astype(np.float32), (end - start).astype(np.float32)
    along = (offset @ axis / (axis @ axis)).clip(0, 1)
    offset -= along[..., None] * axis
    return np.sqrt(np.einsum("...i,...i", offset, offset)) - float(first) - float(last - first) * along


def melt(one: np.ndarray, other: np.ndarray, blend: float) -> np.ndarray:
    """The distance to two shapes joined with a fillet."""
    return np.minimum(one, other) - np.maximum(blend - np.abs(one - other), 0) ** 2 / (4 * blend)


def distance(points: np.ndarray, joints: np.ndarray) -> np.ndarray:
    """The distance from each point to the skin."""
    sides = [bone(points, WRIST + side * 8 * ACROSS, ELBOW + side * 13 * ACROSS, 14, 29) for side in (-1, 1)]
    body = melt(*sides, PALM_BLEND)
    for number, (finger, radii) in enumerate(zip(joints[1:], RADII[1:], strict=True)):
        root = WRIST + (number - 1.5) * 6 * ACROSS
        body = melt(body, bone(points, root, finger[0], 11, radii[0] - 1), PALM_BLEND * 0.7)
    body = melt(body, bone(points, joints[0, 1], (joints[1, 0] + WRIST) / 2, 8, 14), PALM_BLEND)
    body = melt(body, bone(points, WRIST, joints[0, 0], 10, RADII[0, 0] - 3), PALM_BLEND / 2)
    fingers = [
        np.min([bone(points, *finger[part : part + 2], *radii[part : part + 2]) for part in range(3)], axis=0)
        for finger, radii in zip(joints, RADII, strict=True)
    ]
    return melt(body, np.min(fingers, axis=0), FINGER_BLEND)


def surface(joints: np.ndarray) -> np.ndarray:
    """The topmost point of skin under each sample of the drawing; where there is none, it lies below the floor."""
    y, x = np.mgrid[TOP : BOTTOM : 1 / SUPERSAMPLING, LEFT : RIGHT : 1 / SUPERSAMPLING]
    points = np.stack([x, y, np.full_like(x, CEILING)], axis=-1).astype(np.float32).reshape(-1, 3)
    falling = np.arange(len(points))
    for _ in range(STEPS):
        step = distance(points[falling], joints)
        points[falling, 2] -= step
        falling = falling[(step > TOUCH) & (points[falling, 2] > FLOOR)]
    return points.reshape(*x.shape, 3)


def complexion(points: np.ndarray, skin: np.ndarray, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour of the points of skin, and their fine relief: knuckles, wrinkles, tendons, veins and nails."""
    blotches, pores, wander = (noise(skin.shape, grain, seed)[skin] for seed, grain in enumerate((9, 0.8, 16)))
    colour = mix(SKIN, FLUSH, 0.16 + 0.07 * blotches) * (1 + 0.014 * pores[:, None])
    back = np.exp(-((np.linalg.norm(points[:, :2] - (WRIST + joints[2, 0])[:2] / 2, axis=1) / 42) ** 2))
    veins = back * np.exp(-(np.sin((points @ ACROSS + 3.5 * wander) / 7) ** 2) * 9)
    colour, relief = mix(colour, VEIN, 0.25 * veins), 0.035 * pores + 0.35 * veins
    for finger, radii in zip(joints, RADII, strict=True):
        tendon = bone(points[:, :2], finger[0, :2], (0.75 * WRIST + 0.25 * finger[0])[:2], 0, 0)
        relief += 0.8 * back * np.exp(-((tendon / 3) ** 2))
        for part, (joint, following) in enumerate(pairwise(finger)):
            offset, axis = (points - joint)[:, :2], (following - joint)[:2]
            axis = axis / np.linalg.norm(axis)
            along, across = offset @ axis, offset @ (axis[1], -axis[0])
            on_finger = bone(points, joint, following, *radii[part : part + 2]) < 3
            knuckle = np.exp(-((along / 5.5) ** 2) - (across / 6.5) ** 2)
            wrinkles = knuckle * np.cos(2.1 * along * (1 + across**2 / 90) + blotches) * (part > 0)
            colour = mix(colour, FLUSH, 0.5 * knuckle) * (1 - 0.05 * wrinkles[:, None])
            relief += (0.6 if part else 1.7) * knuckle - 0.1 * wrinkles
        along = ((points - finger[-1])[:, :2] @ axis + 1) / radii[-1]
        outline = np.abs(along / 0.92) ** 3 + np.abs(across / radii[-1] / 0.68) ** 3
        colour = mix(colour, FLUSH, 0.5 * np.exp(-(along**2) / 4) * on_finger)
        colour = mix(colour, SHADE, 0.22 * np.exp(-(((outline - 1.1) / 0.35) ** 2)) * on_finger)
        colour = mix(colour, mix(NAIL, NAIL_EDGE, 4 * (along - 0.45)), 4 * (1 - outline) * on_finger)
    return colour, relief


@cache
def draw_hand(grip: float) -> np.ndarray:
    """Red, green, blue, height and opacity of the hand, from open (a grip of 0) to closed on the cup (1)."""
    joints = OPEN + grip * (CLOSED - OPEN)
    everywhere = surface(joints)
    skin = everywhere[..., 2] > FLOOR
    points = everywhere[skin]
    nearest = tuple(ndimage.distance_transform_edt(~skin, return_distances=False, return_indices=True))
    colour, relief = complexion(points, skin, joints)

    bumps = np.zeros(skin.shape)
    bumps[skin] = relief
    slopes = [distance(points + step, joints) - distance(points - step, joints) for step in np.eye(3, dtype="f")]
    normals = np.stack(slopes, axis=-1) / 2
    normals[:, :2] -= SUPERSAMPLING * np.stack(np.gradient(bumps[nearest])[::-1], axis=-1)[skin]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    openness = (distance(points + 7 * normals, joints) / 7).clip(0, 1)
    lit = (0.2 + 0.8 * normals @ LIGHT).clip(0, 1) ** 1.15 * (0.45 + 0.55 * openness)
    halfway = LIGHT + np.array((0, 0, 1))
    sheen = 0.07 * (normals @ halfway / np.linalg.norm(halfway)).clip(0, 1) ** 24
    drawing = np.zeros((*skin.shape, 4))
    drawing[skin] = np.column_stack([mix(colour * SHADE * 1.15, colour, lit) + sheen[:, None], points[:, 2]])
    return np.dstack([drawing[nearest], ndimage.gaussian_filter(skin.astype(float), 0.7)]).astype(np.float32)
