"""A trained VAE with the preprocessing that it was trained with."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from latent_common.device import best_device, placed, seeded
from latent_common.errors import InputError
from latent_common.model_card import ModelCard, ModelHeader
from latent_common.model_file import cached_until_changed, opening_model, save_model
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import subject_folds
from manifold_vae.bundled import DEFAULT_LATENT, MODEL_KIND
from manifold_vae.clinical.subjects import people
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort
from manifold_vae.scans.slicing import BrainSlice, SliceChoice
from manifold_vae.vae.network import VAE, Architecture
from manifold_vae.vae.recipes import RECIPES, Recipe
from manifold_vae.vae.training import Checkpoint, active_units, train_network

FEWEST_TO_TRAIN = 5
LARGEST_LATENT = 1024
_HELD_OUT_ONE_IN = 10
_BATCH = 64


@dataclass(frozen=True)
class BrainModel:
    network: VAE
    choice: SliceChoice
    canvas: Canvas
    card: ModelCard

    @property
    def latent(self) -> int:
        return self.network.architecture.latent

    @torch.no_grad()
    def embed(self, slices: Sequence[BrainSlice]) -> np.ndarray:
        """The posterior mean of each normalised slice."""
        codes = []
        for start in range(0, len(slices), _BATCH):
            images = torch.from_numpy(self.canvas.place(slices[start : start + _BATCH]))
            codes.append(self.network.encode(images[:, None].to(best_device()))[0].cpu())
        return torch.cat(codes).numpy()

    @torch.no_grad()
    def generate(self, codes: np.ndarray) -> np.ndarray:
        """An image (rows, columns), from 0 to 1, for each row of `codes`."""
        batches = torch.as_tensor(codes, dtype=torch.float32, device=best_device()).split(_BATCH)
        return torch.cat([self.network.decode(b).sigmoid().cpu() for b in batches])[:, 0].numpy()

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
        network = VAE(Architecture(**header.settings["architecture"]))
        network.load_state_dict(weights)
        choice, canvas = (
            SliceChoice(**header.settings["slice"]),
            Canvas(**header.settings["canvas"]),
        )
    return BrainModel(placed(network), choice, canvas, header.card)


def train_model(
    cohort: Cohort,
    choice: SliceChoice,
    latent: int = DEFAULT_LATENT,
    recipe: Recipe = RECIPES["default"],
    seed: int = 0,
    monitor: Monitor = SILENT,
) -> BrainModel:
    """Train on a cohort that was cut with `choice`. A tenth of the people pick the checkpoint."""
    cohort.require(FEWEST_TO_TRAIN, "Training")
    if not 1 <= latent <= LARGEST_LATENT:
        raise InputError(f"The latent size must be from 1 to {LARGEST_LATENT}, not {latent}.")
    persons = people(cohort.sources)
    if len(set(persons)) < 2:
        raise InputError(f"Every scan is of {persons[0]}. Training needs several people.")
    folds = subject_folds(persons, min(_HELD_OUT_ONE_IN, len(set(persons))), seed)
    canvas = Canvas.fitting(cohort.slices)
    images = torch.from_numpy(canvas.place(cohort.slices))[:, None].to(best_device())
    held_out = torch.from_numpy(folds == 0).to(best_device())
    with seeded(seed):
        network = placed(VAE(Architecture(latent, canvas.rows, canvas.columns, recipe.style)))
        best = train_network(network, images[~held_out], images[held_out], recipe, monitor)
    with torch.no_grad():
        codes = torch.cat([network.encode(batch)[0] for batch in images.split(_BATCH)])
        network.remember_spread(codes)
    card = _card(network, best, active_units(codes), persons, int(held_out.sum()))
    return BrainModel(network, choice, canvas, card)


def _card(
    network: VAE, best: Checkpoint, active: int, persons: list[str], held_out: int
) -> ModelCard:
    shape = network.architecture
    return ModelCard(
        title=f"Brain VAE, latent size {shape.latent}",
        trained_on=f"{len(persons)} slices of {len(set(persons))} people, at {shape.columns} x "
        f"{shape.rows} pixels. Kept at iteration {best.iteration}.",
        performance=f"PSNR {best.psnr_db:.1f} dB on the {held_out} slices that chose the "
        f"iteration. KL {best.kl:.0f} nats; {active} of {shape.latent} dimensions in use.",
        figures={**asdict(best), "active_units": active},
    )
