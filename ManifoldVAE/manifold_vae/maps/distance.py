"""How far a scan is from the manifold, and how far is too far."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from latent_common.model_card import ModelCard

_FALSE_ALARMS = 0.01
_SMALLEST = 1e-6


def distance_from_manifold(residual: np.ndarray) -> float:
    """The root mean square of a scan minus its reconstruction."""
    return float(np.sqrt(np.square(residual).mean(dtype=float)))


def distance_limit(card: ModelCard, cohort: Sequence[float]) -> float:
    """What a new scan of the cohort's kind should exceed once in a hundred times.

    A model reconstructs its training scans better than new ones, so the scans held out from
    training set the limit. A mapped cohort that is foreign to the model raises it to its own.
    """
    # A model file of format 1 knows only their mean error.
    unseen = _logs(card.figures.get("held_out_rms") or [10 ** (-card.figures["psnr_db"] / 20)])
    # They are too few to trust a small spread, and the cohort's is known better.
    spread = max(_logs(cohort).std(ddof=1), unseen.std(ddof=int(len(unseen) > 1)))
    return max(_limit(unseen, spread, len(cohort)), upper_limit(cohort))


def upper_limit(distances: Sequence[float] | np.ndarray) -> float:
    logs = _logs(distances)
    return _limit(logs, logs.std(ddof=1), len(logs))


def _limit(logs: np.ndarray, spread: float, behind_spread: int) -> float:
    """The one-sided prediction limit for one more draw from a log-normal distribution."""
    width = stats.t.isf(_FALSE_ALARMS, behind_spread - 1) * np.sqrt(1 + 1 / len(logs))
    return float(np.exp(logs.mean() + width * spread))


def _logs(distances: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.log(np.maximum(distances, _SMALLEST))
