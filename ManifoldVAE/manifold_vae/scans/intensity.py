"""Normalising a slice, and refusing one that is no brain."""

from dataclasses import replace

import numpy as np

from latent_common.errors import InputError
from manifold_vae.scans.skull import slice_has_skull
from manifold_vae.scans.slicing import BrainSlice, middle_slice
from manifold_vae.scans.volume import Volume

_SMALLEST_SIDE = 16
_FEWEST_GREYS = 24
_MOST_EQUAL_NEIGHBOURS = 0.5


def normalised(brain: BrainSlice) -> BrainSlice:
    """Scale to 0-1, with the 99th percentile of the head at 1."""
    if min(brain.pixels.shape) < _SMALLEST_SIDE:
        raise InputError(f"The slice is only {min(brain.pixels.shape)} pixels across.")
    pixels = brain.pixels.astype(np.float32)
    finite = np.isfinite(pixels)
    black = 0 if brain.white else pixels.min(initial=np.inf, where=finite)
    pixels = np.where(finite, pixels - black, 0)
    if not pixels.any():
        raise InputError("The slice is blank.")
    if len(np.unique(_head(pixels))) < _FEWEST_GREYS:
        raise InputError("The slice has so few grey levels that it is a mask, not a scan.")
    pixels = scaled(pixels, brain.white)
    if brain.has_skull is None:
        if _has_square_shoulders(middle_slice(pixels) > 0.15):
            raise InputError(
                "This does not look like a head: no round outline on a dark background."
            )
        brain = replace(brain, has_skull=slice_has_skull(middle_slice(pixels)))
    pixels = pixels.astype(np.float16) if pixels.ndim == 3 else pixels
    return replace(brain, pixels=pixels, white=brain.white and 1.0)


def scaled(pixels: np.ndarray, white: float | None = None) -> np.ndarray:
    """Pixels on a background of 0, with `white` or else the head's 99th percentile at 1."""
    return (pixels / (white or np.percentile(_head(pixels), 99))).clip(0, 1).astype(np.float32)


def refuse_mask(volume: Volume) -> None:
    """Judged on the stored voxels, since cutting a slice blends labels into many greys."""
    few = volume.voxels[:-1, :-1, :-1][volume.glance]
    values, counts = np.unique(few, return_counts=True)
    filled = np.isfinite(few) & (few != values[counts.argmax()])
    if not filled.any():
        return
    neighbours = volume.voxels[1:, 1:, 1:][volume.glance][filled]
    is_flat = np.mean(few[filled] == neighbours) > _MOST_EQUAL_NEIGHBOURS
    if is_flat or len(values) < _FEWEST_GREYS:
        raise InputError("The volume is made of flat regions: it is a mask, not a scan.")


def _head(pixels: np.ndarray) -> np.ndarray:
    return pixels[pixels > 0.05 * np.percentile(pixels[pixels > 0], 99)]


def _has_square_shoulders(bright: np.ndarray) -> bool:
    """In every plane a head is round at the top. Photographs and mammograms fill a corner."""
    rows, columns = (np.flatnonzero(bright.mean(axis=axis) > 0.05) for axis in (1, 0))
    if not (len(rows) and len(columns)):
        return False
    box = bright[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    top = box[: len(box) // 10 + 1]
    width = box.shape[1] // 10 + 1
    return bool(max(top[:, :width].mean(), top[:, -width:].mean()) > 0.6)
