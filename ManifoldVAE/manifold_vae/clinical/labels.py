"""A table's column as labels to predict or to train with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from latent_common.errors import InputError
from manifold_vae.clinical.matching import Match

_MOST_CLASSES = 8


@dataclass(frozen=True)
class Labels:
    column: str
    values: np.ndarray
    """NaN where unknown: (N,) for a number, (N, classes) one-hot for classes."""
    classes: list[str]
    rows: list[int | None]
    """Each scan's row of the table. Scans that share a row are of one person."""


def labels_of(match: Match, column: str, as_classes: bool = False) -> Labels:
    """Text is classes, and so are numbers that take only two values."""
    values = np.array(match.values(column))
    is_text = values.dtype.kind == "U"
    known = values != "" if is_text else ~np.isnan(values)
    distinct = np.unique(values[known])
    if len(distinct) < 2:
        raise InputError(f"Column '{column}' does not differ between the scans that have a value.")
    if not (is_text or as_classes or len(distinct) == 2):
        return Labels(column, values, [], match.rows)
    if len(distinct) > _MOST_CLASSES:
        raise InputError(
            f"Column '{column}' has {len(distinct)} different values, and at most "
            f"{_MOST_CLASSES} classes can be told apart."
        )
    one_hot = np.where(known[:, None], values[:, None] == distinct, np.nan)
    classes = [value if is_text else f"{value:g}" for value in distinct.tolist()]
    return Labels(column, one_hot, classes, match.rows)


def same_people(persons: ArrayLike, labels: Labels) -> np.ndarray:
    """A number for each scan, equal where the names or the table tell of one person."""
    person_of = np.unique(persons, return_inverse=True)[1]
    first_scan: dict[int, int] = {}
    for scan, row in enumerate(labels.rows):
        if row is not None and (first := first_scan.setdefault(row, scan)) != scan:
            person_of[person_of == person_of[scan]] = person_of[first]
    return person_of
