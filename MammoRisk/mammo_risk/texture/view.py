"""What the texture network sees: the breast alone, at one pixel size and one tone curve."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from latent_common.errors import InputError
from mammo_risk.density.canvas import Box, box_around, normalise
from mammo_risk.density.measurement import Density
from mammo_risk.images.appearance import looks_digital
from mammo_risk.images.upright import resize

SPACING_MM = 0.4
SIZE_STEP = 32
_COARSE = 4
_MARGIN_MM = 5
_CONTRAST = 30


@dataclass(frozen=True)
class TextureView:
    image: Tensor
    """(1, 1, H, W), padded to whole steps."""
    inside: Tensor
    """On a coarser grid: the breast, less a margin at the skin and the muscle."""
    box: Box
    size: tuple[int, int]
    """The part of `image` that shows `box` of the upright mammogram."""
    is_digital: bool

    def on(self, device: torch.device) -> tuple[Tensor, Tensor]:
        return self.image.to(device), self.inside.to(device)

    def weights(self, shape: tuple[int, ...]) -> Tensor:
        """How much each output of the network counts towards the score. They sum to 1."""
        covered = F.adaptive_avg_pool2d(self.inside, (shape[-2], shape[-1]))[0, 0].square()
        return covered / covered.sum()


def texture_view(density: Density, spacing_mm: tuple[float, float]) -> TextureView:
    upright, breast = density.upright, density.tissue.breast
    box = box_around(breast, tuple(breast.shape), margins=(0, 0))
    down, across = spacing_mm[::-1] if upright.transposed else spacing_mm
    rows, columns = (
        max(1, round((span.stop - span.start) * upright.reduction * spacing / SPACING_MM))
        for span, spacing in zip(box, (down, across), strict=True)
    )
    padding = (0, -columns % SIZE_STEP, 0, -rows % SIZE_STEP)
    pixels, mask = (
        F.pad(resize(maps[box], (rows, columns)), padding)[None, None]
        for maps in (upright.pixels, breast)
    )
    mask = (mask > 0.99).float()
    coarse = F.avg_pool2d(mask, _COARSE)
    reach = math.ceil(_MARGIN_MM / (SPACING_MM * _COARSE))
    inside = 1 - F.max_pool2d(F.pad(1 - coarse, [reach] * 4, value=1), 2 * reach + 1, stride=1)
    if not inside.any():
        raise InputError(
            "At this pixel size the breast is about a centimetre across. Check the size."
        )
    image = _continued_outwards(normalise(pixels, mask), mask)
    return TextureView(
        (image - 0.5) * _CONTRAST, inside, box, (rows, columns), looks_digital(upright)
    )


def estimated_spacing(density: Density, typical_breast_cm2: float) -> tuple[float, float]:
    """The pixel size at which this breast has the typical area."""
    spacing = math.sqrt(100 * typical_breast_cm2 / density.breast_pixels)
    return spacing, spacing


def _continued_outwards(image: Tensor, mask: Tensor) -> Tensor:
    """Replace what is not breast by the nearby breast's mean, so no label or film edge is seen."""
    pooled = F.avg_pool2d(F.avg_pool2d(torch.cat([image * mask, mask], dim=1), 8), 3, 1, 1)
    nearby = pooled[:, :1] / pooled[:, 1:].clamp(min=1e-4)
    return torch.lerp(F.interpolate(nearby, image.shape[2:], mode="bilinear"), image, mask)
