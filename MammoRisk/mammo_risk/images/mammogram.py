"""A mammogram in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from latent_common.errors import InputError
from latent_common.pictures import as_grey
from latent_common.statistics import spearman
from mammo_risk.images.origin import Origin, position_in

SAME_PICTURE = 0.9
FLIPS = ((), (0,), (1,), (0, 1))
_SMALLEST_SIDES = (64, 200)
# Outside these bounds a spacing is a default, such as 1 mm, and not a measurement.
_PLAUSIBLE_LONG_SIDE_MM = (50, 450)
_COARSEST_SPACING_MM = 0.95


@dataclass(frozen=True)
class Mammogram:
    pixels: np.ndarray
    """Rows by columns, in any numeric type. Denser tissue is brighter."""
    spacing_mm: tuple[float, float] | None = None
    """Between rows, then between columns. None when unknown."""
    spacing_source: str = "unknown"
    flags: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)
    tone: str = "as stored"
    """What was done to the file's values."""

    def __post_init__(self) -> None:
        size = " x ".join(map(str, reversed(self.pixels.shape)))
        if self.pixels.ndim > 2:
            raise InputError(f"This is a volume of {size} voxels. A mammogram is one 2-D image.")
        if self.pixels.ndim < 2 or np.any(np.sort(self.pixels.shape) < _SMALLEST_SIDES):
            raise InputError(f"The image is only {size} pixels: too small for a mammogram.")

    @classmethod
    def from_voxels(cls, voxels: np.ndarray, spacing_mm: Sequence[float]) -> "Mammogram":
        """From a (k, j, i[, colour]) array and its (i, j, k) spacing, as ITK and Slicer hold."""
        voxels = as_grey(voxels) if voxels.ndim == 4 else voxels
        in_plane = [spacing_mm[2 - axis] for axis in range(3) if voxels.shape[axis] > 1]
        return cls(voxels.squeeze()).with_spacing_if_plausible(in_plane, "image header")

    def with_spacing_if_plausible(self, spacing_mm: Sequence[float], source: str) -> "Mammogram":
        rows, columns = map(float, spacing_mm)
        low, high = _PLAUSIBLE_LONG_SIDE_MM
        long_side = max(rows * self.pixels.shape[0], columns * self.pixels.shape[1])
        if low <= long_side <= high and all(0 < s < _COARSEST_SPACING_MM for s in (rows, columns)):
            return replace(self, spacing_mm=(rows, columns), spacing_source=source)
        return self

    def named(self, name: str) -> "Mammogram":
        """With the side and the view that its file or node is named for, if no tag gave them."""
        return replace(self, origin=self.origin.completed(*position_in(name), "name"))

    def with_given_spacing(self, spacing_mm: float | None) -> "Mammogram":
        """The user's pixel size, if there is one, overrides the file's."""
        if spacing_mm is None:
            return self
        if not 0 < spacing_mm * max(self.pixels.shape) <= 2 * _PLAUSIBLE_LONG_SIDE_MM[1]:
            raise InputError(
                f"A pixel size of {spacing_mm:g} mm would make the image "
                f"{spacing_mm * max(self.pixels.shape) / 10:.0f} cm long. Give it in millimetres."
            )
        return replace(self, spacing_mm=(spacing_mm, spacing_mm), spacing_source="given")


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """1 for the same picture under another tone curve, and -1 for its negative."""
    if first.shape != second.shape:
        return 0
    step = max(first.shape) // 100
    with np.errstate(invalid="ignore"):
        rho = spearman(first[::step, ::step].ravel(), second[::step, ::step].ravel())
    return float(np.nan_to_num(rho))
