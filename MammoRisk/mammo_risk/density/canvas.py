"""What the density network sees: the breast's box, stretched to one size and one tone curve.

The stretch makes the result independent of pixel size and padding, and the tone curve makes it
independent of gain and gamma.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from mammo_risk.images.upright import resize

CANVAS = (256, 160)
LARGER_CANVAS = (320, 192)
TIGHT = (0.03, 0.06)
LOOSE = (0.15, 0.3)

Box = tuple[slice, slice]


def box_around(mask: Tensor, shape: tuple[int, ...], margins: tuple[float, float]) -> Box:
    """The mask's box on a grid of `shape`, widened above, below and in front of the breast."""
    spans = []
    for axis, margin in enumerate(margins):
        lines = mask.any(dim=1 - axis).nonzero()
        scale = shape[axis] / mask.shape[axis]
        start, stop = int(lines[0]) * scale, (int(lines[-1]) + 1) * scale
        extra = margin * (stop - start)
        before = extra if axis == 0 else 0.03 * (stop - start)
        spans.append(slice(max(0, round(start - before)), min(shape[axis], round(stop + extra))))
    return spans[0], spans[1]


def on_canvas(pixels: Tensor, canvas: tuple[int, int]) -> Tensor:
    """A small image is enlarged by cubics: straight lines would blur it, and PMD would rise."""
    enlarged = tuple(map(max, pixels.shape, canvas))
    if enlarged != pixels.shape:
        pixels = F.interpolate(pixels[None, None], enlarged, mode="bicubic")[0, 0].clamp(min=0)
    return resize(pixels, canvas)


def framed(maps: Tensor, body: Tensor) -> Tensor:
    """Maps (C, H, W) cut to the box of a body of any size, on the canvas."""
    rows, columns = box_around(body, maps.shape[1:], TIGHT)
    return resize(maps[:, rows, columns], CANVAS)


def normalise(images: Tensor, breast: Tensor) -> Tensor:
    """Apply the gain and gamma that put the breast's median at 0.5 and its highlights at 1."""
    some = (..., slice(None, None, 3), slice(None, None, 3))
    samples = torch.where(breast[some] > 0.5, images[some], torch.inf).flatten(1).sort().values
    counts = samples.isfinite().sum(dim=1, keepdim=True)
    median, high = (
        samples.gather(1, (counts * share).long()).nan_to_num(posinf=1)[..., None, None]
        for share in (0.5, 0.99)
    )
    high = high.clamp(min=1e-12)
    gamma = math.log(0.5) / (median / high).clamp(0.03, 0.95).log()
    return (images / high).clamp(min=0).pow(gamma).clamp(max=1.25)


def centred(normalised: Tensor) -> Tensor:
    return (normalised - 0.5) * 4
