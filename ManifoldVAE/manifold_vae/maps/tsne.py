"""The t-SNE map of a cohort's posterior means, and the place of a new scan on it."""

import numpy as np
from scipy import optimize, special, stats

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.distance import distance_from_manifold
from manifold_vae.maps.images import as_bytes
from manifold_vae.model import BrainModel
from manifold_vae.scans.cohort import Cohort

FEWEST_TO_MAP = 3
_PERPLEXITY = 30.0
_PLACING_PERPLEXITY = 3.0
_BATCH = 16
_SHAPED_BY_LABELS = "The model was trained with labels: that its map separates them is no finding."


def map_cohort(
    model: BrainModel, cohort: Cohort, seed: int = 0, monitor: Monitor = SILENT
) -> CohortMap:
    from sklearn.manifold import TSNE

    cohort.require(FEWEST_TO_MAP, "A map")
    count = len(cohort.slices)
    images, batches = np.empty((count, *model.canvas.shape), np.uint8), []
    distances: list[float] = []
    for first in monitor.each("Mapping", range(0, count, _BATCH)):
        batch = cohort.slices[first : first + _BATCH]
        batches.append(model.embed(batch))
        images[first : first + _BATCH] = as_bytes(placed := model.canvas.place(batch))
        distances += map(distance_from_manifold, placed - model.generate(batches[-1]))
    codes = np.concatenate(batches)
    if np.allclose(codes, codes[0], atol=1e-6):
        raise InputError("All the images have the same code, so there is nothing to map.")
    perplexity = min(_PERPLEXITY, max(1.0, (len(codes) - 1) / 3))
    notes = [_SHAPED_BY_LABELS] if model.is_supervised else []
    if perplexity < _PERPLEXITY:
        notes.append(f"Perplexity was lowered to {perplexity:.1f} for {len(codes)} images.")
    monitor.report("Laying out the map", 0)
    start = "pca" if model.latent > 1 else "random"
    points = TSNE(perplexity=perplexity, init=start, random_state=seed).fit_transform(codes)
    persons = np.unique(cohort.people, return_inverse=True)[1].tolist()
    ids = cohort.sources, subject_ids(cohort.sources), persons
    return CohortMap(*ids, codes, points, distances, images, notes)


def place_on_map(code: np.ndarray, mapped: CohortMap) -> np.ndarray:
    """Where t-SNE's own cost is lowest for one more point, while all the others stay."""
    affinities = _affinities(np.square(mapped.codes - code).sum(axis=1, dtype=float))

    def cost(point: np.ndarray) -> float:
        closeness = 1 / (1 + np.square(mapped.points - point).sum(axis=1))
        return float(np.log(closeness.sum()) - affinities @ np.log(closeness))

    # Far from the map all points look alike, which is a false minimum: stay among the neighbours.
    neighbours = mapped.points[affinities > 0.1 * affinities.max()].astype(float)
    bounds = optimize.Bounds(neighbours.min(axis=0), neighbours.max(axis=0))
    return optimize.minimize(cost, mapped.points[affinities.argmax()], bounds=bounds).x


def _affinities(squared_distances: np.ndarray) -> np.ndarray:
    """Gaussian weights, as narrow as it takes for a few neighbours to share them."""
    precisions = np.logspace(-1, 5, 200) / squared_distances.mean()
    candidates = special.softmax(-precisions[:, None] * squared_distances, axis=1)
    perplexities = np.exp(stats.entropy(candidates, axis=1))
    wanted = min(_PLACING_PERPLEXITY, len(squared_distances) / 2)
    return candidates[np.abs(perplexities - wanted).argmin()]
