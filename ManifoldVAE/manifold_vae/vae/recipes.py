"""The ways to train a VAE."""

from dataclasses import dataclass, replace
from typing import Literal

from latent_common.errors import InputError
from manifold_vae.vae.network import Style


@dataclass(frozen=True)
class Recipe:
    style: Style
    optimiser: Literal["rmsprop", "adam"]
    """RMSprop keeps its rate; Adam warms up, then decays."""
    learning_rate: float
    iterations: int
    augment: bool
    hold_out_until: float = 1.0
    """After this share of the iterations, the people who checked the model join the training."""
    batch_size: int = 16
    """Of slices. A volume counts as eight."""


RECIPES = {
    "default": Recipe("refining", "adam", 3e-3, iterations=500, augment=True, hold_out_until=0.3),
    "paper": Recipe("plain", "rmsprop", 5e-4, iterations=30_000, augment=False),
}


def recipe_named(name: str, iterations: int | None = None) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"The recipe must be one of {', '.join(RECIPES)}, not '{name}'.")
    if iterations is not None and iterations < 1:
        raise InputError("Training needs at least one iteration.")
    return replace(RECIPES[name], iterations=iterations or RECIPES[name].iterations)
