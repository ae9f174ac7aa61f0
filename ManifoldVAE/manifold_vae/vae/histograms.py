"""Features pooled over space, which see atrophy wherever in a region it lies."""

import torch
from torch import Tensor

_REGIONS = 64
_GREYS = 12
_FINE_STEPS = 4 * (_GREYS - 1)
FEATURES = _REGIONS * _GREYS


def regional_histograms(images: Tensor) -> Tensor:
    """The share of each grey in each cell of a coarse grid: (N, *grid, greys)."""
    shape, device = images.shape[2:], images.device
    side = round(_REGIONS ** (1 / len(shape)))
    region = torch.arange(len(images), device=device)
    for length in shape:
        region = region[..., None] * side + torch.arange(length, device=device) * side // length
    steps = (images[:, 0].clamp(0, 1) * _FINE_STEPS).round().long()
    bins = (region * (_FINE_STEPS + 1) + steps).flatten()
    counts = bins.bincount(minlength=len(images) * _REGIONS * (_FINE_STEPS + 1))
    fine = counts.view(len(images), *[side] * len(shape), -1) * _REGIONS / shape.numel()
    # Each pixel is shared between the two nearest greys, so that no edge between bins shows.
    positions = torch.linspace(0, _GREYS - 1, _FINE_STEPS + 1, device=device)[:, None]
    shares = (1 - (positions - torch.arange(_GREYS, device=device)).abs()).clamp(min=0)
    # The root evens out the noise of rare and common greys.
    return (fine @ shares + 0.01).sqrt()
