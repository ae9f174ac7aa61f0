"""An image read as a landscape: its pits, ridges and peaks, whatever their height.

Fat lies in dark cells between bright strands, and is full of pits. Glandular tissue has as many
peaks. The measure is a form of Koenderink and van Doorn's shape index.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.csae.detail import softened

CHANNELS = 8
_FLAT = 1e-6


def convexity(images: Tensor) -> Tensor:
    """-1 in a pit, -0.7 along a valley, 0 on a saddle, 0.7 along a ridge and 1 on a peak."""
    smooth = F.pad(images, (2, 2, 2, 2), mode="replicate")
    smooth = smooth[..., :-2] + 3 * smooth[..., 1:-1] + smooth[..., 2:]
    smooth = smooth[..., :-2, :] + 3 * smooth[..., 1:-1, :] + smooth[..., 2:, :]
    across = smooth[..., 1:-1, :].diff(n=2, dim=-1)
    down = smooth[..., 1:-1].diff(n=2, dim=-2)
    slope = smooth[..., 2:] - smooth[..., :-2]
    twist = (slope[..., 2:, :] - slope[..., :-2, :]) / 2
    bulge = -(across + down)
    return bulge * (bulge.square() + (across - down).square() + twist.square() + _FLAT).rsqrt()


def relief_maps(images: Tensor, step: int) -> Tensor:
    """Moments of the convexity over two neighbourhoods, `step` times smaller than the images."""
    first = convexity(images)
    second = first.square()
    eighth = second.square().square()
    moments = [F.avg_pool2d(power, step) for power in (first, second, eighth, eighth * first)]
    near = softened(torch.cat(moments, dim=1))
    wide = F.interpolate(softened(F.avg_pool2d(near, 2)), near.shape[2:], mode="bilinear")
    return torch.cat([near, wide], dim=1).contiguous(memory_format=torch.channels_last)
