"""Plots as figures for a paper."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from latent_common.figures import render
from latent_common.files import writing
from manifold_vae.maps.plots import Plot

_MOST_COLUMNS = 3
_PRINT_DPI, _SCREEN_DPI = 300, 150


def save_plots(plots: Sequence[Plot], paths: Sequence[Path]) -> None:
    """Side by side in one figure, at print resolution, in the formats that the names give."""
    figure = _figure(plots)
    for path in paths:
        with writing(path) as draft:
            render(figure, draft, _PRINT_DPI)


def plots_picture(plots: Sequence[Plot]) -> np.ndarray:
    """The same figure as RGB bytes."""
    render(_figure(plots), stream := io.BytesIO(), _SCREEN_DPI)
    return np.asarray(Image.open(stream).convert("RGB"))


def _figure(plots: Sequence[Plot]) -> Figure:
    """The plots share the first one's legend."""
    columns = min(len(plots), _MOST_COLUMNS)
    rows, side = math.ceil(len(plots) / columns), 4.2 if len(plots) == 1 else 2.9
    has_legend = len(plots[0].series) > 1
    figure = Figure(figsize=(side * columns + 1.4 * has_legend, side * rows), layout="constrained")
    drawn = [_draw(plot, figure.add_subplot(rows, columns, i + 1)) for i, plot in enumerate(plots)]
    if has_legend:
        names = [series.name for series in plots[0].series]
        figure.legend(drawn[0], names, loc="outside right center", frameon=False, fontsize=9)
    return figure


def _draw(plot: Plot, axes: Axes) -> list[Line2D]:
    axes.set_title(plot.title, fontsize=10)
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    if plot.x_label:
        axes.spines[["top", "right"]].set_visible(False)
    else:
        axes.set(xticks=[], yticks=[])
    lines = []
    for series in plot.series:
        style = "-" if series.labels is None else "D" if series.stands_out else "o"
        size = 9 if series.stands_out else 4.5
        lines += axes.plot(series.x, series.y, style, color=series.color, ms=size, mew=0)
    return lines
