"""Trains the default recipe on OASIS-1 and draws the paper's figures, which must not be published.

python -m validation.brains DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from latent_common.pictures import write_picture
from latent_common.statistics import bootstrap, pearson, subject_folds
from latent_common.tables import read_table
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.clinical.subjects import people
from manifold_vae.evaluation import psnr
from manifold_vae.maps.grid import SIDE, grid_codes, latent_grid
from manifold_vae.maps.plot import plot_map
from manifold_vae.maps.thumbnails import thumbnail_map
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import BrainModel, train_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import SliceChoice

WORK = Path("build", "brains")


def timed_training(cohort: Cohort, latent: int) -> BrainModel:
    began = time.monotonic()
    model = train_model(cohort, SliceChoice(), latent)
    print(f"Latent {latent}, {len(cohort.slices)} slices: {time.monotonic() - began:.0f} s")
    return model


def ventricles_across_the_grid(oasis: Path) -> None:
    model = timed_training(read_cohort([oasis / "axial"], SliceChoice()), latent=2)
    write_picture(WORK / "axial-grid.png", latent_grid(model))
    tiles = model.generate(grid_codes(model).reshape(SIDE * SIDE, 2))
    deep = ndimage.binary_erosion(
        ndimage.binary_fill_holes(tiles.mean(axis=0) > 0.3), iterations=30
    )
    areas = (tiles[:, deep] < 0.4).sum(axis=1) / 100
    print(
        f"Dark area deep in the brain: {areas.min():.1f} to {areas.max():.1f} cm2 across the grid"
    )


def age_across_the_map(oasis: Path) -> None:
    """Everyone is mapped, but the figures are for the fifth of people left out of training."""
    cohort = read_cohort([oasis / "coronal"], SliceChoice())
    persons = np.array(people(cohort.sources))
    unseen = subject_folds(list(persons), 5, seed=0) == 0
    model = timed_training(Cohort([cohort.slices[row] for row in np.flatnonzero(~unseen)]), 120)
    mapped = map_cohort(model, cohort)
    match = match_subjects(mapped.subjects, read_table(oasis / "oasis_cross-sectional.csv"))
    write_picture(
        WORK / "coronal-map.png", thumbnail_map(mapped.points, cohort.slices, model.canvas)
    )
    for column in ("Age", "MMSE", "CDR"):
        groups = colour_groups(match.values(column))
        plot_map(mapped.points, groups, column, WORK / f"coronal-{column}.png")

    images = model.canvas.place(cohort.slices).reshape(len(persons), -1)
    pca = PCA(120, random_state=0).fit(images[~unseen])
    components, ages = pca.transform(images), np.array(match.numbers("Age"))
    methods = {
        "VAE": (mapped.points, model.generate(mapped.codes).reshape(images.shape)),
        "PCA": (TSNE(random_state=0).fit_transform(components), pca.inverse_transform(components)),
    }
    for name, (points, rebuilt) in methods.items():
        plane = np.column_stack([points, np.ones(len(points))])
        along = plane @ np.linalg.lstsq(plane[~unseen], ages[~unseen], rcond=None)[0]
        errors = np.square(rebuilt.clip(0, 1) - images).mean(axis=1)
        r = bootstrap(pearson, persons[unseen], along[unseen], ages[unseen])
        quality = bootstrap(psnr, persons[unseen], errors[unseen])
        print(f"{name}: age along the map r {r}; PSNR {quality}")


if __name__ == "__main__":
    ventricles_across_the_grid(Path(sys.argv[1], "oasis1"))
    age_across_the_map(Path(sys.argv[1], "oasis1"))
