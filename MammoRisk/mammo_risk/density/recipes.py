"""The ways to train a density model."""

from dataclasses import dataclass

from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.csae.network import Architecture


@dataclass(frozen=True)
class DensityRecipe:
    architecture: Architecture
    pretraining: Pretraining | None
    fine_tune_all_layers: bool
    augment: bool
    region_weight: float
    """Of the Dice and PMD terms of the loss, beside cross-entropy."""
    steps: int
    """On the images with masks."""
    self_training_steps: tuple[int, ...] = ()
    """One round each: label the images without masks, then train on everything."""
    category_weight: float = 0.6
    """How much of the spread within a density category is removed from model-labelled masks."""
    lean_to_dense: float = 0.0
    """Added to the log-odds after training: in women whom it has not seen, PMD runs low."""
    batch_size: int = 16
    learning_rate: float = 6e-3


RECIPES = {
    "default": DensityRecipe(
        Architecture(
            classes=4,
            scales=(1, 2, 4, 8),
            layers=((6, 32), (3, 32), (3, 32)),
            batch_norm=True,
            merge_maps=32,
            merge_dilations=(1, 2, 4),
            sees_detail=True,
            stride=2,
            sees_relief=True,
            looks_closer=True,
        ),
        Pretraining(),
        fine_tune_all_layers=True,
        augment=True,
        region_weight=0.7,
        steps=500,
        self_training_steps=(500, 1400),
        lean_to_dense=0.3,
    ),
    # Three scales of two layers make the poster's six. Both layers have more units than inputs.
    "paper": DensityRecipe(
        Architecture(classes=4, scales=(2, 4, 16), layers=((5, 28), (3, 256))),
        Pretraining(),
        fine_tune_all_layers=False,
        augment=False,
        region_weight=0.0,
        steps=1000,
        batch_size=4,
        learning_rate=3e-3,
    ),
}
