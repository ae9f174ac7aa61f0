"""The ways to train a texture model."""

from dataclasses import dataclass

from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.csae.network import Architecture
from mammo_risk.texture.view import SIZE_STEP


@dataclass(frozen=True)
class TextureRecipe:
    architecture: Architecture
    pretraining: Pretraining | None
    steps: int = 0
    """Of training the last layers with the classifier. At 0 the classifier alone is solved for."""
    inverse_penalty: float = 0.1
    """Scikit-learn's C for that classifier, with each breast counting as one example."""
    repeats: int = 5
    """Of the five-fold evaluation that goes into the model's card."""


RECIPES = {
    # With tens of cases, the fewer weights see the labels the better.
    "default": TextureRecipe(
        Architecture(
            2, scales=(1, 2, 4), layers=((5, 32), (3, 32)), band_pass=True, cell=SIZE_STEP
        ),
        Pretraining(),
    ),
    "paper": TextureRecipe(
        Architecture(2, scales=(1, 2, 4), layers=((5, 28), (3, 256)), band_pass=True),
        Pretraining(),
        steps=400,
        repeats=1,
    ),
}
