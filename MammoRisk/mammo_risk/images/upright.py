"""The working copy of a mammogram: trimmed, reduced, and turned so the chest wall is left."""

from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from latent_common.errors import InputError
from mammo_risk.images.rough_outline import chest_wall, rough_outlines

_LEAST_WORKING_SIDE = 600
_THUMBNAIL_SIDE = 128
# The darkest tissue, as a share of the highlights.
_USUAL_FLOOR, _HIGHEST_NATURAL_FLOOR = 0.2, 0.3


@dataclass(frozen=True)
class Upright:
    pixels: Tensor
    """Float, with black at 0."""
    rough_breast: Tensor
    """A thumbnail mask by threshold: good enough to aim the network, which finds the outline."""
    source_shape: tuple[int, ...]
    kept: tuple[slice, slice]
    reduction: int
    transposed: bool
    mirrored: bool
    air: Tensor | None = None
    """Where there is surely no body, if the image's maker has cut the breast out."""
    flipped: bool = False
    """Whether it was also turned upside down, last of all."""

    def upside_down(self) -> "Upright":
        return replace(
            self,
            pixels=self.pixels.flip(0),
            rough_breast=self.rough_breast.flip(0),
            air=None if self.air is None else self.air.flip(0),
            flipped=not self.flipped,
        )

    def to_working(self, source: np.ndarray) -> np.ndarray:
        """Sample an array on the source grid, such as a mask, on the working grid."""
        middle = slice(self.reduction // 2, None, self.reduction)
        sampled = _turn(source[self.kept][middle, middle], self.transposed, False)
        rows, columns = self.pixels.shape
        return self._reflected(sampled[:rows, :columns])

    def to_source(self, working: np.ndarray) -> np.ndarray:
        """Enlarge a working array to the source grid, with zeros in the trimmed borders."""
        rows, columns = self._repeats()
        source = np.zeros(self.source_shape, working.dtype)
        source[self.kept] = self.turned_back(working).repeat(columns, axis=1).repeat(rows, axis=0)
        return source

    def to_source_columns(self, working: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`to_source` with each band of equal columns only once, and the width of each band."""
        heights, widths = (
            np.array([span.start, *repeats, size - span.stop])
            for span, repeats, size in zip(
                self.kept, self._repeats(), self.source_shape, strict=True
            )
        )
        framed = np.pad(self.turned_back(working), 1)
        return framed[:, widths > 0].repeat(heights, axis=0), widths[widths > 0]

    def source_pixel_count(self, mask: np.ndarray) -> int:
        """`to_source(mask).sum()`, without making the large array."""
        rows, columns = self._repeats()
        return int(rows @ (self.turned_back(mask) @ columns))

    def turned_back(self, working: np.ndarray) -> np.ndarray:
        return _turn(self._reflected(working), self.transposed, False)

    def _reflected(self, image: np.ndarray) -> np.ndarray:
        return _turn(image[::-1] if self.flipped else image, False, self.mirrored)

    def _repeats(self) -> list[np.ndarray]:
        """How many source rows and columns each working one covers; the last takes the rest."""
        repeats = []
        for span in self.kept:
            whole, rest = divmod(span.stop - span.start, self.reduction)
            repeats.append(np.append(np.full(whole - 1, self.reduction), self.reduction + rest))
        return repeats


def make_upright(source: np.ndarray) -> Upright:
    if source.dtype.kind == "f" and not (finite := np.isfinite(source)).all():
        source = np.where(finite, source, source[finite].min() if finite.any() else 0)
    kept = (_varying(source, axis=1), _varying(source, axis=0))
    trimmed = source[kept]
    if min(trimmed.shape) < 32:
        raise InputError("The image is blank, or nearly so.")
    reduction = max(1, min(max(trimmed.shape) // _LEAST_WORKING_SIDE, min(trimmed.shape) // 32))
    pixels = _block_mean(trimmed, reduction)
    black = np.percentile(pixels[::3, ::3], 1)
    step = 3 * reduction
    pedestal = _pedestal(trimmed[::step, ::step] - float(black))
    air = ~ndimage.binary_fill_holes(pixels > black + pedestal / 2) if pedestal else None
    pixels = np.maximum(pixels - black - pedestal, 0)
    scale = _THUMBNAIL_SIDE / max(pixels.shape)
    size = (max(8, round(pixels.shape[0] * scale)), max(8, round(pixels.shape[1] * scale)))
    outlines = rough_outlines(resize(torch.from_numpy(pixels), size).numpy())
    transposed, mirrored = chest_wall(outlines)

    def turned(image: np.ndarray) -> Tensor:
        return torch.from_numpy(_turn(image, transposed, mirrored).copy())

    layout = source.shape, kept, reduction, transposed, mirrored
    return Upright(
        turned(pixels), turned(outlines[0]), *layout, None if air is None else turned(air)
    )


def resize(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    """Resize the last two axes, averaging when they shrink."""
    batch = maps.reshape(1, -1, *maps.shape[-2:]).float()
    shrinks = size[0] < maps.shape[-2] or size[1] < maps.shape[-1]
    resized = F.interpolate(batch, tuple(size), mode="bilinear", antialias=shrinks)
    return resized.reshape(*maps.shape[:-2], *size)


def _varying(source: np.ndarray, axis: int) -> slice:
    """The span left when lines of one value, which are padding, are cut from both ends."""
    lines = np.flatnonzero(source.max(axis=axis) != source.min(axis=axis))
    return slice(int(lines[0]), int(lines[-1]) + 1) if len(lines) else slice(0, 0)


def _pedestal(sample: np.ndarray) -> float:
    """How far to lower a breast that is stored in a narrow band high above its background.

    GE's processing does that. Gain and gamma cannot undo it, and PMD would be 10 points too low.
    """
    lit = sample[sample > 0.03 * sample.max()]
    if not lit.size:
        return 0
    floor, high = np.percentile(lit, [2, 95])
    if floor < _HIGHEST_NATURAL_FLOOR * high or floor == high:
        return 0
    return float(floor - _USUAL_FLOOR * high) / (1 - _USUAL_FLOOR)


def _block_mean(image: np.ndarray, factor: int) -> np.ndarray:
    rows, columns = (side // factor * factor for side in image.shape)
    strips = image[:rows, :columns].reshape(-1, factor, columns).sum(axis=1, dtype=np.float32)
    return np.mean([strips[:, offset::factor] for offset in range(factor)], axis=0) / factor


def _turn(image: np.ndarray, transposed: bool, mirrored: bool) -> np.ndarray:
    image = image.T if transposed else image
    return image[:, ::-1] if mirrored else image
