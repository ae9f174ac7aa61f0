"""Training, with a good model kept throughout."""

import copy
import math
from dataclasses import asdict, dataclass

import torch
from torch import Tensor, nn

from latent_common.errors import InputError
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import resumable
from manifold_vae.vae.augmentation import Augmentation
from manifold_vae.vae.network import VAE
from manifold_vae.vae.objective import kl_divergence, lower_bound, reparameterise
from manifold_vae.vae.recipes import Recipe
from manifold_vae.vae.refining import RefiningVAE
from manifold_vae.vae.starting_point import start

_CHECK_EVERY = 25
_ACTIVE_VARIANCE = 0.01
_SLICES_IN_A_VOLUME = 8
# A smaller latent would spend its dimensions on what augmentation invents.
_FEWEST_DIMENSIONS_TO_AUGMENT = 16
_MOST_STARTING_BATCHES = 200


@dataclass(frozen=True)
class Checkpoint:
    """How the model does on people whose images it has not learned from."""

    iteration: int
    loss: float
    """The training loss, per pixel, at the posterior means."""
    kl: float
    psnr_db: float
    held_out_rms: list[float]
    """Each scan's root mean square error, smallest first."""


def train_network(
    network: VAE,
    images: Tensor,
    held_out: Tensor,
    recipe: Recipe,
    monitor: Monitor = SILENT,
    labels: Tensor | None = None,
) -> Checkpoint:
    """Train on `images`, of which the mask `held_out` marks those that check the model.

    While they do, the best checkpoint is kept, and after that the last one with a finite loss.
    A stop or a divergence leaves `network` there. Returns the best check.
    """
    draw = _Batches(images, held_out, recipe, network.architecture.latent)
    if isinstance(network, RefiningVAE):
        batches = range(min(_MOST_STARTING_BATCHES, 10 + recipe.iterations))
        drawn = (draw() for _ in monitor.each("Preparing", batches))
        start(network, images, held_out, labels, drawn, draw.mirrors)
    optimiser, kept, checking = (
        _optimiser(network, recipe),
        copy.deepcopy(network),
        images[held_out],
    )
    with resumable() as saved:
        both = nn.ModuleList([network, kept])
        resumption = saved.of_loop(both, recipe, [images, held_out], optimiser)
        notes = resumption.restore()
        best, recent = Checkpoint(**notes["best"]) if notes else None, []
        draw.holds_out = notes.get("holds_out", True)
        for iteration in range(notes.get("iteration", 0) + 1, recipe.iterations + 1):
            done = iteration / recipe.iterations
            optimiser.param_groups[0]["lr"] = _learning_rate(recipe, done)
            recent.append(_step(network, draw(), optimiser))
            stopping = monitor.stop_requested() or iteration == recipe.iterations
            if iteration % _CHECK_EVERY and not stopping:
                continue
            check = _check(network, checking, iteration)
            if not math.isfinite(check.loss):
                break
            if best is None or (draw.holds_out and check.loss < best.loss):
                best = check
            if best is check or not draw.holds_out:
                kept.load_state_dict(network.state_dict())
            losses = {
                "training": float(torch.stack(recent).mean()),
                "held_out": check.loss if draw.holds_out else math.nan,
            }
            monitor.report("Training", done, iteration=iteration, **losses)
            if stopping:
                break
            draw.holds_out, recent = done < recipe.hold_out_until, []
            resumption.save(iteration=iteration, best=asdict(best), holds_out=draw.holds_out)
    if best is None:
        raise InputError("Training diverged at once. Check the images, or try another seed.")
    network.load_state_dict(kept.state_dict())
    return best


class _Batches:
    def __init__(self, images: Tensor, held_out: Tensor, recipe: Recipe, latent: int) -> None:
        self.holds_out = True
        self._images, self._others = images, (~held_out).nonzero()[:, 0]
        self._size = max(2, recipe.batch_size // (_SLICES_IN_A_VOLUME if images.ndim == 5 else 1))
        is_wanted = recipe.augment and latent >= _FEWEST_DIMENSIONS_TO_AUGMENT
        self._augment = Augmentation(images) if is_wanted else None
        self.mirrors = bool(self._augment and self._augment.mirrors)

    def __call__(self) -> Tensor:
        count = len(self._others if self.holds_out else self._images)
        rows = torch.randint(count, (self._size,), device=self._images.device)
        batch = self._images[self._others[rows] if self.holds_out else rows]
        return self._augment(batch) if self._augment else batch


def active_units(latents: Tensor) -> int:
    """How many latent dimensions differ between images; the rest have collapsed to the prior."""
    return int((latents.var(dim=0) > _ACTIVE_VARIANCE).sum())


def _optimiser(network: VAE, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimiser == "rmsprop":
        return torch.optim.RMSprop(network.parameters())
    return torch.optim.Adam(
        network.parameters(), betas=(0.9, 0.99), fused=torch.__version__ >= "2.4"
    )


def _learning_rate(recipe: Recipe, done: float) -> float:
    if recipe.optimiser == "rmsprop":
        return recipe.learning_rate
    return recipe.learning_rate * min(done / 0.05, 0.02 + (1 + math.cos(math.pi * done)) / 2, 1)


def _step(network: VAE, batch: Tensor, optimiser: torch.optim.Optimizer) -> Tensor:
    mean, log_variance = network.train().encode(batch)
    log_likelihood = network.log_likelihood(reparameterise(mean, log_variance), batch)
    loss = -lower_bound(log_likelihood, mean, log_variance).mean() / batch[0].numel()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.detach()


@torch.no_grad()
def _check(network: VAE, images: Tensor, iteration: int) -> Checkpoint:
    parts = []
    for batch in images.split(8):
        mean, log_variance = network.eval().encode(batch)
        bound = lower_bound(network.log_likelihood(mean, batch), mean, log_variance)
        error = (network.decode(mean) - batch).square().flatten(1).mean(dim=1)
        parts.append(torch.stack([bound, kl_divergence(mean, log_variance), error]))
    bounds, kls, errors = torch.cat(parts, dim=1)
    return Checkpoint(
        iteration,
        loss=-float(bounds.mean()) / images[0].numel(),
        kl=float(kls.mean()),
        psnr_db=-10 * float(errors.mean().clamp(min=1e-12).log10()),
        held_out_rms=sorted(round(rms, 5) for rms in errors.sqrt().tolist()),
    )
