"""Figure 2: brains generated on a grid of the latent space. Imports no torch."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from latent_common.errors import InputError
from manifold_vae.scans.slicing import middle_slice

if TYPE_CHECKING:
    from manifold_vae.model import BrainModel

SIDE = 11
FARTHEST = 3.0
"""In standard deviations: as far as a slider or the point on the grid goes."""


def code_at(model: "BrainModel", steps: Sequence[float] | np.ndarray) -> np.ndarray:
    """The code that is so many standard deviations along the first, second, ... main axis.

    One or two dimensions span the prior itself. More span the training cohort's principal axes.
    """
    steps = np.asarray(steps, float)
    if steps.shape[-1] > model.latent or not np.isfinite(steps).all():
        raise InputError(f"Give a number for each of the first axes, at most {model.latent}.")
    if model.latent <= 2:
        return steps @ np.diag(model.network.code_scale.cpu().numpy())[: steps.shape[-1]]
    axes = model.network.principal_axes[: steps.shape[-1]].cpu().numpy()
    return model.network.code_mean.cpu().numpy() + steps @ axes


def grid_axes(latent: int, axes: Sequence[int]) -> list[int]:
    """The axes, numbered from 1, that run to the right and upwards."""
    if latent <= 2:
        return [1, 2][:latent]
    if axes[0] == axes[1] or not all(1 <= axis <= latent for axis in axes):
        raise InputError(f"Choose two different axes from 1 to {latent}.")
    return list(axes)


def step_at(fraction: float) -> float:
    """The grid takes equal steps of the Gaussian's cumulative probability from edge to edge."""
    edge = fraction_at(-FARTHEST)
    return NormalDist().inv_cdf(min(max(fraction, edge), 1 - edge))


def fraction_at(step: float) -> float:
    return NormalDist().cdf(step)


def grid_codes(model: "BrainModel", axes: Sequence[int] = (1, 2)) -> np.ndarray:
    """Codes (rows, columns, latent)."""
    line = np.array([step_at((index + 0.5) / SIDE) for index in range(SIDE)])
    spanned = grid_axes(model.latent, axes)
    steps = np.zeros((SIDE if len(spanned) == 2 else 1, SIDE, max(spanned)))
    for axis, values in zip(spanned, (line, line[::-1, None]), strict=False):
        steps[..., axis - 1] = values
    return code_at(model, steps)


def latent_grid(model: "BrainModel", axes: Sequence[int] = (1, 2)) -> np.ndarray:
    """The generated brains as one picture, from 0 to 1."""
    rows = map(model.generate, grid_codes(model, axes))
    return np.block([[middle_slice(image).copy() for image in row] for row in rows])
