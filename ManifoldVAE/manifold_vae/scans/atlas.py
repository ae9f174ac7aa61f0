"""The atlas space, MNI, in LPS millimetres: its box, its template and the grids that cut it."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manifold_vae.scans.slicing import AXES, SUPERIOR, VOLUME, SliceChoice
from manifold_vae.scans.volume import Volume, moved

SPACING_MM = 2.0
# SPM's usual bounding box: the whole cerebrum, and the cerebellum down to z = -50.
COUNTS = np.array([79, 95, 68])
CENTRE = np.array([0.0, 18.0, 17.0])
TEMPLATE_FILE = Path(__file__).parent / "template" / "template.npz"


@dataclass(frozen=True)
class Template:
    """Arrays over the box, indexed (superior, posterior, left)."""

    head: np.ndarray
    brain: np.ndarray
    white_matter: np.ndarray

    @property
    def index_to_lps(self) -> np.ndarray:
        return grid_to_lps(self.head.shape, SPACING_MM, SliceChoice(VOLUME))

    def as_volume(self, voxels: np.ndarray) -> Volume:
        """Any array over the box, to be sampled at points."""
        return Volume(voxels.astype(np.float32, copy=False), self.index_to_lps)

    def scatter(self, region: np.ndarray, count: int) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The points (3, count) and the indices of voxels spread evenly over a region."""
        inside = np.flatnonzero(region)
        # Steps of the golden ratio never fall into a pattern with the rows.
        picked = (np.arange(count) * (np.sqrt(5) - 1) / 2 % 1 * len(inside)).astype(int)
        indices = np.unravel_index(inside[np.sort(picked)], region.shape)
        return moved(np.array(indices[::-1]), self.index_to_lps), indices


@functools.cache
def template() -> Template:
    with np.load(TEMPLATE_FILE) as file:
        return Template(file["head"] / np.float32(255), file["brain"], file["white_matter"])


def about_centre(linear: np.ndarray, shift_mm: np.ndarray | float = 0.0) -> np.ndarray:
    """The 4x4 matrix that applies a 3x3 one about the box's centre, and then a shift."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, CENTRE - linear @ CENTRE + shift_mm
    return matrix


def grid_points(shape: tuple[int, ...], index_to_lps: np.ndarray) -> np.ndarray:
    """The points (3, *shape) of a slice or a volume."""
    indices = np.indices((1, *shape)[-3:], np.float32)[::-1]
    return moved(indices, index_to_lps).reshape(3, *shape)


def box_shape(plane: str, spacing_mm: float) -> tuple[int, ...]:
    """The shape of a slice through the box, or of the whole box."""
    axes = (2, 1, 0) if plane == VOLUME else AXES[plane][1:]
    return tuple(round(COUNTS[axis] * SPACING_MM / spacing_mm) for axis in axes)


def grid_to_lps(shape: tuple[int, ...], spacing_mm: float, choice: SliceChoice) -> np.ndarray:
    """The matrix from (column, row, depth) of an image of `shape`, centred on the chosen cut."""
    if choice.frame:
        return np.reshape([*choice.frame, 0, 0, 0, 1], (4, 4))
    centre, steps = CENTRE.copy(), np.eye(3)
    if choice.plane != VOLUME:
        normal, down, across = AXES[choice.plane]
        last = COUNTS[normal] - 1
        centre[normal] += SPACING_MM * (int(choice.position * last + 0.5) - last / 2)
        right, lower = steps[across], steps[down] * (-1 if down == SUPERIOR else 1)
        steps = np.column_stack([right, lower, np.cross(right, lower)])
    matrix = np.eye(4)
    matrix[:3, :3] = steps * spacing_mm
    matrix[:3, 3] = centre - matrix[:3, :3] @ (np.array([*shape[::-1], 1][:3]) - 1) / 2
    return matrix
