"""Refusing images that are not mammograms, on which the network would still draw a breast."""

import numpy as np
from scipy import ndimage

from latent_common.errors import InputError
from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.images.rough_outline import cropped, end_heights
from mammo_risk.images.upright import Upright, resize

_DOUBTFUL = "The breast outline is doubtful: check the overlay."


def check_is_mammogram(upright: Upright, tissue: TissueOdds) -> tuple[str, ...]:
    """Raise for another kind of image; return flags for a doubtful one.

    The limits were set to admit every real mammogram that we have, 556 in all.
    """
    thumbnail = upright.rough_breast.shape
    image = resize(upright.pixels, thumbnail).numpy()
    body = resize(tissue.body, thumbnail).numpy() > 0
    beside = ~ndimage.binary_dilation(body, iterations=2)
    if not body.any():
        raise InputError("No breast was found in the image.")
    box = cropped(body)
    wall, front = (height / len(box) for height in end_heights(box))
    level = np.median(image[body])
    detail = np.abs(ndimage.laplace(image))
    beside &= ~_film_edge(image > level / 2)
    clutter = np.percentile(detail[beside], 70) / level if level and beside.any() else 0

    if not level or not beside.any() or front > 0.8:
        problem = "no breast outline stands out from a background"
    elif np.median(detail[body]) < 0.005 * level:
        problem = "the bright region is flat, as in a mask or a negative"
    elif np.percentile(image[~body], 30) > 0.3 * level:
        problem = "the background is not dark (if the image is a negative, invert it)"
    elif clutter > 0.08 or np.mean(np.abs(image[beside] / level - 0.8) < 0.45) > 0.3:
        problem = "the background is not plain"
    elif wall < 0.62 and front > wall * (0.5 if wall < 0.5 else 0.7):
        problem = "the shape has no straight chest wall"
    else:
        return (_DOUBTFUL,) if front > 0.5 or wall < 0.62 or clutter > 0.04 else ()
    raise InputError(f"This does not look like a mammogram: {problem}.")


def _film_edge(bright: np.ndarray) -> np.ndarray:
    """Unexposed film opposite the chest wall, which is most of what lies beside a large breast."""
    columns = bright.mean(axis=0) > 0.9
    columns[: -max(1, len(columns) // 10)] = False
    return ndimage.binary_dilation(columns, iterations=2)
