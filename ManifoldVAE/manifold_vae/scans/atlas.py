"""The atlas space, MNI, in LPS millimetres: its box, and the grids on which it is cut."""

import numpy as np

from manifold_vae.scans.slicing import AXES, SUPERIOR, VOLUME, SliceChoice

SPACING_MM = 2.0
# SPM's usual bounding box: the whole cerebrum, and the cerebellum down to z = -50.
COUNTS = np.array([79, 95, 68])
CENTRE = np.array([0.0, 18.0, 17.0])


def grid_to_lps(shape: tuple[int, ...], spacing_mm: float, choice: SliceChoice) -> np.ndarray:
    """The matrix from (column, row, depth) of an image of `shape`, centred on the chosen cut."""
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
