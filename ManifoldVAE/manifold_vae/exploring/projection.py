"""A new scan among a mapped cohort, which stays as it is."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.exploring.columns import apply_rule
from manifold_vae.exploring.results import Projection, Rule
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.distance import distance_from_manifold, distance_limit, upper_limit
from manifold_vae.maps.tsne import place_on_map
from manifold_vae.model import BrainModel
from manifold_vae.scans.cohort import Cohort

NEAREST = 5
_GAPS_FOR_A_LIMIT = 500
_ON_THE_MAP = "This scan is on the map, so its own value may have shaped the prediction."


def project(
    model: BrainModel, mapped: CohortMap, new: Cohort, rule: Rule | None = None
) -> Iterator[Projection]:
    new.require(1, "Projecting")
    limit, widest_gap = distance_limit(model.card, mapped.distances), _gap_limit(mapped)
    names = mapped.names
    for subject, brain in zip(subject_ids(new.sources), new.slices, strict=True):
        codes, image = model.embed([brain]), model.canvas.place([brain])[0]
        reconstruction = model.generate(codes)[0]
        distance = distance_from_manifold(image - reconstruction)
        gaps = cdist(codes, mapped.codes)[0]
        is_on_map = gaps.min() < 1e-4 * gaps.mean()
        yield Projection(
            subject=subject,
            code=codes[0],
            point=place_on_map(codes[0], mapped),
            nearest=[names[row] for row in gaps.argsort()[:NEAREST]],
            distance=distance,
            limit=limit,
            is_unlike=bool(distance > limit or gaps.min() > widest_gap),
            image=image,
            reconstruction=reconstruction,
            predicted=apply_rule(rule, codes[0]) if rule else "",
            doubts=[*brain.doubts, *([_ON_THE_MAP] if rule and is_on_map else [])],
        )


def _gap_limit(mapped: CohortMap) -> float:
    """From how far each of the cohort's codes is from the nearest of another person."""
    persons = np.array(mapped.persons)
    if len(set(persons)) < 2:
        return np.inf
    sample = slice(None, None, math.ceil(len(persons) / _GAPS_FOR_A_LIMIT))
    gaps = cdist(mapped.codes[sample], mapped.codes)
    gaps[persons[sample, None] == persons] = np.inf
    return upper_limit(gaps.min(axis=1))
