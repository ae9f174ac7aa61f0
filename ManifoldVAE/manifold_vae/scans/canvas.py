"""The one grid on which a model sees every slice or volume."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from latent_common.errors import InputError
from manifold_vae.scans.atlas import box_shape, grid_to_lps
from manifold_vae.scans.intensity import scaled
from manifold_vae.scans.slicing import BrainSlice, SliceChoice

SIZE_STEP = 16
_LARGEST = {2: (256, 256), 3: (80, 96, 80)}
_SAMPLE = 64
_MOST_OUTSIDE_MASK = 0.05


@dataclass(frozen=True)
class Canvas:
    rows: int
    columns: int
    spacing_mm: float | None
    """None for a model of pictures, which have no size."""
    depth: int | None = None
    """None for a model of slices."""
    has_skull: bool | None = None
    """Whether most of the cohort had; None if that was not recorded."""
    brain_mask: str = field(default="", repr=False)
    """Where most of a stripped cohort has brain: a bit for each pixel, in base64."""

    @classmethod
    def fitting(cls, slices: Sequence[BrainSlice]) -> "Canvas":
        """The cohort's typical field of view, at its own resolution up to a largest size."""
        sized = all(brain.spacing_mm for brain in slices)
        ones = (1,) * slices[0].pixels.ndim
        spacings = np.array([(sized and brain.spacing_mm) or ones for brain in slices])
        extent = np.median(spacings * [brain.pixels.shape for brain in slices], axis=0)
        spacing = max(np.median(spacings.min(axis=1)), *(extent / _LARGEST[len(ones)]))
        shape = np.ceil((extent / spacing - 0.5) / SIZE_STEP).astype(int) * SIZE_STEP
        *depth, rows, columns = shape.tolist()
        canvas = cls(rows, columns, float(spacing) if sized else None, *depth)
        return canvas._knowing_skulls(slices)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.depth, self.rows, self.columns) if self.depth else (self.rows, self.columns)

    def place(self, slices: Sequence[BrainSlice]) -> np.ndarray:
        """The slices, centred: at their true size if that is known, else as large as fits.

        For a stripped cohort, one that has its skull loses it to the cohort's brain mask.
        """
        placed = np.zeros((len(slices), *self.shape), np.float32)
        for target, brain in zip(placed, slices, strict=True):
            extent = np.multiply(brain.pixels.shape, brain.spacing_mm or 1)
            if self.spacing_mm and brain.spacing_mm:
                zoom = 1 / self.spacing_mm
            else:
                zoom = float(np.min(np.divide(self.shape, extent)))
            shape = np.maximum(1, np.round(extent * zoom)).astype(int)
            _paste_centred(_resized(brain.pixels, tuple(shape.tolist())), target)
            if self.brain_mask and brain.has_skull:
                self._strip(target, brain.white)
        return placed

    def index_to_lps(self, choice: SliceChoice) -> np.ndarray:
        """The 4x4 matrix of a generated image, held as (k, j, i): a slice is `image[None]`."""
        spacing = self.spacing_mm or 1.0
        matrix = grid_to_lps(self.shape, spacing, choice)
        if not choice.frame:
            # A margin of odd width cannot be shared equally between two sides.
            odd = (np.subtract(box_shape(choice.plane, spacing), self.shape) % 2)[::-1]
            matrix[:3, 3] -= matrix[:3, : len(odd)] @ odd / 2
        return matrix

    def refuse_unfit(self, brain: BrainSlice) -> None:
        """Raise if this canvas's model could only pretend to apply to the slice."""
        is_framed_alike = brain.spacing_mm and self.spacing_mm
        if self.brain_mask and brain.has_skull and not is_framed_alike:
            margins = np.subtract(self.shape, brain.pixels.shape)
            if not ((margins >= 0) & (margins < SIZE_STEP)).all():
                raise InputError(
                    "The slice has its skull, and the model's cohort had none. It is not framed "
                    "as theirs were, so their brain mask does not fit it. Give the whole volume."
                )

    def _knowing_skulls(self, slices: Sequence[BrainSlice]) -> "Canvas":
        from scipy import ndimage

        stripped = [brain for brain in slices if brain.has_skull is False]
        if 2 * len(stripped) <= len(slices):
            return replace(self, has_skull=any(brain.has_skull for brain in slices) or None)
        sample = spread_sample(stripped)
        votes = np.sum([self.place([brain])[0] > 0.04 for brain in sample], axis=0)
        bits = np.packbits(ndimage.binary_fill_holes(votes > len(sample) / 2))
        return replace(self, has_skull=False, brain_mask=base64.b64encode(bits.data).decode())

    def _strip(self, image: np.ndarray, white: float | None) -> None:
        bits = np.frombuffer(base64.b64decode(self.brain_mask), np.uint8)
        mask = np.unpackbits(bits, count=math.prod(self.shape)).reshape(self.shape)
        tissue = mask[image > 0.15]
        # A wide sulcus can pass for bone; a real skull also lies outside the mask.
        if tissue.any() and 1 - tissue.mean() > _MOST_OUTSIDE_MASK:
            image[:] = scaled(image * mask, white)


def spread_sample(slices: Sequence[BrainSlice]) -> Sequence[BrainSlice]:
    """Enough of a cohort to take its mean."""
    return slices[:: math.ceil(len(slices) / _SAMPLE)]


def _resized(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    from scipy import ndimage

    if pixels.shape == shape:
        return pixels
    if pixels.ndim == 2:
        size = shape[1], shape[0]
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
    zoom = np.divide(shape, pixels.shape)
    return ndimage.zoom(pixels.astype(np.float32), zoom, order=1, mode="nearest", grid_mode=True)


def _paste_centred(pixels: np.ndarray, target: np.ndarray) -> None:
    starts = np.subtract(pixels.shape, target.shape) // 2
    lengths = np.minimum(pixels.shape, target.shape)
    taken, filled = (
        tuple(map(slice, corner, corner + lengths))
        for corner in (starts.clip(0), (-starts).clip(0))
    )
    target[filled] = pixels[taken]
