"""How often projecting flags unseen ds000228 subjects, as they are and made plainly unlike.

python -m validation.unlike_scans DATA [SEED]
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from latent_common.statistics import proportion, subject_folds
from manifold_vae.exploring.projection import project
from manifold_vae.maps.distance import upper_limit
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import train_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import SliceChoice

FOLDS = 2


def with_cavity(pixels: np.ndarray, spacing_mm: float) -> np.ndarray:
    rows, columns = np.indices(pixels.shape)
    from_centre = np.hypot(rows - 0.35 * pixels.shape[0], columns - 0.33 * pixels.shape[1])
    return pixels * (from_centre * spacing_mm > 25)


def flags(folder: Path, seed: int) -> dict[str, list[bool]]:
    choice = SliceChoice()
    cohort, lower = (read_cohort([folder], c) for c in (choice, SliceChoice(position=0.3)))
    kinds = {
        "as they are": cohort.slices,
        "front to back": [replace(b, pixels=b.pixels[::-1].copy()) for b in cohort.slices],
        "a slice at 30% of the height": lower.slices,
        "a cavity of 5 cm": [
            replace(b, pixels=with_cavity(b.pixels, b.spacing_mm[0])) for b in cohort.slices
        ],
    }
    folds, found = subject_folds(cohort.people, FOLDS, seed), defaultdict(list)
    for fold in range(FOLDS):
        seen = Cohort(list(compress(cohort.slices, folds != fold)))
        model = train_model(seen, choice, seed=seed)
        mapped = map_cohort(model, seen)
        for kind, slices in kinds.items():
            made = list(project(model, mapped, Cohort(list(compress(slices, folds == fold)))))
            found[kind] += [projection.is_unlike for projection in made]
            if slices is cohort.slices:
                naive = upper_limit(mapped.distances)
                found["as they are, were the limit the training scans'"] += [
                    projection.distance > naive for projection in made
                ]
    return found


if __name__ == "__main__":
    asked = int(sys.argv[2]) if sys.argv[2:] else 0
    for name, flagged in flags(Path(sys.argv[1], "ds000228"), asked).items():
        share = proportion(sum(flagged), len(flagged))
        print(f"Flagged, {name}: {sum(flagged)} of {len(flagged)}, {share:.1%}")
