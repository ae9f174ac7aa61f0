"""A linear model from codes to labels: ridge regression, or logistic regression for classes.

Labels are a float for each scan, NaN where unknown: (N,) for a number, (N, classes) one-hot.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from latent_common.statistics import subject_folds

_INNER_FOLDS = 5
# In units of the codes' mean variance, so that codes of any overall size are treated alike.
_STRENGTHS = np.logspace(5, -2, 15)
_ABSENT_CLASS_LOGIT = -20.0


@dataclass(frozen=True)
class Predictor:
    weights: np.ndarray
    """(latent,) for a number, (latent, classes) for classes."""
    offsets: np.ndarray

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """A number for each code, or a row of class probabilities."""
        linear = codes @ self.weights + self.offsets
        return linear if linear.ndim == 1 else softmax(linear, axis=1)


def is_known(labels: np.ndarray) -> np.ndarray:
    return ~np.isnan(labels).reshape(len(labels), -1).any(axis=1)


def label_strata(labels: np.ndarray) -> np.ndarray:
    """What folds should be balanced for: the number, or the class."""
    return labels if labels.ndim == 1 else labels.argmax(axis=1)


def fit_predictor(
    codes: np.ndarray, labels: np.ndarray, persons: ArrayLike, seed: int = 0
) -> Predictor:
    """Fit on the rows with a label. Folds of their people, two or more, choose the strength.

    Codes are not standardised one by one: a dimension that hardly varies holds mostly noise.
    """
    known = is_known(labels)
    codes, labels, people = codes[known].astype(float), labels[known], np.asarray(persons)[known]
    count = min(_INNER_FOLDS, len(set(people)))
    folds = subject_folds(list(people), count, seed, label_strata(labels))

    predicted = np.empty((len(_STRENGTHS), *labels.shape))
    for held_out in (folds == fold for fold in range(count)):
        fitted = _fit(codes[~held_out], labels[~held_out], _STRENGTHS)
        predicted[:, held_out] = [predictor.predict(codes[held_out]) for predictor in fitted]
    if labels.ndim == 1:
        losses = np.square(predicted - labels)
    else:
        losses = -np.log(predicted[:, labels == 1].clip(1e-12))
    return _fit(codes, labels, _STRENGTHS[[losses.mean(axis=1).argmin()]])[0]


def _fit(codes: np.ndarray, labels: np.ndarray, strengths: np.ndarray) -> list[Predictor]:
    """One for each strength."""
    centre, scale = codes.mean(axis=0), np.sqrt(codes.var(axis=0).mean()) or 1.0
    scaled = (codes - centre) / scale
    if labels.ndim == 1:  # A copy of the labels for each strength, so that they share the work.
        ridge = Ridge(strengths).fit(scaled, np.repeat(labels[:, None], len(strengths), axis=1))
        fits = list(zip(np.atleast_2d(ridge.coef_), ridge.intercept_, strict=True))
    else:
        fits = [_logistic(scaled, labels, strength) for strength in strengths]
    return [Predictor(w / scale, np.asarray(offsets - centre @ w / scale)) for w, offsets in fits]


def _logistic(
    codes: np.ndarray, labels: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    """A column for every class, also one that these rows lack."""
    present = np.flatnonzero(labels.any(axis=0))
    weights = np.zeros((codes.shape[1], labels.shape[1]))
    offsets = np.where(labels.any(axis=0), 0.0, _ABSENT_CLASS_LOGIT)
    if len(present) > 1:
        fitted = LogisticRegression(C=1 / strength, max_iter=1000).fit(codes, labels.argmax(axis=1))
        columns = present[-len(fitted.coef_) :]  # Of two classes, only the second gets weights.
        weights[:, columns], offsets[columns] = fitted.coef_.T, fitted.intercept_
    return weights, offsets
