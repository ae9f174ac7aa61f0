"""Figure 3: the map drawn with the real slices."""

import numpy as np
from PIL import Image

from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.scans.slicing import middle_slice

_CELLS_PER_IMAGE = 3
_LONGEST_SIDE = 3000


def thumbnail_map(mapped: CohortMap) -> np.ndarray:
    """One picture of bytes. Each slice takes the nearest free cell, so none hides another."""
    points, images = mapped.points, mapped.images
    assert images is not None
    side = int(np.ceil(np.sqrt(_CELLS_PER_IMAGE * len(points))))
    zoom = min(1.0, _LONGEST_SIDE / (side * max(images.shape[-2:])))
    height, width = (max(1, int(zoom * length)) for length in images.shape[-2:])
    picture = np.zeros((side, height, side, width), np.uint8)
    for (row, column), image in zip(free_cells(points, side), images, strict=True):
        tile = Image.fromarray(middle_slice(image))
        picture[row, :, column] = np.asarray(
            tile.resize((width, height), Image.Resampling.BILINEAR)
        )
    return picture.reshape(side * height, side * width)


def free_cells(points: np.ndarray, side: int) -> np.ndarray:
    """A different (row, column) for each point, with y upwards as in the plot."""
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    wanted = (side - 1) * np.column_stack([1 - scaled[:, 1], scaled[:, 0]])
    taken, chosen = np.zeros((side, side)), []
    for down, across in np.square(np.arange(side) - wanted[..., None]):
        chosen.append(nearest := divmod((down[:, None] + across + taken).argmin(), side))
        taken[nearest] = np.inf
    return np.array(chosen)
