"""The one grid on which a model sees every slice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from manifold_vae.scans.slicing import BrainSlice

SIZE_STEP = 16
_LONGEST_SIDE = 256


@dataclass(frozen=True)
class Canvas:
    rows: int
    columns: int
    spacing_mm: float | None
    """None for a model of pictures, which have no size."""

    @classmethod
    def fitting(cls, slices: Sequence[BrainSlice]) -> "Canvas":
        """The cohort's typical field of view, at its own resolution up to 256 pixels."""
        sized = all(brain.spacing_mm for brain in slices)
        spacings = np.array([(sized and brain.spacing_mm) or (1, 1) for brain in slices])
        extent = np.median(spacings * [brain.pixels.shape for brain in slices], axis=0)
        spacing = max(float(np.median(spacings.min(axis=1))), extent.max() / _LONGEST_SIDE)
        rows, columns = np.ceil((extent / spacing - 0.5) / SIZE_STEP).astype(int) * SIZE_STEP
        return cls(int(rows), int(columns), float(spacing) if sized else None)

    def place(self, slices: Sequence[BrainSlice]) -> np.ndarray:
        """The slices, centred: at their true size if that is known, else as large as fits."""
        placed = np.zeros((len(slices), self.rows, self.columns), np.float32)
        for target, brain in zip(placed, slices, strict=True):
            extent = np.multiply(brain.pixels.shape, brain.spacing_mm or 1)
            if self.spacing_mm and brain.spacing_mm:
                zoom = 1 / self.spacing_mm
            else:
                zoom = float(np.min(np.divide(target.shape, extent)))
            rows, columns = np.maximum(1, np.round(extent * zoom)).astype(int).tolist()
            picture = Image.fromarray(brain.pixels).resize(
                (columns, rows), Image.Resampling.BILINEAR
            )
            left, top = (columns - self.columns) // 2, (rows - self.rows) // 2
            target[:] = np.asarray(picture.crop((left, top, left + self.columns, top + self.rows)))
        return placed
