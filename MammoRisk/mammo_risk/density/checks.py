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

    Each limit lies just outside the range of the 556 real mammograms that we have.
    """
    rough = upright.rough_breast.numpy()
    image = resize(upright.pixels, rough.shape).numpy()
    body = resize(tissue.body, rough.shape).numpy() > 0
    beside = ~ndimage.binary_dilation(body, iterations=2)
    box = cropped(rough)
    wall, front = (height / len(box) for height in end_heights(box))
    level = np.median(image[body]) if body.any() else 0
    detail = np.abs(ndimage.laplace(image))

    if not level or not beside.any() or front > 0.86:
        problem = "no breast outline stands out from a background"
    elif np.percentile(image[~body], 30) > 0.16 * level:
        problem = "the background is not dark (if the image is a negative, invert it)"
    elif np.median(detail[beside]) > 0.03 * level:
        problem = "the background is not plain"
    elif np.median(detail[body]) < 0.005 * level:
        problem = "the bright region is flat, as in a mask or a negative"
    elif wall < 0.62 and front > wall / 2:
        problem = "the shape has no straight chest wall"
    else:
        agreement = (body & rough).sum() / (body | rough).sum()
        return (_DOUBTFUL,) if front > 0.55 or wall < 0.62 or agreement < 0.75 else ()
    raise InputError(f"This does not look like a mammogram: {problem}.")
