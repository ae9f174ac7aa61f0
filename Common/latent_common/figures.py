"""Plots saved as pictures, without touching matplotlib's global state or needing a display."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from latent_common.files import writing


@contextlib.contextmanager
def plotting(path: Path, title: str, x_label: str = "", y_label: str = "") -> Iterator[Axes]:
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    yield axes
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A dollar sign in a user's table is not a formula.
    with writing(path) as draft:
        figure.savefig(draft, dpi=150)
