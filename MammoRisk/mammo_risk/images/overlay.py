"""The overlay as a picture."""

import numpy as np
from PIL import Image
from scipy import ndimage

from mammo_risk.tissue import DENSE, SEGMENTS

DENSE_OPACITY = 0.3


def overlay_picture(pixels: np.ndarray, labels: np.ndarray, height: int = 900) -> Image.Image:
    """Dense tissue filled in red, and each class outlined in its colour."""
    size = (max(1, round(height * pixels.shape[1] / pixels.shape[0])), height)
    finite = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    grey = np.asarray(Image.fromarray(finite).resize(size, Image.Resampling.BILINEAR))
    classes = np.asarray(Image.fromarray(labels).resize(size, Image.Resampling.NEAREST))
    low, high = np.percentile(grey[classes > 0] if classes.any() else grey, [0.1, 99.8])
    picture = np.repeat(((grey - low) / max(high - low, 1e-12)).clip(0, 1)[..., None], 3, axis=2)
    for segment in sorted(SEGMENTS, key=lambda segment: segment.label == DENSE):
        region = classes == segment.label
        if segment.label == DENSE:
            picture[region] += DENSE_OPACITY * (segment.color - picture[region])
        picture[region & ~ndimage.binary_erosion(region, border_value=1)] = segment.color
    return Image.fromarray((picture * 255).astype(np.uint8))
