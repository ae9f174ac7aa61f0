"""Pointing out the slices that are unlike the rest of their cohort."""

from collections.abc import Sequence

import numpy as np

from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.slicing import BrainSlice

_FEWEST_TO_COMPARE = 5
_BLOCK = 4
_SPREADS = 6
_LEAST_RATIO = 2


def with_outliers_doubted(slices: Sequence[BrainSlice], canvas: Canvas | None) -> list[BrainSlice]:
    """Compare each with the median, blurred, so that the folding of the cortex counts little."""
    if len(slices) < _FEWEST_TO_COMPARE:
        return list(slices)
    canvas = canvas or Canvas.fitting(slices)
    small = np.array([_block_means(canvas.place([brain])[0]).ravel() for brain in slices])
    distances = np.sqrt(np.mean((small - np.median(small, axis=0)) ** 2, axis=1))
    usual = np.median(distances)
    spread = 1.48 * np.median(np.abs(distances - usual))
    limit = max(usual + _SPREADS * spread, _LEAST_RATIO * usual, 0.03)
    return [
        brain.doubted("It is unlike the rest of the cohort.") if distance > limit else brain
        for brain, distance in zip(slices, distances, strict=True)
    ]


def _block_means(image: np.ndarray) -> np.ndarray:
    for _ in image.shape:
        image = np.moveaxis(image.reshape(-1, _BLOCK, *image.shape[1:]).mean(axis=1), 0, -1)
    return image
