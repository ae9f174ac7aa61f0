"""The VAE beside PCA on people that neither has seen."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import Estimate, bootstrap, subject_folds
from manifold_vae.model import BrainModel, train_model
from manifold_vae.prediction import fit_predictor
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import Recipe

FOLDS = 5
_FEWEST = 2 * FOLDS


@dataclass(frozen=True)
class Encoding:
    """What a method that learned from the scans marked `seen` makes of every scan."""

    seen: np.ndarray
    codes: np.ndarray
    squared_errors: np.ndarray

    def predict(self, labels: np.ndarray, persons: np.ndarray, seed: int = 0) -> np.ndarray:
        """The labels of the unseen scans, by a linear model of those of the seen ones."""
        predictor = fit_predictor(
            self.codes[self.seen], labels[self.seen], persons[self.seen], seed
        )
        return predictor.predict(self.codes[~self.seen])


def by_vae(model: BrainModel, cohort: Cohort, seen: np.ndarray) -> Encoding:
    codes = model.embed(cohort.slices)
    images = model.canvas.place(cohort.slices)
    return Encoding(seen, codes, _squared_errors(model.generate(codes), images))


def by_pca(canvas: Canvas, latent: int, cohort: Cohort, seen: np.ndarray) -> Encoding:
    images = canvas.place(cohort.slices).reshape(len(seen), -1)
    pca = PCA(min(latent, int(seen.sum()) - 1), random_state=0).fit(images[seen])
    codes = pca.transform(images)
    return Encoding(seen, codes, _squared_errors(pca.inverse_transform(codes).clip(0, 1), images))


def part_of(cohort: Cohort, chosen: np.ndarray) -> Cohort:
    return Cohort(list(itertools.compress(cohort.slices, chosen)))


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
    persons = np.array(cohort.people)
    wanted = np.full(len(persons), np.nan) if targets is None else np.array(targets)
    known = ~np.isnan(wanted)
    if len(set(persons if targets is None else persons[known])) < _FEWEST:
        raise InputError(f"Evaluation needs at least {_FEWEST} people, each with a value.")
    folds = subject_folds(list(persons), FOLDS, seed)
    errors, predictions = np.zeros((2, 2, len(persons)))
    for seen in (folds != fold for fold in range(FOLDS)):
        model = train_model(part_of(cohort, seen), choice, latent, recipe, seed, monitor)
        both = by_vae(model, cohort, seen), by_pca(model.canvas, latent, cohort, seen)
        for method, encoding in enumerate(both):
            errors[method, ~seen] = encoding.squared_errors[~seen]
            if targets is not None:
                predictions[method, ~seen] = encoding.predict(wanted, persons, seed)

    measures = {}
    for method, name in enumerate(("VAE", "PCA")):
        measures[f"{name}: PSNR, dB"] = bootstrap(psnr, persons, errors[method])
        if targets is not None:
            misses = np.abs(predictions[method] - wanted)[known]
            measures[f"{name}: mean absolute error"] = bootstrap(np.mean, persons[known], misses)
    return measures


def psnr(squared_errors: np.ndarray) -> float:
    return float(-10 * np.log10(squared_errors.mean()))


def _squared_errors(rebuilt: np.ndarray, images: np.ndarray) -> np.ndarray:
    return np.square(rebuilt - images).reshape(len(images), -1).mean(axis=1)
