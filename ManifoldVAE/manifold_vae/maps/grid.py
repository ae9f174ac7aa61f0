"""Figure 2: brains generated on a grid of the latent space."""

from statistics import NormalDist

import numpy as np

from latent_common.errors import InputError
from manifold_vae.model import BrainModel

SIDE = 11


def grid_codes(model: BrainModel, axes: tuple[int, int] = (1, 2)) -> np.ndarray:
    """Codes (rows, columns, latent) at equal steps of the Gaussian's cumulative probability.

    One or two dimensions span the prior itself. More span two principal axes of the training
    cohort, numbered from 1: the first runs to the right and the second upwards.
    """
    steps = np.array([NormalDist().inv_cdf((index + 0.5) / SIDE) for index in range(SIDE)])
    if model.latent == 1:
        return steps[None, :, None]
    if model.latent == 2:
        centre, (right, up) = np.zeros(2), np.eye(2)
    elif axes[0] == axes[1] or not all(1 <= axis <= model.latent for axis in axes):
        raise InputError(f"Choose two different axes from 1 to {model.latent}.")
    else:
        centre = model.network.code_mean.cpu().numpy()
        right, up = model.network.principal_axes[[axes[0] - 1, axes[1] - 1]].cpu().numpy()
    return centre + steps[None, :, None] * right + steps[::-1, None, None] * up


def latent_grid(model: BrainModel, axes: tuple[int, int] = (1, 2)) -> np.ndarray:
    """The generated brains as one picture, from 0 to 1."""
    codes = grid_codes(model, axes)
    tiles = model.generate(codes.reshape(-1, model.latent))
    return np.block([list(row) for row in np.split(tiles, len(codes))])
