"""What a plot shows, whether Slicer or matplotlib draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manifold_vae.clinical.colouring import Color, Group

BLUE, ORANGE, GREY, BLACK = (0.0, 0.45, 0.7), (0.9, 0.5, 0.0), (0.6, 0.6, 0.6), (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Series:
    name: str
    color: Color
    x: Sequence[float]
    y: Sequence[float]
    labels: Sequence[str] | None = None
    """With labels the series is drawn as points that name themselves; without, as a line."""
    stands_out: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    series: list[Series]
    x_label: str = ""
    """Without labels the axes mean nothing, and have no ticks."""
    y_label: str = ""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Plot":
        return replace(cls(**stored), series=[Series(**series) for series in stored["series"]])


def map_plot(
    title: str, points: np.ndarray, names: Sequence[str], groups: Sequence[Group] = ()
) -> Plot:
    """Figure 4: a map, coloured by a clinical value if there are `groups`."""
    columns = *points.T, np.array(names)
    series = [
        Series(group.label, group.color, *(values[group.members].tolist() for values in columns))
        for group in groups or [Group("Scans", BLUE, list(range(len(names))))]
    ]
    return Plot(title, series)


def tsne_title(column: str | None) -> str:
    return f"t-SNE map by {column}" if column else "t-SNE map"


def with_new_scans(plot: Plot, projections: Mapping[str, Sequence[Any]] | None) -> Plot:
    """A map's plot with the scans of a table of projections, in place of any earlier ones."""
    series = [series for series in plot.series if not series.stands_out]
    if projections:
        x, y, names = (projections[column] for column in ("x", "y", "subject"))
        series.append(Series("New scan", BLACK, x, y, names, stands_out=True))
    return replace(plot, series=series)
