"""Carrying on the training of a density model, with a site's own masks."""

import copy
from collections.abc import Sequence
from dataclasses import replace

from torch import nn

from latent_common.device import seeded
from latent_common.model_card import ModelCard
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import resumable
from mammo_risk.csae.fitting import in_steps
from mammo_risk.density.examples import Example
from mammo_risk.density.model import DensityModel, cut_between_categories
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.training import fit_to_masks

STEPS = 120
_LEARNING_RATE = 1e-4
_BATCH_SIZE = 8


def fine_tune(
    start: DensityModel,
    examples: Sequence[Example],
    steps: int = STEPS,
    seed: int = 0,
    monitor: Monitor = SILENT,
) -> DensityModel:
    """A copy of `start`, trained gently on the examples that have a mask.

    The dense-or-not cut is not inherited, since other masks put PMD on another scale.
    """
    masked = [example for example in examples if example.target is not None]
    network = copy.deepcopy(start.network)
    # A site's few images would give the normalisation worse statistics than it has.
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.requires_grad_(False)
    recipe = replace(
        RECIPES["default"], learning_rate=_LEARNING_RATE, batch_size=_BATCH_SIZE, steps=steps
    )
    with seeded(seed), resumable() as saved:
        fit_to_masks(network, masked, [], recipe, in_steps(steps), monitor, saved)
    women = len({example.case.subject for example in masked})
    card = ModelCard(
        title="Density model, fine-tuned",
        trained_on=f"Mammograms with masks: {len(masked)}. Women: {women}. "
        f"The starting model: {start.card.trained_on}",
        limits=start.card.limits and f"Of the starting model: {start.card.limits}",
        credit=start.card.credit,
    )
    return DensityModel(network, card, cut_between_categories(network, examples))
