"""Erasing burnt-in letters. Those that touch the breast would join it and set its highlights."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

_WHITE, _DARK = 0.9, 0.25
_SOFT_EDGE = 5


def without_lettering(pixels: Tensor) -> Tensor:
    """Thin white strokes on a dark ground get the ground's grey."""
    image, stroke = pixels.numpy(), len(pixels) // 100 * 2 + 3
    brightest = image.max()
    white = image > _WHITE * brightest
    # The opening is slow, so it is kept to where white lies near the dark.
    dark = image[::2, ::2] < _DARK * brightest
    places = np.nonzero(white[::2, ::2] & ndimage.maximum_filter(dark, stroke // 2 + 1))
    if not places[0].size:
        return pixels
    box = tuple(slice(max(0, 2 * (on.min() - stroke)), 2 * (on.max() + stroke)) for on in places)
    ground = ndimage.grey_opening(image[box], stroke)
    letters = ndimage.maximum_filter(white[box] & (ground < _DARK * brightest), _SOFT_EDGE)
    erased = image.copy()
    erased[box][letters] = ground[letters]
    return torch.from_numpy(erased)
