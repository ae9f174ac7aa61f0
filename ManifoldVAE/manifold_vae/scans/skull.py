"""Telling whether a scan still has its skull."""

import functools

import numpy as np

from manifold_vae.scans.atlas import template
from manifold_vae.scans.likeness import brain_probe
from manifold_vae.scans.volume import Volume

_RAYS = np.radians(np.linspace(-100, 100, 41))
_DEPTHS = np.linspace(0, 0.3, 31)


def volume_has_skull(aligned: Volume) -> bool:
    """Whether there is tissue where the atlas has scalp."""
    scalp = _scalp()[:, aligned.covers(_scalp())]
    is_tissue = aligned.at(scalp) > 0.15 * np.median(aligned.at(brain_probe().points))
    return bool(is_tissue.sum() > 0.1 * is_tissue.size)


def slice_has_skull(pixels: np.ndarray) -> bool:
    """Whether, going inwards from the upper outline, bright scalp is followed by dark bone."""
    return _dip(pixels) > 0.12


def _dip(pixels: np.ndarray) -> float:
    from scipy import ndimage

    centre = np.array(ndimage.center_of_mass(pixels > 0.1))[:, None, None]
    directions = np.array([-np.cos(_RAYS), np.sin(_RAYS)])[..., None]
    radii = np.linspace(0, max(pixels.shape) * 0.7, 200)
    outwards = ndimage.map_coordinates(pixels, centre + directions * radii, order=1)
    # A faint halo around the head is not its edge.
    edges = np.where(outwards > 0.35, radii, 0).max(axis=1, keepdims=True)
    inwards = ndimage.map_coordinates(pixels, centre + directions * edges * (1 - _DEPTHS), order=1)
    profile = np.median(inwards, axis=0)
    outer, inner = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    return float(np.max(np.minimum(outer, inner) - profile))


@functools.cache
def _scalp() -> np.ndarray:
    from scipy import ndimage

    away = ~ndimage.binary_dilation(template().brain, iterations=4)
    return template().scatter(away & (template().head > 0.25), 500)[0]
