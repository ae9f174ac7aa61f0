"""Figure 4 as a picture file: the map coloured by a clinical value."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from latent_common.figures import plotting
from manifold_vae.clinical.colouring import Group


def plot_map(points: np.ndarray, groups: Sequence[Group], column: str, path: Path) -> None:
    x, y = points.T
    with plotting(path, f"t-SNE map by {column}") as axes:
        dots = [axes.scatter(x[g.members], y[g.members], 24, color=g.color) for g in groups]
        labels = [group.label for group in groups]
        axes.legend(dots, labels, title=column, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(xticks=[], yticks=[])
