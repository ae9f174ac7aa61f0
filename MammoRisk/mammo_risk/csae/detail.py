"""Maps of an image's fine detail that do not depend on its brightness.

Fat shows thin bright strands on an even ground, so its detail is skewed towards bright. The detail
of glandular tissue is as often dark as bright. A small network is slow to discover this itself.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

CHANNELS = 4
_FAINTEST = 4e-3
_NEIGHBOURHOOD = 4


def with_detail(images: Tensor) -> Tensor:
    """The images (N, 1, H, W), their detail at even contrast, and its local strength and skew."""
    detail = images - softened(softened(images))
    strength = _local_mean(detail.abs()) + _FAINTEST
    detail = (detail / F.interpolate(strength, images.shape[2:], mode="bilinear")).clamp(-5, 5)
    skew = _local_mean(detail * detail * detail) / 2
    local = F.interpolate(torch.cat([strength.log() + 3, skew], dim=1), images.shape[2:])
    return torch.stack([images[:, 0], detail[:, 0], *local.unbind(1)], dim=-1).permute(0, 3, 1, 2)


def softened(maps: Tensor) -> Tensor:
    """The mean of each pixel and its eight neighbours. Pooling takes several times as long."""
    maps = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    maps = maps[..., :-2] + maps[..., 1:-1] + maps[..., 2:]
    return (maps[..., :-2, :] + maps[..., 1:-1, :] + maps[..., 2:, :]) / 9


def _local_mean(maps: Tensor) -> Tensor:
    return softened(F.avg_pool2d(maps, _NEIGHBOURHOOD))
