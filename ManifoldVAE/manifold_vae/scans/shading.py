"""Shading: the smooth change of brightness across a scan that the receiving coil causes."""

import functools
from collections.abc import Sequence

import numpy as np

from manifold_vae.scans.atlas import template
from manifold_vae.scans.likeness import brain_probe, smooth_terms
from manifold_vae.scans.volume import Volume

_SLOPE_TERMS = (3, 6, 8, 9)
_ROUNDS = 10
_T1_QUANTILE, _T2_QUANTILE = 0.85, 0.3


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
    """The factors of `smooth_terms` that follow the purest white matter, less its level.

    The atlas's white matter holds some grey matter, ventricle and lesion in any one person. So
    this is a quantile regression: along the bright values in T1, and the dark ones in T2.
    """
    points, expected = _white_matter()
    values, factors = aligned.at(points), np.zeros(10)
    seen = values > 0
    if seen.mean() < 0.7:
        return factors
    terms, logs = smooth_terms(points[:, seen])[list(used)].T, np.log(values[seen])
    weights, quantile = np.ones_like(logs), None
    for _ in range(_ROUNDS):
        fitted = np.linalg.lstsq(terms * weights[:, None], logs * weights, rcond=None)[0]
        residuals = logs - terms @ fitted
        quantile = quantile or (_T1_QUANTILE if residuals @ expected[seen] > 0 else _T2_QUANTILE)
        weights = np.sqrt(
            np.where(residuals > 0, quantile, 1 - quantile) / (abs(residuals) + 0.005)
        )
    factors[list(used)] = fitted
    factors[-1] -= np.median(terms @ fitted)
    return factors


@functools.cache
def _white_matter() -> tuple[np.ndarray, np.ndarray]:
    """Its points, and the template's greys there."""
    points, indices = template().scatter(template().white_matter, 3000)
    return points, template().head[indices]
