"""Plots and plates as figures for a paper."""

import io
import itertools
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from latent_common.figures import render
from latent_common.files import writing
from manifold_vae.maps.images import signed_colours
from manifold_vae.maps.plates import Plate
from manifold_vae.maps.plots import Plot

_MOST_COLUMNS = 3
_TILE_INCHES = 1.3
_PRINT_DPI, _SCREEN_DPI = 300, 150


def save_plots(plots: Sequence[Plot], paths: Sequence[Path]) -> None:
    """Side by side in one figure, at print resolution, in the formats that the names give."""
    _save(_figure(plots), paths)


def save_plate(plate: Plate, paths: Sequence[Path]) -> None:
    (height, width), rows, columns = (
        plate.rows[0][0].pixels.shape,
        len(plate.rows),
        len(plate.rows[0]),
    )
    size = _TILE_INCHES * columns + 1, _TILE_INCHES * rows * height / width + 0.55
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(plate.title, fontsize=10)
    grid = figure.subplots(rows, columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    signed = ListedColormap(signed_colours(np.linspace(-1, 1, 255)))
    for axes, tile in zip(grid.flat, itertools.chain(*plate.rows), strict=True):
        axes.set_title(tile.title, fontsize=9)
        if tile.is_difference:
            coloured = axes.imshow(tile.pixels, signed, vmin=-plate.largest, vmax=plate.largest)
        else:
            axes.imshow(tile.pixels, "gray", vmin=0, vmax=1)
    scale = figure.colorbar(coloured, ax=grid, shrink=0.8, pad=0.02)
    scale.set_label(plate.scale_label, fontsize=9)
    scale.ax.tick_params(labelsize=8)
    _save(figure, paths)


def _save(figure: Figure, paths: Sequence[Path]) -> None:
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
