"""Training, with the best model on held-out people kept throughout."""

import copy
import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from manifold_vae.vae.network import VAE
from manifold_vae.vae.objective import kl_divergence, lower_bound, reparameterise
from manifold_vae.vae.recipes import Recipe

_CHECK_EVERY = 25
_ACTIVE_VARIANCE = 0.01
_FEWEST_DIMENSIONS_TO_MIRROR = 16


@dataclass(frozen=True)
class Checkpoint:
    iteration: int
    loss: float
    """The training loss, per pixel, of the held-out images at their posterior means."""
    kl: float
    psnr_db: float


def train_network(
    network: VAE, images: Tensor, held_out: Tensor, recipe: Recipe, monitor: Monitor = SILENT
) -> Checkpoint:
    """Leave `network` at its best checkpoint, also when stopped early or when the loss diverges."""
    network.start_from(images)
    if recipe.optimiser == "rmsprop":
        optimiser: torch.optim.Optimizer = torch.optim.RMSprop(network.parameters())
    else:
        optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), foreach=True)
    latent = network.architecture.latent
    kl_weight = recipe.kl_weight(latent)
    # A small latent would spend a whole dimension on which way round the brain is.
    mirror = latent >= _FEWEST_DIMENSIONS_TO_MIRROR and _is_symmetric(images)
    best, best_weights = None, {}
    recent = []
    for iteration in range(1, recipe.iterations + 1):
        done = iteration / recipe.iterations
        optimiser.param_groups[0]["lr"] = _learning_rate(recipe, done)
        batch = images[torch.randint(len(images), (recipe.batch_size,), device=images.device)]
        batch = _augmented(batch, mirror) if recipe.augment else batch
        mean, log_variance = network.encode(batch)
        logits = network.decode(reparameterise(mean, log_variance))
        loss = -lower_bound(logits, batch, mean, log_variance, kl_weight).mean() / batch[0].numel()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        recent.append(loss.detach())

        stopping = monitor.stop_requested() or iteration == recipe.iterations
        if iteration % _CHECK_EVERY and not stopping:
            continue
        checkpoint = _check(network, held_out, iteration, kl_weight)
        if not math.isfinite(checkpoint.loss):
            break
        if best is None or checkpoint.loss < best.loss:
            best, best_weights = checkpoint, copy.deepcopy(network.state_dict())
        training_loss, recent = float(torch.stack(recent).mean()), []
        monitor.report(
            "Training", done, iteration=iteration, training=training_loss, held_out=checkpoint.loss
        )
        if stopping:
            break
    if best is None:
        raise InputError("Training diverged at once. Check the images, or try another seed.")
    network.load_state_dict(best_weights)
    return best


def active_units(codes: Tensor) -> int:
    """How many latent dimensions differ between images; the rest have collapsed to the prior."""
    return int((codes.var(dim=0) > _ACTIVE_VARIANCE).sum())


def _learning_rate(recipe: Recipe, done: float) -> float:
    if recipe.optimiser == "rmsprop":
        return recipe.learning_rate
    return recipe.learning_rate * min(done / 0.05, 0.02 + (1 + math.cos(math.pi * done)) / 2, 1)


@torch.no_grad()
def _check(network: VAE, images: Tensor, iteration: int, kl_weight: float) -> Checkpoint:
    sums = torch.zeros(3, device=images.device)
    for batch in images.split(64):
        mean, log_variance = network.encode(batch)
        logits = network.decode(mean)
        loss = -lower_bound(logits, batch, mean, log_variance, kl_weight).sum()
        error = (logits.sigmoid() - batch).square().sum()
        sums += torch.stack([loss, kl_divergence(mean, log_variance).sum(), error])
    total_loss, kl, squared_error = sums.tolist()
    psnr = -10 * math.log10(max(squared_error / images.numel(), 1e-12))
    return Checkpoint(iteration, total_loss / images.numel(), kl / len(images), psnr)


def _is_symmetric(images: Tensor) -> bool:
    """True of axial and coronal slices, but not of sagittal ones."""
    mean = images.mean(dim=0)
    return bool((mean - mean.flip(2)).square().mean() < images.var(dim=0, correction=0).mean())


def _augmented(images: Tensor, mirror: bool) -> Tensor:
    """Mirror half the images and bend each a little: cohorts are small beside the network."""
    count, _, rows, columns = images.shape
    if mirror:
        images = torch.cat([images[: count // 2].flip(3), images[count // 2 :]])
    bend = 0.008 * torch.randn(count, 2, 6, 6, device=images.device)
    shift = F.interpolate(bend, (rows, columns), mode="bilinear", align_corners=True)
    identity = F.affine_grid(
        torch.eye(2, 3, device=images.device)[None], [1, 1, rows, columns], align_corners=False
    )
    return F.grid_sample(images, identity + shift.permute(0, 2, 3, 1), align_corners=False)
