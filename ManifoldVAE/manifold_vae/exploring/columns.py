"""Predicting a table's column from the codes, and finding out how well that works."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import subject_folds
from manifold_vae.clinical.labels import Labels, same_people
from manifold_vae.exploring.results import Prediction, Rule
from manifold_vae.exploring.scoring import Outcome, measures, outcome_plot, outcome_rows
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import BrainModel, train_model
from manifold_vae.prediction import Predictor, fit_predictor, is_known, label_strata
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import Recipe

FOLDS = 5
FEWEST_PEOPLE = 2 * FOLDS
SEEN_LABELS = (
    "This model was trained with labels, perhaps of these very people, so its codes cannot be "
    "tested on them."
)

CodesOf = Callable[[np.ndarray], np.ndarray]
"""Every scan's code, made with no label but those of the scans that the mask picks."""


def predict_column(
    model: BrainModel, mapped: CohortMap, labels: Labels, seed: int = 0, monitor: Monitor = SILENT
) -> Prediction:
    """From the codes of an unsupervised model."""
    if model.is_supervised:
        raise InputError(
            f"{SEEN_LABELS} Predict with labels in training, which trains again inside each fold, "
            "or choose a model that was trained without labels."
        )
    outcome = cross_predict(fixed(mapped.codes), labels, mapped.persons, seed, monitor)
    return _prediction(outcome, mapped, "unsupervised codes", seed)


def predict_with_labels_in_training(
    cohort: Cohort,
    labels: Labels,
    choice: SliceChoice,
    latent: int,
    recipe: Recipe,
    seed: int = 0,
    monitor: Monitor = SILENT,
) -> tuple[BrainModel, CohortMap, Prediction]:
    """Train a model for each fold, without that fold's people, and then the one to keep."""
    numbers = itertools.count(1)

    def train(seen: np.ndarray) -> BrainModel:
        stage = f"Training model {next(numbers)} of {FOLDS + 1}"
        staged = Monitor(lambda progress: monitor.report(stage, progress.fraction))
        scans = Cohort(list(itertools.compress(cohort.slices, seen)))
        return train_model(scans, choice, latent, recipe, seed, staged, labels.values[seen])

    outcome = cross_predict(
        lambda seen: train(seen).embed(cohort.slices), labels, cohort.people, seed
    )
    model = train(np.ones(len(cohort.slices), bool))
    mapped = map_cohort(model, cohort, seed, monitor)
    return model, mapped, _prediction(outcome, mapped, "labels in training", seed)


def fixed(codes: np.ndarray) -> CodesOf:
    """Codes that no label has shaped serve every fold."""
    return lambda seen: codes


def cross_predict(
    codes_of: CodesOf, labels: Labels, persons: ArrayLike, seed: int, monitor: Monitor = SILENT
) -> Outcome:
    """Predict each label from the folds that do not hold its person."""
    values, known, person_of = labels.values, is_known(labels.values), same_people(persons, labels)
    if (count := len(set(person_of[known]))) < FEWEST_PEOPLE:
        raise InputError(
            f"Predicting needs {FEWEST_PEOPLE} people with a value of '{labels.column}'; "
            f"{count} have one."
        )
    folds = subject_folds(person_of[known].tolist(), FOLDS, seed, label_strata(values[known]))
    predicted, guessed = np.full((2, *values.shape), np.nan)
    for fold in monitor.each("Predicting", range(FOLDS)):
        unseen = np.isin(person_of, person_of[known][folds == fold])
        codes = codes_of(~unseen)
        predictor = fit_predictor(codes[~unseen], values[~unseen], person_of[~unseen], seed)
        predicted[unseen] = predictor.predict(codes[unseen])
        guessed[unseen] = (np.nanmean if labels.classes else np.nanmedian)(values[~unseen], axis=0)
    rows = np.flatnonzero(known)
    return Outcome(labels, rows, person_of[rows], predicted[rows], guessed[rows])


def apply_rule(rule: Rule, code: np.ndarray) -> str:
    value = Predictor(np.array(rule.weights), np.array(rule.offsets)).predict(code[None])[0]
    if rule.classes:
        return f"{rule.column}: {rule.classes[value.argmax()]} (probability {value.max():.2f})"
    return (
        f"{rule.column}: {value:.4g} (95% of cross-validated errors are within {rule.margin:.3g})"
    )


def _prediction(outcome: Outcome, mapped: CohortMap, how: str, seed: int) -> Prediction:
    labels, rows = outcome.labels, outcome.rows
    final = fit_predictor(mapped.codes[rows], outcome.actual, outcome.persons, seed)
    errors = np.abs(outcome.predicted - outcome.actual)
    margin = None if labels.classes else float(np.quantile(errors, 0.95, method="higher"))
    names = np.array(mapped.names)[rows].tolist()
    return Prediction(
        f"{labels.column}, {how}: {len(rows)} scans of {len(set(outcome.persons))} people in "
        f"{FOLDS} folds by person, with 95% intervals",
        measures(outcome),
        outcome_rows(outcome, names),
        outcome_plot(outcome, names),
        Rule(labels.column, labels.classes, final.weights.tolist(), final.offsets.tolist(), margin),
    )
