"""The ways to train a VAE."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from latent_common.errors import InputError


@dataclass(frozen=True)
class Recipe:
    style: Literal["plain", "deforming"]
    optimiser: Literal["rmsprop", "adam"]
    """RMSprop keeps its rate; Adam warms up, then decays."""
    learning_rate: float
    iterations: int
    augment: bool
    full_kl_up_to: float = math.inf
    """Beyond this latent size the KL term is weighted down in proportion."""
    batch_size: int = 16

    def kl_weight(self, latent: int) -> float:
        """Bernoulli noise is far above a scan's, so at full weight a large latent stays blurred."""
        return min(1.0, self.full_kl_up_to / latent)


RECIPES = {
    "default": Recipe("deforming", "adam", 2e-3, iterations=2000, augment=True, full_kl_up_to=6),
    "paper": Recipe("plain", "rmsprop", 5e-4, iterations=30_000, augment=False),
}


def recipe_named(name: str, iterations: int | None = None) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"The recipe must be one of {', '.join(RECIPES)}, not '{name}'.")
    if iterations is not None and iterations < 1:
        raise InputError("Training needs at least one iteration.")
    return replace(RECIPES[name], iterations=iterations or RECIPES[name].iterations)
