"""The overlay as a picture."""

import numpy as np
from PIL import Image
from scipy import ndimage

from mammo_risk.tissue import DENSE, SEGMENTS

DENSE_OPACITY = 0.3
_BLOCKS_DOWN = 24


def overlay_picture(
    pixels: np.ndarray, labels: np.ndarray, height: int = 900, hide_lettering: bool = False
) -> Image.Image:
    """Dense tissue filled in red, and each class outlined in its colour.

    `hide_lettering` blurs all but the body: a burnt-in name goes, and missed tissue still shows.
    """
    size = (max(1, round(height * pixels.shape[1] / pixels.shape[0])), height)
    step = max(1, pixels.shape[0] // height)
    sample = (slice(step // 2, None, step),) * 2
    finite = np.nan_to_num(pixels[sample].astype(np.float32), posinf=0, neginf=0)
    grey = np.asarray(Image.fromarray(finite).resize(size, Image.Resampling.BILINEAR))
    classes = np.asarray(Image.fromarray(labels[sample]).resize(size, Image.Resampling.NEAREST))
    body = classes > 0
    lit = grey[body & (grey > grey.min())]  # An outline may take in a rim of background.
    low, high = np.percentile(lit[::5] if lit.size else grey, [2, 99.8])
    low = max(low - 0.1 * (high - low), grey.min())
    picture = (255 * ((grey - low) / max(high - low, 1e-12)).clip(0, 1)).astype(np.uint8)
    if hide_lettering:
        blocks = Image.fromarray(picture * ~body).reduce(max(1, height // _BLOCKS_DOWN))
        blurred = np.asarray(blocks.resize(size, Image.Resampling.BILINEAR))
        picture = np.where(body, picture, blurred)
    return _with_classes(Image.fromarray(picture).convert("RGB"), classes)


def _with_classes(picture: Image.Image, classes: np.ndarray) -> Image.Image:
    for segment in sorted(SEGMENTS, key=lambda segment: segment.label == DENSE):
        region = classes == segment.label
        opacity = region * np.uint8(255 * DENSE_OPACITY if segment.label == DENSE else 0)
        opacity[region & ~ndimage.binary_erosion(region, iterations=2, border_value=1)] = 255
        color = tuple(round(255 * channel) for channel in segment.color)
        picture.paste(color, mask=Image.fromarray(opacity))
    return picture
