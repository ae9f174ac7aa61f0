"""Asks the network for the same answer on a coarser copy of an image.

Its best evidence is the finest detail, so without this PMD would rise when an image is shrunk.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.density.smoothing import stretched
from mammo_risk.tissue import DENSE, FATTY, PECTORAL

_REDUCTIONS = ((0.69, 0.55), (0.78, 0.77), (0.87, 0.7), (0.95, 0.9))
_PMD_WEIGHT, _PIXEL_WEIGHT = 0.5, 0.2


def with_coarse_copies(images: Tensor) -> Tensor:
    """The batch, followed by copies of its last few images."""
    pairs = zip(images[-len(_REDUCTIONS) :].split(1), _REDUCTIONS, strict=False)
    copies = [stretched(F.interpolate(i, scale_factor=by, mode="bilinear")) for i, by in pairs]
    return torch.cat([images, *copies])


def unsteadiness(logits: Tensor, targets: Tensor) -> Tensor:
    """The loss of the copies, which have no targets. They follow the originals, and never lead."""
    originals, copies = logits.softmax(dim=1)[:, DENSE].tensor_split([len(targets)])
    last = slice(-len(copies), None)
    breast = F.avg_pool2d(targets[last, FATTY:PECTORAL], targets.shape[2] // copies.shape[1]).sum(1)
    change = (copies - originals[last].detach()) * breast / (breast.sum((1, 2), keepdim=True) + 1)
    return (
        _PMD_WEIGHT * change.sum((1, 2)).abs() + _PIXEL_WEIGHT * change.abs().sum((1, 2))
    ).mean()
