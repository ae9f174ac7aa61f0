"""Blurs and smooth noise on the canvas, for batches of maps (N, C, H, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.csae.detail import softened
from mammo_risk.density.canvas import CANVAS

Shape = tuple[int, ...]


def stretched(maps: Tensor, shape: Shape = CANVAS) -> Tensor:
    return F.interpolate(maps, shape, mode="bilinear")


def field(batch: Tensor, cells: int, shape: Shape = CANVAS) -> Tensor:
    """Smooth noise of about unit size."""
    coarse = torch.randn(len(batch), 1, cells, cells, device=batch.device)
    return F.interpolate(coarse, shape, mode="bilinear", align_corners=True)


def blur(maps: Tensor, radius: int, shape: Shape = CANVAS) -> Tensor:
    """The radius is in pixels of the canvas, whatever the size of `maps`."""
    return stretched(_coarse(maps, radius), shape)


def blur_within(maps: Tensor, region: Tensor, radius: int, shape: Shape = CANVAS) -> Tensor:
    """The local mean over the region alone."""
    means = _coarse(maps * region, radius) / _coarse(region, radius).clamp(min=1e-3)
    return stretched(means, shape)


def _coarse(maps: Tensor, radius: int) -> Tensor:
    return softened(F.avg_pool2d(maps, radius * maps.shape[2] // CANVAS[0]))
