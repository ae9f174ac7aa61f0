"""Shading: the smooth change of brightness across a scan that the receiving coil causes."""

import functools
from collections.abc import Sequence

import numpy as np

from manifold_vae.scans.atlas import template
from manifold_vae.scans.likeness import brain_probe, smooth_terms
from manifold_vae.scans.volume import Volume

_SLOPE_TERMS = (3, 6, 8, 9)
_ROUNDS = 6
_OUTLIER_SPREADS = 5


def shading(
    aligned: Volume, shape: tuple[int, ...], index_to_lps: np.ndarray, *, slope_only: bool = False
) -> np.ndarray:
    """The gain over a slice's or a volume's grid. A rough alignment shows only its slope."""
    factors = _log_gain(aligned, _SLOPE_TERMS if slope_only else range(10))
    form = np.zeros((4, 4))
    form[np.triu_indices(4)] = factors
    form = (index_to_lps.T @ form @ index_to_lps).astype(np.float32)
    k, j, i = (line.astype(np.float32) for line in np.indices((1, *shape)[-3:], sparse=True))
    at = (i, j, k, np.float32(1))
    # Summed axis by axis, so that few of the terms are as large as the grid.
    in_plane = sum(form[a, b] * at[a] * at[b] for a in (0, 1, 3) for b in (0, 1, 3))
    logs = in_plane + k * sum((form[2, a] + form[a, 2]) * at[a] for a in (0, 1, 3))
    logs += form[2, 2] * k**2
    # Outside the brain nothing was measured, so the gain stays within what the brain has.
    within = factors @ smooth_terms(brain_probe().points)
    return np.exp(logs.clip(float(within.min()), float(within.max()))).reshape(shape)


def _log_gain(aligned: Volume, used: Sequence[int]) -> np.ndarray:
    """The factors of `smooth_terms` for the brightness that the template does not explain."""
    points, anatomy = _tissue()
    values, factors = aligned.at(points), np.zeros(10)
    seen = values > 0
    if seen.mean() < 0.7:
        return factors
    smooth, logs = smooth_terms(points[:, seen]), np.log(values[seen])
    terms, weights = np.vstack([smooth[list(used)], anatomy[:, seen]]).T, np.ones_like(logs)
    for _ in range(_ROUNDS):
        fitted = np.linalg.lstsq(terms * weights[:, None], logs * weights, rcond=None)[0]
        residuals = logs - terms @ fitted
        # Tukey's weights: wide sulci, large ventricles and lesions are not shading.
        reach = _OUTLIER_SPREADS * np.median(np.abs(residuals)) + 1e-6
        weights = (1 - (residuals / reach) ** 2).clip(0)
    factors[list(used)] = fitted[: len(used)]
    factors[-1] -= np.median(factors @ smooth)
    return factors


@functools.cache
def _tissue() -> tuple[np.ndarray, np.ndarray]:
    """Points of grey and white matter, and terms for whatever contrast there is between them."""
    head, brain = template().head, template().brain
    points, indices = template().scatter(brain & (head > np.percentile(head[brain], 25)), 4000)
    return points, np.array([head[indices], head[indices] ** 2])
