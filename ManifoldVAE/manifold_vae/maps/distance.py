"""How far a scan is from the manifold, and how far is too far."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from latent_common.model_card import ModelCard

_FALSE_ALARMS = 0.01
_FEWEST_HELD_OUT = 5
_SMALLEST = 1e-6


def distance_from_manifold(residual: np.ndarray) -> float:
    """The root mean square of a scan minus its reconstruction."""
    return float(np.sqrt(np.square(residual).mean(dtype=float)))


def distance_limit(card: ModelCard, cohort: Sequence[float]) -> float:
    """What about one in a hundred new scans of the cohort's kind exceeds.

    A model reconstructs its training scans better than new ones, so the scans held out from
    training set the limit. A mapped cohort that is foreign to the model raises it to its own.
    """
    unseen = np.array(card.figures.get("held_out_rms", []))
    if len(unseen) < _FEWEST_HELD_OUT:
        # Too few for a spread: take the cohort's, moved to the held-out scans' mean error.
        held_out = 10 ** (-card.figures["psnr_db"] / 20)
        unseen = np.array(cohort) * held_out / distance_from_manifold(np.array(cohort))
    return max(upper_limit(unseen), upper_limit(cohort))


def upper_limit(distances: Sequence[float] | np.ndarray) -> float:
    """The one-sided prediction limit for one more draw from a log-normal distribution."""
    logs = np.log(np.maximum(distances, _SMALLEST))
    width = stats.t.isf(_FALSE_ALARMS, len(logs) - 1) * np.sqrt(1 + 1 / len(logs))
    return float(np.exp(logs.mean() + width * logs.std(ddof=1)))
