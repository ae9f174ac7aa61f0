"""Normalising a slice, and refusing one that is no brain."""

from dataclasses import replace

import numpy as np

from latent_common.errors import InputError
from manifold_vae.scans.slicing import BrainSlice, middle_slice

_SMALLEST_SIDE = 16
_FEWEST_GREYS = 24


def normalised(brain: BrainSlice) -> BrainSlice:
    """Scale to 0-1, with the 99th percentile of the head at 1."""
    if min(brain.pixels.shape) < _SMALLEST_SIDE:
        raise InputError(f"The slice is only {min(brain.pixels.shape)} pixels across.")
    pixels = brain.pixels.astype(np.float32)
    finite = np.isfinite(pixels)
    pixels = np.where(finite, pixels - pixels.min(initial=np.inf, where=finite), 0)
    if not pixels.any():
        raise InputError("The slice is blank.")
    head = pixels > 0.05 * np.percentile(pixels[pixels > 0], 99)
    if len(np.unique(pixels[head])) < _FEWEST_GREYS:
        raise InputError("The slice has so few grey levels that it is a mask, not a scan.")
    scaled = (pixels / np.percentile(pixels[head], 99)).clip(0, 1).astype(np.float32)
    if _has_square_shoulders(middle_slice(scaled) > 0.15):
        raise InputError("This does not look like a head: no round outline on a dark background.")
    return replace(brain, pixels=scaled)


def _has_square_shoulders(bright: np.ndarray) -> bool:
    """In every plane a head is round at the top. Photographs and mammograms fill a corner."""
    rows, columns = (np.flatnonzero(bright.mean(axis=axis) > 0.05) for axis in (1, 0))
    if not (len(rows) and len(columns)):
        return False
    box = bright[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    top = box[: len(box) // 10 + 1]
    width = box.shape[1] // 10 + 1
    return bool(max(top[:, :width].mean(), top[:, -width:].mean()) > 0.6)
