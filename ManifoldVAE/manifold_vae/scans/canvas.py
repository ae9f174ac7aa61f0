"""The one grid on which a model sees every slice or volume."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from manifold_vae.scans.atlas import grid_to_lps
from manifold_vae.scans.slicing import BrainSlice, SliceChoice

SIZE_STEP = 16
_LARGEST = {2: (256, 256), 3: (80, 96, 80)}


@dataclass(frozen=True)
class Canvas:
    rows: int
    columns: int
    spacing_mm: float | None
    """None for a model of pictures, which have no size."""
    depth: int | None = None
    """None for a model of slices."""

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
        return cls(rows, columns, float(spacing) if sized else None, *depth)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.depth, self.rows, self.columns) if self.depth else (self.rows, self.columns)

    def place(self, slices: Sequence[BrainSlice]) -> np.ndarray:
        """The slices, centred: at their true size if that is known, else as large as fits."""
        placed = np.zeros((len(slices), *self.shape), np.float32)
        for target, brain in zip(placed, slices, strict=True):
            extent = np.multiply(brain.pixels.shape, brain.spacing_mm or 1)
            if self.spacing_mm and brain.spacing_mm:
                zoom = 1 / self.spacing_mm
            else:
                zoom = float(np.min(np.divide(self.shape, extent)))
            shape = np.maximum(1, np.round(extent * zoom)).astype(int)
            _paste_centred(_resized(brain.pixels, tuple(shape.tolist())), target)
        return placed

    def index_to_lps(self, choice: SliceChoice) -> np.ndarray:
        """The 4x4 matrix of a generated image, held as (k, j, i): a slice is `image[None]`."""
        return grid_to_lps(self.shape, self.spacing_mm or 1.0, choice)


def _resized(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    from scipy import ndimage

    if pixels.shape == shape:
        return pixels
    if pixels.ndim == 2:
        return np.asarray(Image.fromarray(pixels).resize(shape[::-1], Image.Resampling.BILINEAR))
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
