"""Splitting images into coloured groups by a clinical value, the same way in every plot."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Color = tuple[float, float, float]

MISSING = "missing"
_GREY = (0.65, 0.65, 0.65)
_MOST_STEPS = 6
# Blue to red through teal and amber: ordered, and with no grey to confuse with missing.
_RAMP = [(0.2, 0.15, 0.6), (0.1, 0.5, 0.8), (0.2, 0.7, 0.6), (0.95, 0.75, 0.15), (0.8, 0.1, 0.1)]
DISTINCT = [
    *[(0.0, 0.45, 0.7), (0.9, 0.6, 0.0), (0.0, 0.6, 0.5), (0.8, 0.4, 0.0)],
    *[(0.8, 0.5, 0.65), (0.35, 0.7, 0.9), (0.4, 0.2, 0.6), (0.1, 0.1, 0.1)],
]


@dataclass(frozen=True)
class Group:
    label: str
    color: Color
    members: list[int]


def colour_groups(values: Sequence[str] | Sequence[float]) -> list[Group]:
    """Ranges for a measurement, one group a value for a grade or a class, and the missing first."""
    array = np.array(values)
    is_text = array.dtype.kind == "U"
    missing = array == "" if is_text else np.isnan(array)
    selections = _classes(array, missing) if is_text else _steps(array, missing)
    colors = DISTINCT if is_text else _ramp(len(selections))
    groups = [Group(MISSING, _GREY, np.flatnonzero(missing).tolist())]
    for (label, selected), color in zip(selections, colors, strict=False):
        groups.append(Group(label, color, np.flatnonzero(selected).tolist()))
    return [group for group in groups if group.members]


def _classes(values: np.ndarray, missing: np.ndarray) -> list[tuple[str, np.ndarray]]:
    counts = Counter(values[~missing].tolist())
    room = len(DISTINCT) - (len(counts) > len(DISTINCT))
    shown = sorted(name for name, _ in counts.most_common(room))
    return [(name, values == name) for name in shown] + [
        ("other", ~missing & ~np.isin(values, shown))
    ]


def _steps(values: np.ndarray, missing: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """At most six groups of about equal size, each labelled with the values that it holds."""
    known = values[~missing]
    edges = np.unique(known)
    digits = 12
    if len(edges) > _MOST_STEPS:
        digits = max(0, 3 - int(np.floor(np.log10(np.ptp(known)))))
        edges = np.unique(np.quantile(known, np.arange(_MOST_STEPS) / _MOST_STEPS, method="higher"))
    steps = []
    for start, stop in itertools.pairwise([*edges, np.inf]):
        selected = (values >= start) & (values < stop)
        low, high = np.round([values[selected].min(), values[selected].max()], digits)
        steps.append((f"{low:g}" if low == high else f"{low:g} to {high:g}", selected))
    return steps


def _ramp(count: int) -> list[Color]:
    places = np.linspace(0, len(_RAMP) - 1, count)
    channels = [np.interp(places, range(len(_RAMP)), c).tolist() for c in zip(*_RAMP, strict=True)]
    return list(zip(*channels, strict=True))
