"""A trained VAE with the preprocessing that it was trained with."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from latent_common.device import best_device, placed, seeded
from latent_common.errors import InputError
from latent_common.limits import MOST_MODEL_PIXELS, refuse_above
from latent_common.model_card import ModelCard, ModelHeader
from latent_common.model_file import cached_until_changed, opening_model, save_model, with_weights
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import subject_folds
from manifold_vae.bundled import DEFAULT_LATENT, MODEL_KIND
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.locating import located
from manifold_vae.scans.slicing import BrainSlice, SliceChoice
from manifold_vae.vae.convolutional import ConvolutionalVAE
from manifold_vae.vae.network import VAE, Architecture
from manifold_vae.vae.recipes import RECIPES, Recipe
from manifold_vae.vae.refining import RefiningVAE
from manifold_vae.vae.training import Checkpoint, active_units, train_network

FEWEST_TO_TRAIN = 5
LARGEST_LATENT = 1024
_HELD_OUT_ONE_IN = 10
_BATCH_PIXELS = 1 << 20


@dataclass(frozen=True)
class BrainModel:
    network: VAE
    choice: SliceChoice
    canvas: Canvas
    card: ModelCard

    @property
    def latent(self) -> int:
        return self.network.architecture.latent

    @property
    def is_supervised(self) -> bool:
        """Whether labels shaped the codes, so that its training people are no fair test."""
        return self.network.architecture.label_dimensions > 0

    @torch.no_grad()
    def embed(self, slices: Sequence[BrainSlice]) -> np.ndarray:
        """The posterior mean of each normalised slice."""
        means, step = [], _batch_size(self.canvas)
        for start in range(0, len(slices), step):
            images = torch.from_numpy(self.canvas.place(slices[start : start + step]))
            means.append(self.network.encode(images[:, None].to(best_device()))[0])
        return (torch.cat(means) * self.network.code_scale).cpu().numpy()

    @torch.no_grad()
    def generate(self, codes: np.ndarray) -> np.ndarray:
        """An image of the canvas's shape, from 0 to 1, for each row of `codes`."""
        scale = self.network.code_scale
        batches = (torch.as_tensor(codes).to(scale) / scale).split(_batch_size(self.canvas))
        return torch.cat([self.network.decode(batch).cpu() for batch in batches])[:, 0].numpy()

    def sample_prior(self, count: int, seed: int = 0) -> np.ndarray:
        """Codes of new brains."""
        draws = np.random.default_rng(seed).standard_normal((count, self.latent))
        return draws * self.network.code_scale.cpu().numpy()

    def save(self, path: str | Path) -> None:
        settings = {
            "architecture": asdict(self.network.architecture),
            "slice": asdict(self.choice),
            "canvas": asdict(self.canvas),
        }
        save_model(path, ModelHeader(MODEL_KIND, self.card, settings), self.network)


@cached_until_changed
def load_model(path: Path) -> BrainModel:
    with opening_model(path, MODEL_KIND) as (header, weights):
        architecture = Architecture(**header.settings["architecture"])
        refuse_above(LARGEST_LATENT, architecture.latent, "The network", "latent dimensions")
        refuse_above(MOST_MODEL_PIXELS, math.prod(architecture.shape), "The network", "pixels")
        # In format 1 a code was the latent itself.
        weights.setdefault("code_scale", torch.ones(architecture.latent))
        network = with_weights(lambda: _build(architecture), weights)
        choice = SliceChoice.from_saved(header.settings["slice"])
        canvas = Canvas(**header.settings["canvas"])
        if canvas.shape != architecture.shape:
            raise ValueError("the canvas is not the network's")
    return BrainModel(placed(network), choice, canvas, header.card)


def train_model(
    cohort: Cohort,
    choice: SliceChoice,
    latent: int = DEFAULT_LATENT,
    recipe: Recipe = RECIPES["default"],
    seed: int = 0,
    monitor: Monitor = SILENT,
    labels: np.ndarray | None = None,
) -> BrainModel:
    """Train on a cohort that was cut with `choice`. A tenth of the people check the model.

    `labels` has a number, or a one-hot row of classes, for each scan, and NaN where unknown.
    """
    cohort.require(FEWEST_TO_TRAIN, "Training")
    persons = cohort.people
    if len(set(persons)) < 2:
        raise InputError(f"Every scan is of {persons[0]}. Training needs several people.")
    canvas = Canvas.fitting(cohort.slices)
    columns = None if labels is None else torch.as_tensor(labels).float().reshape(len(persons), -1)
    architecture = _architecture(latent, canvas, recipe, columns)
    folds = subject_folds(persons, min(_HELD_OUT_ONE_IN, len(set(persons))), seed)
    images = torch.from_numpy(canvas.place(cohort.slices))[:, None].to(best_device())
    held_out = torch.from_numpy(folds == 0).to(best_device())
    with seeded(seed):
        network = placed(_build(architecture))
        best = train_network(network, images, held_out, recipe, monitor, columns)
    with torch.no_grad():
        means = torch.cat([network.encode(batch)[0] for batch in images.split(_batch_size(canvas))])
        network.remember_spread(means * network.code_scale)
    card = _card(architecture, best, active_units(means), persons)
    return BrainModel(network, located(choice, cohort.slices, canvas), canvas, card)


def _build(architecture: Architecture) -> VAE:
    return (RefiningVAE if architecture.style == "refining" else ConvolutionalVAE)(architecture)


def _batch_size(canvas: Canvas) -> int:
    return max(1, _BATCH_PIXELS // math.prod(canvas.shape))


def _architecture(
    latent: int, canvas: Canvas, recipe: Recipe, labels: torch.Tensor | None
) -> Architecture:
    if not 1 <= latent <= LARGEST_LATENT:
        raise InputError(f"The latent size must be from 1 to {LARGEST_LATENT}, not {latent}.")
    if recipe.style == "plain" and (canvas.depth or labels is not None):
        raise InputError("The paper's recipe takes neither volumes nor labels. Use the default.")
    count = 0 if labels is None else labels.shape[1]
    if count >= latent:
        raise InputError(f"These labels need a latent size of at least {count + 1}.")
    if labels is not None and (~labels.isnan().any(dim=1)).sum() < FEWEST_TO_TRAIN:
        raise InputError(f"Training with labels needs at least {FEWEST_TO_TRAIN} scans with one.")
    return Architecture(latent, canvas.rows, canvas.columns, recipe.style, canvas.depth, count)


def _card(built: Architecture, best: Checkpoint, active: int, persons: list[str]) -> ModelCard:
    scans = "volumes" if built.depth else "slices"
    return ModelCard(
        title=f"Brain VAE, latent size {built.latent}",
        trained_on=f"{len(persons)} {scans} of {len(set(persons))} people, at "
        f"{' x '.join(map(str, built.shape[::-1]))} pixels, "
        f"{'with' if built.label_dimensions else 'without'} labels.",
        performance=f"PSNR {best.psnr_db:.1f} dB at iteration {best.iteration}, on "
        f"{len(best.held_out_rms)} {scans} held out until then. KL {best.kl:.0f} nats; {active} of "
        f"{built.latent} dimensions in use.",
        figures={**asdict(best), "active_units": active},
    )
