"""Pointing out the slices that are unlike the rest of their cohort."""

from collections.abc import Sequence

import numpy as np

from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.slicing import BrainSlice

_FEWEST_TO_COMPARE = 5
_BLOCK = 4
_SPREADS = 6
_LEAST_RATIO = 1.75


def with_outliers_doubted(slices: Sequence[BrainSlice], canvas: Canvas) -> list[BrainSlice]:
    """Compare each with the median, blurred, so that the folding of the cortex counts little."""
    small = np.array([_block_means(canvas.place([brain])[0]).ravel() for brain in slices])
    distances = np.sqrt(np.mean((small - np.median(small, axis=0)) ** 2, axis=1))
    usual = np.median(distances)
    spread = 1.48 * np.median(np.abs(distances - usual))
    limit = max(usual + _SPREADS * spread, _LEAST_RATIO * usual, 0.03)
    checked = []
    for brain, distance in zip(slices, distances, strict=True):
        if canvas.has_skull and brain.has_skull is False:
            brain = brain.doubted("It seems to have no skull, unlike the cohort.")
        elif distance > limit and len(slices) >= _FEWEST_TO_COMPARE:
            brain = brain.doubted("It is unlike the rest of the cohort.")
        checked.append(brain)
    return checked


def _block_means(image: np.ndarray) -> np.ndarray:
    for _ in image.shape:
        image = np.moveaxis(image.reshape(-1, _BLOCK, *image.shape[1:]).mean(axis=1), 0, -1)
    return image
