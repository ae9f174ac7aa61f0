"""A rule for the density of processed digital images, which teaches the network.

Trained on the categories alone, the network memorises each woman's. A rule of two numbers cannot.
"""

import numpy as np
import torch
from torch import Tensor

from mammo_risk.csae.detail import softened
from mammo_risk.csae.relief import convexity
from mammo_risk.density.canvas import CANVAS, framed, normalise
from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.images.rough_outline import depth_under_skin

FEWEST_IMAGES = 30
_BRIGHT, _PIT = 0.6, -0.85
_SKIN_ZONE = 10


def bright_and_pitted_shares(image: Tensor, tissue: TissueOdds) -> tuple[float, float]:
    """Of the breast away from its skin. Processing evens out thickness, so bright means dense."""
    body = tissue.body > 0
    outline, breast = framed(torch.stack([body, tissue.breast]), body)
    canvas = normalise(framed(image[None], body)[None], outline.view(1, 1, *CANVAS))
    inner = (breast > 0.5) & torch.from_numpy(depth_under_skin(outline.numpy() > 0.5) > _SKIN_ZONE)
    bright, pitted = (
        float((found & inner).sum() / inner.sum().clamp(min=1))
        for found in (softened(canvas) > _BRIGHT, convexity(canvas) < _PIT)
    )
    return bright, pitted


def densities_by_rule(shares: np.ndarray, typical: np.ndarray) -> np.ndarray | None:
    """A linear fit to what is typical of each image's category, which is NaN where unknown.

    None if the categories are too few, or the fit says that brighter or smoother is fattier.
    """
    known = np.isfinite(typical)
    if known.sum() < FEWEST_IMAGES or not np.ptp(typical[known]):
        return None
    shares, level = shares - shares[known].mean(axis=0), typical[known].mean()
    weights = np.linalg.lstsq(shares[known], typical[known] - level, rcond=None)[0]
    if weights[0] <= 0 or weights[1] >= 0:
        return None
    # Least squares draws every image towards the mean; give back the spread of the categories.
    fitted = shares @ weights
    return level + fitted * typical[known].std() / fitted[known].std()
