"""How well PMD and the segmentation agree with experts, categories and each other."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from latent_common.statistics import Estimate, bootstrap, pearson, proportion, spearman
from mammo_risk.cases import Case
from mammo_risk.density.measurement import Density
from mammo_risk.images.labels import read_labels
from mammo_risk.tissue import DENSE, FATTY, PECTORAL

FEWEST_SUBJECTS = 3
DENSE_AGREEMENT = "Dense or not: agreement"


@dataclass(frozen=True)
class Reading:
    """One image's result, beside the expert's where there is a mask."""

    case: Case
    pmd_percent: float
    dense_from_percent: float | None = None
    expert_pmd_percent: float | None = None
    dense_dice: float | None = None
    pectoral_dice: float | None = None


def compare_with_expert(case: Case, density: Density, dense_from_percent: float | None) -> Reading:
    if case.mask is None:
        return Reading(case, density.pmd_percent, dense_from_percent)
    expert = read_labels(case.mask, density.labels.shape)
    return compare_labels(case, density.labels, expert, dense_from_percent)


def compare_labels(
    case: Case, ours: np.ndarray, expert: np.ndarray, dense_from_percent: float | None = None
) -> Reading:
    return Reading(
        case,
        _pmd_percent(ours),
        dense_from_percent,
        expert_pmd_percent=_pmd_percent(expert),
        dense_dice=dice(ours == DENSE, expert == DENSE),
        pectoral_dice=dice(ours == PECTORAL, expert == PECTORAL),
    )


def _pmd_percent(labels: np.ndarray) -> float:
    dense, fatty = (int(np.count_nonzero(labels == label)) for label in (DENSE, FATTY))
    return 100 * dense / max(dense + fatty, 1)


def dice(first: np.ndarray, second: np.ndarray) -> float | None:
    """None when both are empty, as the muscle is in most CC views."""
    total = int(first.sum() + second.sum())
    return 2 * int((first & second).sum()) / total if total else None


def denser_breast_pmd(views: Iterable[tuple[str, float]]) -> float:
    """A woman's PMD from her views' (side, PMD) pairs: the mean of her denser breast."""
    by_side = defaultdict(list)
    for side, pmd in views:
        by_side[side].append(pmd)
    return max(float(np.mean(values)) for values in by_side.values())


def agreement(readings: Sequence[Reading]) -> dict[str, Estimate]:
    """Every measure that the cases allow, with intervals from resampling women."""
    pmd_pairs = [(r.case.subject, r.pmd_percent, r.expert_pmd_percent) for r in readings]
    women = _grouped(readings, lambda case: case.subject)
    calls = [_dense_call(views) for views in women]
    measures: dict[str, tuple[Callable[..., float], Sequence[tuple]]] = {
        "Dense Dice": (np.mean, [(r.case.subject, r.dense_dice) for r in readings]),
        "Pectoral Dice": (np.mean, [(r.case.subject, r.pectoral_dice) for r in readings]),
        "PMD r with the expert": (pearson, pmd_pairs),
        "PMD mean absolute error": (lambda ours, theirs: np.abs(ours - theirs).mean(), pmd_pairs),
        "PMD mean difference": (lambda ours, theirs: (ours - theirs).mean(), pmd_pairs),
        "Spearman with the category": (
            spearman,
            [(r.case.subject, r.pmd_percent, r.case.density_rank) for r in readings],
        ),
        "Left against right, r": (pearson, _pairs(readings, "view", "side")),
        "CC against MLO, r": (pearson, _pairs(readings, "side", "view")),
        DENSE_AGREEMENT: (lambda ours, theirs: (ours == theirs).mean(), calls),
        "Dense or not: kappa": (kappa, calls),
        "Dense or not: sensitivity": (
            lambda ours, theirs: ours[theirs].sum() / theirs.sum(),
            calls,
        ),
        "Dense or not: specificity": (
            lambda ours, theirs: (~ours[~theirs]).sum() / (~theirs).sum(),
            calls,
        ),
    }
    found = {}
    for name, (statistic, rows) in measures.items():
        complete = [row for row in rows if None not in row]
        if len({row[0] for row in complete}) >= FEWEST_SUBJECTS:
            found[name] = bootstrap(statistic, *zip(*complete, strict=True))
    agreed = [ours == theirs for _, ours, theirs in calls if ours is not None]
    if DENSE_AGREEMENT in found and len(set(agreed)) == 1:
        # Resampling a few women who all agree would claim certainty.
        found[DENSE_AGREEMENT] = proportion(sum(agreed), len(agreed))
    return found


def kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's kappa for two yes-or-no readings."""
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return float(((first == second).mean() - chance) / (1 - chance))


def _grouped(readings: Sequence[Reading], key: Callable[[Case], object]) -> list[list[Reading]]:
    groups = defaultdict(list)
    for reading in readings:
        groups[key(reading.case)].append(reading)
    return list(groups.values())


def _pairs(readings: Sequence[Reading], same: str, differing: str) -> list[tuple]:
    """A woman's two images that share one property and differ in the other.

    Two images of one view with no side given are taken to be her two breasts.
    """
    pairs = []
    for group in _grouped(readings, lambda case: (case.subject, getattr(case, same))):
        ordered = sorted(group, key=lambda reading: getattr(reading.case, differing))
        kinds = [getattr(reading.case, differing) for reading in ordered]
        if kinds in ([["L", "R"], ["", ""]] if differing == "side" else [["CC", "MLO"]]):
            pairs.append((group[0].case.subject, *(reading.pmd_percent for reading in ordered)))
    return pairs


def _dense_call(views: Sequence[Reading]) -> tuple[str, bool | None, bool | None]:
    subject, cut = views[0].case.subject, views[0].dense_from_percent
    graded = [view for view in views if view.case.is_acr_dense is not None]
    if cut is None or not graded:
        return subject, None, None
    pmd = denser_breast_pmd((view.case.side, view.pmd_percent) for view in graded)
    return subject, pmd >= cut, any(view.case.is_acr_dense for view in graded)
