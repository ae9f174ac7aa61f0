"""Training the density network: pretraining, then masks, then model-labelled masks."""

import functools
import itertools
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from latent_common.device import best_device, mixed_precision, placed, seeded
from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import Resumptions, resumable
from mammo_risk.csae.fitting import fit, in_steps
from mammo_risk.csae.network import MultiscaleCSAE
from mammo_risk.csae.pretraining import pretrain
from mammo_risk.density.augmentation import augment
from mammo_risk.density.canvas import centred, framed, normalise
from mammo_risk.density.examples import Example
from mammo_risk.density.recipes import DensityRecipe
from mammo_risk.density.self_training import model_labelled_targets
from mammo_risk.density.steadiness import unsteadiness, with_coarse_copies
from mammo_risk.images.upright import resize
from mammo_risk.tissue import DENSE, FATTY

_MOST_PRETRAINING_IMAGES = 256


def train_network(
    examples: Sequence[Example], recipe: DensityRecipe, seed: int = 0, monitor: Monitor = SILENT
) -> MultiscaleCSAE:
    masked = [example for example in examples if example.target is not None]
    unmasked = [example for example in examples if example.target is None]
    if not masked:
        raise InputError("Training a density model needs images with masks: fill a 'mask' column.")
    with seeded(seed), resumable() as saved:
        network = placed(MultiscaleCSAE(recipe.architecture))
        if recipe.pretraining:
            chosen = torch.randperm(len(examples))[:_MOST_PRETRAINING_IMAGES]
            images, bodies = plain_views([examples[index] for index in chosen.tolist()])
            pretrain(network, images.split(32), bodies.split(32), recipe.pretraining, monitor)
        if not recipe.fine_tune_all_layers:
            network.freeze_all_but_last_layers()
        fit_to_masks(network, masked, [], recipe, in_steps(recipe.steps), monitor, saved)
        for steps in recipe.self_training_steps if unmasked else ():
            targets = model_labelled_targets(network, unmasked, recipe.category_weight)
            labelled = list(zip(unmasked, targets, strict=True))
            fit_to_masks(network, masked, labelled, recipe, in_steps(steps), monitor, saved)
    network.favour(DENSE, recipe.lean_to_dense)
    return network


def fit_to_masks(
    network: nn.Module,
    masked: Sequence[Example],
    model_labelled: Sequence[tuple[Example, Tensor]],
    recipe: DensityRecipe,
    schedule: Iterable[float],
    monitor: Monitor = SILENT,
    saved: Resumptions | None = None,
) -> None:
    device = best_device()
    groups = [[(e, e.target) for e in masked if e.target is not None]]
    for is_digital in (False, True):
        group = [pair for pair in model_labelled if pair[0].is_digital == is_digital]
        if len(group) >= len(masked):
            groups.append(group)
        else:  # With a share of its own, each of these would weigh more than an expert's mask.
            groups[0] += group
    pairs = [pair for group in groups for pair in group]
    if recipe.augment:
        images = torch.cat([_normalised(example) for example, _ in pairs]).to(device)
        targets = torch.stack([target for _, target in pairs]).to(device)
    else:
        images = plain_views([example for example, _ in pairs])[0]
        targets = torch.stack([framed(target, e.body) for e, target in pairs]).to(device)
    is_film = torch.tensor([not example.is_digital for example, _ in pairs], device=device)
    bounds = list(itertools.pairwise([0, *itertools.accumulate(map(len, groups))]))
    steadies = recipe.augment and bool(model_labelled)

    def batch_loss() -> Tensor:
        # Experts' masks, other films and other digital images share every batch evenly.
        rows = torch.empty(recipe.batch_size, dtype=torch.long, device=device)
        for share, (first, last) in zip(rows.tensor_split(len(groups)), bounds, strict=True):
            share.random_(first, last)
        inputs, wanted = images.index_select(0, rows), targets.index_select(0, rows)
        if recipe.augment:
            inputs, wanted = augment(inputs, wanted, is_film[rows])
            inputs = centred(inputs)
        with mixed_precision(device):
            logits = network(with_coarse_copies(inputs) if steadies else inputs).float()
        loss = segmentation_loss(logits[: len(wanted)], wanted, recipe.region_weight)
        return loss + unsteadiness(logits, wanted) if steadies else loss

    data = [images, targets]
    resumption_of = functools.partial(saved.of_loop, network, recipe, data) if saved else None
    stage = "Self-training" if model_labelled else "Training"
    fit(network, batch_loss, schedule, recipe.learning_rate, monitor, stage, resumption_of)


def segmentation_loss(logits: Tensor, targets: Tensor, region_weight: float) -> Tensor:
    """Cross-entropy, plus each image's Dice and PMD error, which give fatty breasts a voice."""
    if (factor := targets.shape[2] // logits.shape[2]) > 1:
        targets = F.avg_pool2d(targets, factor)
    log_posterior = logits.log_softmax(dim=1)
    posterior = log_posterior.exp()
    overlap, found, wanted = (m.mean(dim=(2, 3)) for m in (posterior * targets, posterior, targets))
    dice = ((2 * overlap + 0.005) / (found + wanted + 0.005))[:, DENSE:]
    found_pmd, wanted_pmd = (
        a[:, DENSE] / (a[:, FATTY] + a[:, DENSE] + 1e-4) for a in (found, wanted)
    )
    region_loss = (1 - dice).mean() + 2 * (found_pmd - wanted_pmd).abs().mean()
    return -(targets * log_posterior).sum(dim=1).mean() + region_weight * region_loss


def plain_views(examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The examples as inference shows them to the network, and their bodies."""
    images = torch.stack([framed(e.image[None], e.body) for e in examples]).to(best_device())
    bodies = torch.stack([framed(e.body[None], e.body) for e in examples]).to(best_device())
    return centred(normalise(images, bodies)), bodies


def _normalised(example: Example) -> Tensor:
    body = resize(example.body, example.image.shape)
    return normalise(example.image[None, None], body[None, None])
