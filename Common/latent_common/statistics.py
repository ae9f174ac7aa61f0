"""Folds and intervals that keep each subject's images together."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self:.2f}"

    def __format__(self, style: str) -> str:
        style = style or ".2f"
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"


def subject_folds(
    subjects: Sequence[str], count: int, seed: int, strata: ArrayLike | None = None
) -> np.ndarray:
    """A fold number for each image. Each run of `count` like subjects covers all folds."""
    names, subject_of = np.unique(subjects, return_inverse=True)
    random = np.random.default_rng(seed)
    order = random.permutation(len(names))
    if strata is not None:
        means = np.bincount(subject_of, np.asarray(strata, float)) / np.bincount(subject_of)
        order = order[np.argsort(means[order], kind="stable")]
    dealt = np.concatenate([random.permutation(count) for _ in range(0, len(names), count)])
    fold_of = np.empty(len(names), int)
    fold_of[order] = dealt[: len(names)]
    return fold_of[subject_of]


def bootstrap(
    statistic: Callable[..., float], subjects: ArrayLike, *columns: ArrayLike, draws: int = 2000
) -> Estimate:
    """`statistic(*columns)`, with a percentile interval from resampling whole subjects."""
    arrays = [np.asarray(column) for column in columns]
    subject_of = np.unique(subjects, return_inverse=True)[1]
    count, random, values = subject_of.max() + 1, np.random.default_rng(0), []
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(draws):
            times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
            rows = np.repeat(np.arange(len(subject_of)), times_drawn[subject_of])
            values.append(statistic(*(array[rows] for array in arrays)))
        value = float(statistic(*arrays))
    defined = [draw for draw in values if np.isfinite(draw)]
    low, high = np.percentile(defined or [np.nan], [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def shuffled_by_subject(subjects: ArrayLike, labels: np.ndarray, draws: int) -> list[np.ndarray]:
    """The subjects' labels, dealt out among them at random."""
    _, first, subject_of = np.unique(subjects, return_index=True, return_inverse=True)
    random = np.random.default_rng(0)
    return [random.permutation(labels[first])[subject_of] for _ in range(draws)]


def permutation_p(observed: float, shuffled: np.ndarray) -> Estimate:
    """One-sided. Its interval is the uncertainty that the limited number of shuffles leaves."""
    return proportion(1 + int((shuffled >= observed).sum()), 1 + len(shuffled))


def proportion(count: int, total: int) -> Estimate:
    """With Clopper and Pearson's interval: a bootstrap has no width when every trial succeeds."""
    from scipy.stats import binomtest

    return Estimate(count / total, *map(float, binomtest(count, total).proportion_ci()))


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1; ties share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    return pearson(ranks(first), ranks(second))


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """Area under the ROC curve by the rank sum; NaN when one class is absent."""
    positive = is_positive.astype(bool)
    count = positive.sum()
    wins = ranks(scores)[positive].sum() - count * (count + 1) / 2
    return float(wins / (count * (len(scores) - count)))


def as_rows(estimates: dict[str, Estimate]) -> list[dict[str, object]]:
    return [
        {"measure": name, **{part: round(value, 4) for part, value in asdict(estimate).items()}}
        for name, estimate in estimates.items()
    ]
