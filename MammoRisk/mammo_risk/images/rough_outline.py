"""Finding the breast and its chest wall in a thumbnail, by thresholds alone."""

import numpy as np
from scipy import ndimage

from latent_common.errors import InputError


def rough_outlines(thumbnail: np.ndarray) -> list[np.ndarray]:
    """The largest thick region at three thresholds, the most generous first.

    No one threshold serves all: film fog passes a low one, and digital fat fails a high one.
    """
    image, gamma = _with_standard_tone(thumbnail)
    # Unexposed film at the edges is white from end to end, which no line through a breast is.
    white = image > 0.85
    film = (white.mean(axis=0) < 0.9)[None] & (white.mean(axis=1) < 0.9)[:, None]
    middle, core = (_thick_part(film & (image > cut)) for cut in (0.15, 0.28))
    if not middle.any():
        raise InputError("No breast was found in the image.")
    # A very dense breast gets a gamma that turns its fat black, so the lowest cut goes without it.
    undarkened = image ** (1 / max(gamma, 1))
    # Fog is measured next to the breast, since farther off may be padding.
    box = _box(middle)
    beside = undarkened[box][~middle[box]]
    fog = np.percentile(beside, 20) if beside.size else 1
    generous = _thick_part(film & ((undarkened > 0.03 + 1.6 * fog) | middle))
    return [region for region in (generous, middle, core) if region.any()]


def chest_wall(outlines: list[np.ndarray]) -> tuple[bool, bool]:
    """Whether to transpose, then mirror: the chest wall is the longest side of the outline."""
    boxes = [cropped(outline) for outline in outlines]
    rightwards, downwards = (sum(map(_widening, views)) for views in (boxes, [b.T for b in boxes]))
    height, width = boxes[-1].shape
    # Mammograms are stored with the chest wall at a side, so the other way needs clear evidence.
    if width > 1.2 * height and abs(downwards) > abs(rightwards):
        return True, downwards > 0
    return False, rightwards > 0


def cropped(mask: np.ndarray) -> np.ndarray:
    return mask[_box(mask)]


def end_heights(box: np.ndarray) -> tuple[float, float]:
    """How tall a cropped shape is at its left and at its right end. Gaps count as shape."""
    heights = len(box) - box.argmax(axis=0) - box[::-1].argmax(axis=0)
    depth = max(1, len(heights) // 12)
    return float(heights[:depth].mean()), float(heights[-depth:].mean())


def largest_part(mask: np.ndarray) -> np.ndarray:
    parts, count = ndimage.label(mask)
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax() if count else mask


def depth_under_skin(body: np.ndarray) -> np.ndarray:
    """In pixels, for an upright body. The chest wall is not skin."""
    to_the_wall = np.logical_or.accumulate(body[:, ::-1], axis=1)[:, ::-1]
    return ndimage.distance_transform_edt(np.pad(to_the_wall, ((0, 0), (0, 1))))[:, :-1]


def _box(mask: np.ndarray) -> tuple[slice, ...]:
    return ndimage.find_objects(mask.astype(np.uint8))[0]


def _with_standard_tone(thumbnail: np.ndarray) -> tuple[np.ndarray, float]:
    """Gain and gamma that bring the highlights to 1 and the brighter tissue to about 0.55."""
    lit = thumbnail[thumbnail > thumbnail.mean()]
    if not lit.size:
        raise InputError("The image is blank, or nearly so.")
    median, high = np.percentile(lit, [50, 99])
    gamma = float(np.log(0.55) / np.log(np.clip(median / high, 0.1, 0.9)))
    return (thumbnail / high) ** gamma, gamma


def _thick_part(mask: np.ndarray) -> np.ndarray:
    core = largest_part(ndimage.minimum_filter(ndimage.maximum_filter(mask, 3), 9))
    return ndimage.binary_fill_holes(ndimage.maximum_filter(core, 7))


def _widening(box: np.ndarray) -> float:
    left, right = end_heights(box)
    return right - left
