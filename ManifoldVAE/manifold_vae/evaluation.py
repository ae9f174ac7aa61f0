"""The VAE beside PCA on people that neither has seen."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import Estimate, bootstrap, subject_folds
from manifold_vae.clinical.subjects import people
from manifold_vae.model import train_model
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import Recipe

FOLDS = 5
_FEWEST = 2 * FOLDS


def cross_validate(
    cohort: Cohort,
    choice: SliceChoice,
    latent: int,
    recipe: Recipe,
    targets: Sequence[float] | None = None,
    seed: int = 0,
    monitor: Monitor = SILENT,
) -> dict[str, Estimate]:
    """Held-out PSNR and, given `targets`, the error of a ridge regression on the codes."""
    cohort.require(_FEWEST, "Evaluation")
    persons = np.array(people(cohort.sources))
    wanted = np.full(len(persons), np.nan) if targets is None else np.array(targets)
    known = ~np.isnan(wanted)
    if len(set(persons if targets is None else persons[known])) < _FEWEST:
        raise InputError(f"Evaluation needs at least {_FEWEST} people, each with a value.")
    folds = subject_folds(list(persons), FOLDS, seed)
    errors, predictions = np.zeros((2, 2, len(persons)))
    for fold in range(FOLDS):
        seen, unseen = folds != fold, folds == fold
        training = Cohort([cohort.slices[row] for row in np.flatnonzero(seen)])
        model = train_model(training, choice, latent, recipe, seed, monitor)
        images = model.canvas.place(cohort.slices).reshape(len(persons), -1)
        pca = PCA(min(latent, int(seen.sum()) - 1), random_state=seed).fit(images[seen])
        methods = [
            (model.embed(cohort.slices), model.generate),
            (pca.transform(images), pca.inverse_transform),
        ]
        for method, (codes, decode) in enumerate(methods):
            rebuilt = decode(codes[unseen]).reshape(images[unseen].shape).clip(0, 1)
            errors[method, unseen] = np.square(rebuilt - images[unseen]).mean(axis=1)
            if targets is not None:
                ridge = RidgeCV(np.logspace(-2, 5, 15)).fit(
                    codes[seen & known], wanted[seen & known]
                )
                predictions[method, unseen] = ridge.predict(codes[unseen])

    measures = {}
    for method, name in enumerate(("VAE", "PCA")):
        measures[f"{name}: PSNR, dB"] = bootstrap(psnr, persons, errors[method])
        if targets is not None:
            misses = np.abs(predictions[method] - wanted)[known]
            measures[f"{name}: mean absolute error"] = bootstrap(np.mean, persons[known], misses)
    return measures


def psnr(squared_errors: np.ndarray) -> float:
    return float(-10 * np.log10(squared_errors.mean()))
