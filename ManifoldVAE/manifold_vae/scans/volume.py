"""A scan's voxels with their place in the patient."""

import functools
from dataclasses import dataclass

import numpy as np

_GLANCE_SIDE = 32


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Points (3, ...) under a 4x4 matrix."""
    flat = matrix[:3, :3] @ points.reshape(3, -1) + matrix[:3, 3:]
    return flat.reshape(points.shape)


@dataclass(frozen=True)
class Volume:
    voxels: np.ndarray
    """Indexed (k, j, i)."""
    index_to_lps: np.ndarray

    @property
    def spacing_mm(self) -> np.ndarray:
        """Along i, j and k."""
        return np.linalg.norm(self.index_to_lps[:3, :3], axis=0)

    @property
    def extent_mm(self) -> np.ndarray:
        return self.spacing_mm * self.voxels.shape[::-1]

    @property
    def glance(self) -> tuple[slice, ...]:
        """An index that takes a few of the voxels, from all over."""
        return tuple(slice(0, None, max(1, n // _GLANCE_SIDE)) for n in self.voxels.shape)

    @functools.cached_property
    def background(self) -> float:
        """The value of air, which is not zero in every file."""
        few = self.voxels[self.glance]
        few = few[np.isfinite(few)]
        return float(np.percentile(few, 1)) if few.size else 0.0

    def indices(self, points: np.ndarray) -> np.ndarray:
        """The (k, j, i) of LPS points (3, ...)."""
        # Rounding keeps a point on the volume's face from falling just outside it.
        return moved(points, np.linalg.inv(self.index_to_lps))[::-1].round(4)

    def covers(self, points: np.ndarray) -> np.ndarray:
        indices = self.indices(points).T
        inside = (indices >= 0) & (indices <= np.subtract(self.voxels.shape, 1))
        return np.transpose(inside.all(axis=-1))

    def at(self, points: np.ndarray, spline_order: int = 1) -> np.ndarray:
        """Brightness above the background at LPS points; 0 outside, and next to a NaN."""
        from scipy import ndimage

        indices = self.indices(points)
        values = ndimage.map_coordinates(
            self.voxels, indices, np.float32, spline_order, cval=self.background
        )
        return np.nan_to_num(values - np.float32(self.background), posinf=0, neginf=0).clip(0)

    def without_gaps(self) -> "Volume":
        """With background in place of NaN, which interpolation would spread into the brain."""
        if self.voxels.dtype.kind != "f" or np.isfinite(self.voxels).all():
            return self
        filled = np.where(np.isfinite(self.voxels), self.voxels, self.background)
        return Volume(filled, self.index_to_lps)

    def moved_by(self, matrix: np.ndarray) -> "Volume":
        return Volume(self.voxels, matrix @ self.index_to_lps)
