"""Plots saved as files, without changing matplotlib's global state or needing a display."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from latent_common.files import writing


@contextlib.contextmanager
def plotting(path: Path, title: str, x_label: str = "", y_label: str = "") -> Iterator[Axes]:
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    yield figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    with writing(path) as draft:
        render(figure, draft, dpi=150)


def render(figure: Figure, target: Path | BinaryIO, dpi: int) -> None:
    """In the format that a path's name gives, and as PNG to a stream."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A dollar sign in a user's table is not a formula.
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Journals refuse the default Type 3 fonts.
        figure.savefig(target, dpi=dpi)
