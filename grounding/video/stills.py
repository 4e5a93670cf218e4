"""Turning an image file into the picture that a viewer shows: upright, opaque and in 8-bit sRGB."""

import io

import numpy as np
from PIL import Image, ImageCms, ImageOps

BACKGROUND = "white"
"""What shows through a transparent image, as on a page."""


def shown_picture(image: Image.Image) -> Image.Image:
    """An opened image as an RGB picture, with its EXIF orientation, its transparency and its colour profile applied."""
    profile = image.info.get("icc_profile")
    image = _in_eight_bits(ImageOps.exif_transpose(image))
    opacity = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    picture = _in_srgb(image, profile)
    if opacity is None:
        return picture
    return Image.composite(picture, Image.new("RGB", picture.size, BACKGROUND), opacity)


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which Pillow would clip. 32-bit levels have no set white, so the brightest is white."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(min=0)
    white = np.iinfo(np.uint16).max if image.mode.startswith("I;16") else max(1.0, levels.max())
    return Image.fromarray(np.rint(levels / white * 255).astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A profile that is damaged, or is not for the image's kind of colour, is ignored, as viewers ignore it."""
    colours = image if image.mode == "CMYK" else image.convert("RGBA").convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(colours, io.BytesIO(profile), srgb, outputMode="RGB") or colours
        except ImageCms.PyCMSError:
            pass
    return colours.convert("RGB")
