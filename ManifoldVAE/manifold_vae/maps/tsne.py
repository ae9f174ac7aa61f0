"""The t-SNE map of a cohort's posterior means."""

from dataclasses import dataclass

import numpy as np

from latent_common.errors import InputError
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.model import BrainModel
from manifold_vae.scans.cohort import Cohort

FEWEST_TO_MAP = 3
_PERPLEXITY = 30.0


@dataclass(frozen=True)
class CohortMap:
    subjects: list[str]
    codes: np.ndarray
    points: np.ndarray
    """x and y for each subject. Only nearness on the map has a meaning, not its axes."""
    notes: list[str]


def map_cohort(model: BrainModel, cohort: Cohort, seed: int = 0) -> CohortMap:
    from sklearn.manifold import TSNE

    cohort.require(FEWEST_TO_MAP, "A map")
    codes = model.embed(cohort.slices)
    if np.allclose(codes, codes[0], atol=1e-6):
        raise InputError("All the images have the same code, so there is nothing to map.")
    perplexity = min(_PERPLEXITY, max(1.0, (len(codes) - 1) / 3))
    notes = []
    if perplexity < _PERPLEXITY:
        notes.append(f"Perplexity was lowered to {perplexity:.1f} for {len(codes)} images.")
    start = "pca" if model.latent > 1 else "random"
    points = TSNE(perplexity=perplexity, init=start, random_state=seed).fit_transform(codes)
    return CohortMap(subject_ids(cohort.sources), codes, points, notes)
