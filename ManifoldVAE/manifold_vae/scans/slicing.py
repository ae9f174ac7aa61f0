"""Cutting one slice from a volume in anatomical space, whatever order its voxels are stored in."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from latent_common.errors import InputError

# For each plane: the LPS axes of its normal, rows and columns. Rows run to the back or the feet,
# and the patient's right or face is on the left, as Slicer shows them.
AXES = {"axial": (2, 1, 0), "coronal": (1, 2, 0), "sagittal": (0, 2, 1)}
SUPERIOR = 2
VOLUME = "volume"
PLANES = (*AXES, VOLUME)
ALIGNMENTS = ("atlas", "crooked", "off")
_VOLUME_SPACING_MM = 2.0
_VOLUME_SIDE = 96


@dataclass(frozen=True)
class SliceChoice:
    plane: str = "axial"
    position: float = 0.5
    """From 0 to 1 across the box: inferior to superior, front to back, or right to left."""
    alignment: str = "atlas"
    """`atlas` cuts every volume in the atlas's box, aligned if need be and without shading. `off`
    cuts each in its own box. `crooked` does that too, unless the head is tilted or off centre."""
    coarse: bool = False
    """Cut at 2 mm even from a finer scan, since the model's cohort was."""
    frame: tuple[float, ...] | None = None
    """For a model of pictures, the three rows of their index-to-LPS matrix; empty if unknown."""
    frame_shape: tuple[int, ...] = ()

    @classmethod
    def from_saved(cls, settings: Mapping[str, Any]) -> "SliceChoice":
        """A model file that names no alignment was trained on scans cut in their own boxes."""
        return cls(**{"alignment": "crooked", **settings})

    def __post_init__(self) -> None:
        if self.plane not in PLANES:
            raise InputError(f"The plane must be one of {', '.join(PLANES)}, not '{self.plane}'.")
        if not 0 <= self.position <= 1:
            raise InputError(f"The slice position must be from 0 to 1, not {self.position:g}.")
        if self.alignment not in ALIGNMENTS:
            raise InputError(f"The alignment must be atlas or off, not '{self.alignment}'.")
        if self.frame is not None:  # JSON has only lists.
            object.__setattr__(self, "frame", tuple(self.frame))
        object.__setattr__(self, "frame_shape", tuple(self.frame_shape))


@dataclass(frozen=True)
class BrainSlice:
    source: str
    """The file's path or the volume's name, from which the subject is told."""
    pixels: np.ndarray
    """(rows, columns); or for a whole volume, its axial slices from the feet up."""
    spacing_mm: tuple[float, ...] | None = None
    """Along each axis of `pixels`. None for a picture, which has no size."""
    doubts: tuple[str, ...] = ()
    """Reasons to look at this slice before trusting it."""
    has_skull: bool | None = None
    """None until the volume has been found in the atlas, or the slice has been normalised."""
    white: float | None = None
    """The value that normalising takes to 1, if the atlas has shown where the brain is."""
    patient_id: str = ""
    """From DICOM. It groups one person's scans, and is never shown or saved."""

    def doubted(self, reason: str) -> "BrainSlice":
        return replace(self, doubts=(*self.doubts, reason))


def middle_slice(image: np.ndarray) -> np.ndarray:
    """What stands for an image in pictures: itself, or a volume's middle axial slice."""
    return image[len(image) // 2] if image.ndim == 3 else image


def cut_slice(
    source: str, voxels: np.ndarray, index_to_lps: np.ndarray, choice: SliceChoice
) -> BrainSlice:
    """`voxels` is indexed (k, j, i), and cut in its own box. A single slice keeps its plane."""
    from scipy import ndimage

    counts = np.array(voxels.shape[::-1])
    steps = index_to_lps[:3, :3]
    spacing = np.linalg.norm(steps, axis=0)
    if (counts == 1).sum() > 1:
        raise InputError("The image is a single line of pixels.")
    if 1 in counts:
        return _own_plane(source, voxels, steps)

    corners = np.array(list(itertools.product(*[(0, count - 1) for count in counts]))) @ steps.T
    along = spacing[np.abs(steps / spacing).argmax(axis=1)]
    if choice.plane == VOLUME:
        low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
        step = max(_VOLUME_SPACING_MM, extent.max() / (_VOLUME_SIDE - 1))
        to_index = np.linalg.inv(steps)[::-1]
        shape = np.round(extent[::-1] / step).astype(int) + 1
        pixels = ndimage.affine_transform(
            voxels, to_index[:, ::-1] * step, to_index @ low, shape, np.float32, order=1
        )
        return BrainSlice(source, pixels, (float(step),) * 3)
    normal, down, across = AXES[choice.plane]
    lines = [
        low + step * np.arange(round((high - low) / step) + 1)
        for low, high, step in zip(corners.min(axis=0), corners.max(axis=0), along, strict=True)
    ]
    points = np.empty((3, len(lines[down]), len(lines[across])))
    points[normal] = lines[normal][int(choice.position * (len(lines[normal]) - 1) + 0.5)]
    points[down] = lines[down][:: -1 if down == SUPERIOR else 1, None]
    points[across] = lines[across]
    # Rounding keeps a point on the volume's face from falling just outside it.
    indices = np.tensordot(np.linalg.inv(steps), points, axes=1)[::-1].round(4)
    pixels = ndimage.map_coordinates(voxels, indices, np.float32, order=1)
    return BrainSlice(source, pixels, (float(along[down]), float(along[across])))


def _own_plane(source: str, voxels: np.ndarray, steps: np.ndarray) -> BrainSlice:
    pixels = voxels.squeeze().astype(np.float32)
    rows, columns = (steps[:, 2 - axis] for axis in range(3) if voxels.shape[axis] > 1)
    facing = np.abs(np.cross(rows, columns)).argmax()
    _, down, across = next(axes for axes in AXES.values() if axes[0] == facing)
    if abs(rows[across] * columns[down]) > abs(rows[down] * columns[across]):
        pixels, rows, columns = pixels.T, columns, rows
    upright = (rows[down] > 0) != (down == SUPERIOR)
    pixels = pixels[:: 1 if upright else -1, :: 1 if columns[across] > 0 else -1]
    spacing = float(np.linalg.norm(rows)), float(np.linalg.norm(columns))
    return BrainSlice(source, np.ascontiguousarray(pixels), spacing)
