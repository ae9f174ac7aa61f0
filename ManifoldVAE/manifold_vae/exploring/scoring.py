"""The measures, the table and the plot of cross-validated predictions."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from latent_common.statistics import Estimate, auc, bootstrap
from manifold_vae.clinical.colouring import DISTINCT
from manifold_vae.clinical.labels import Labels
from manifold_vae.exploring.results import Row
from manifold_vae.maps.plots import BLUE, GREY, Plot, Series


@dataclass(frozen=True)
class Outcome:
    labels: Labels
    rows: np.ndarray
    """The scans that have a label. What follows is of these."""
    persons: np.ndarray
    predicted: np.ndarray
    guessed: np.ndarray
    """Without looking at the scan: the training folds' median, or their share of each class."""

    @property
    def actual(self) -> np.ndarray:
        return self.labels.values[self.rows]


def headline(outcome: Outcome) -> tuple[str, Estimate]:
    if outcome.labels.classes:
        return "AUC", bootstrap(_mean_auc, outcome.persons, outcome.actual, outcome.predicted)
    errors = np.abs(outcome.predicted - outcome.actual)
    return "Mean absolute error", bootstrap(np.mean, outcome.persons, errors)


def measures(outcome: Outcome) -> dict[str, Estimate]:
    actual, persons = outcome.actual, outcome.persons
    found = dict([headline(outcome)])
    if outcome.labels.classes:
        for name, made in ("Accuracy", outcome.predicted), ("Guessing's accuracy", outcome.guessed):
            found[name] = bootstrap(np.mean, persons, made.argmax(1) == actual.argmax(1))
    else:
        found["Guessing's error"] = bootstrap(np.mean, persons, np.abs(outcome.guessed - actual))
        found["R squared"] = bootstrap(_r_squared, persons, actual, outcome.predicted)
    return found


def outcome_rows(outcome: Outcome, names: list[str]) -> list[Row]:
    classes, rows = outcome.labels.classes, []
    for name, actual, predicted in zip(names, outcome.actual, outcome.predicted, strict=True):
        row: Row = {"subject": name}
        if classes:
            row |= {"actual": classes[actual.argmax()], "predicted": classes[predicted.argmax()]}
            row |= {f"p({c})": p for c, p in zip(classes, predicted.tolist(), strict=True)}
        else:
            row |= {"actual": float(actual), "predicted": float(predicted)}
        rows.append(row)
    return rows


def outcome_plot(outcome: Outcome, names: list[str]) -> Plot:
    """Predicted against actual, or each class's ROC curve against the rest."""
    column, classes = outcome.labels.column, outcome.labels.classes
    actual, predicted = outcome.actual, outcome.predicted
    if not classes:
        ends = [float(actual.min()), float(actual.max())]
        points = Series("Scans", BLUE, actual.tolist(), predicted.tolist(), names)
        series = [points, Series("Exact", GREY, ends, ends)]
        return Plot(f"{column}, cross-validated", series, column, f"Predicted {column}")
    series = []
    for index in range(len(classes) == 2, len(classes)):  # Of two classes, one curve says it all.
        false, true, _ = roc_curve(actual[:, index], predicted[:, index])
        series.append(Series(classes[index], DISTINCT[index], false.tolist(), true.tolist()))
    series.append(Series("Chance", GREY, [0, 1], [0, 1]))
    return Plot(f"{column}, cross-validated", series, "False positive rate", "True positive rate")


def _mean_auc(actual: np.ndarray, predicted: np.ndarray) -> float:
    """Of each class against the rest, weighted by its size so that a rare one cannot sway it."""
    present = np.flatnonzero(actual.any(axis=0))
    aucs = [auc(actual[:, index], predicted[:, index]) for index in present]
    return float(np.average(aucs, weights=actual.sum(axis=0)[present]))


def _r_squared(actual: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.square(actual - predicted).mean() / actual.var())
