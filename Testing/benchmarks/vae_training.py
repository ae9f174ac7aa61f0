"""Training on OASIS-1's coronal slices, beside MONAI's VarAutoEncoder and pythae's VAE."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.timing import medians, seconds, show
from latent_common.progress import Monitor
from manifold_vae.bundled import DEFAULT_LATENT
from manifold_vae.evaluation import by_vae, part_of, psnr
from manifold_vae.model import train_model
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.objective import kl_divergence
from manifold_vae.vae.recipes import RECIPES, recipe_named
from validation.brains import PAPER_FOLD, Study

PEER_SECONDS = 8 * 60
BATCH = RECIPES["default"].batch_size
STEPS = 50


class Peer:
    """Adam on the plain lower bound, as both libraries' tutorials train."""

    def __init__(self, network: torch.nn.Module, images: Tensor) -> None:
        self.network, self.images = network, images
        self.optimiser = torch.optim.Adam(network.parameters(), 1e-3)

    def train(self, steps: int = STEPS) -> None:
        self.network.train()
        for rows in torch.randint(len(self.images), (steps, BATCH)):
            self.optimiser.zero_grad()
            self.loss(self.images[rows]).backward()
            self.optimiser.step()

    def loss(self, batch: Tensor) -> Tensor:
        raise NotImplementedError

    def rebuilt(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    @torch.no_grad()
    def psnr(self, images: Tensor) -> float:
        self.network.eval()
        return psnr((self.rebuilt(images) - images).square().numpy())


class Monai(Peer):
    def __init__(self, images: Tensor) -> None:
        from monai.networks.nets import VarAutoEncoder

        # The layers of MONAI's tutorial.
        network = VarAutoEncoder(2, images.shape[1:], 1, DEFAULT_LATENT, (16, 32, 64), (1, 2, 2))
        super().__init__(network, images)

    def loss(self, batch: Tensor) -> Tensor:
        rebuilt, mean, log_variance, _ = self.network(batch)
        error = F.binary_cross_entropy(rebuilt, batch, reduction="sum")
        return error + kl_divergence(mean, log_variance).sum()

    def rebuilt(self, images: Tensor) -> Tensor:
        return self.network.decode_forward(self.network.encode_forward(images)[0])


class Pythae(Peer):
    def __init__(self, images: Tensor) -> None:
        from pythae.models import VAE, VAEConfig

        shape = tuple(images.shape[1:])
        config = VAEConfig(input_dim=shape, latent_dim=DEFAULT_LATENT, reconstruction_loss="bce")
        super().__init__(VAE(config), images)

    def loss(self, batch: Tensor) -> Tensor:
        return self.network({"data": batch}).loss

    def rebuilt(self, images: Tensor) -> Tensor:
        return self.network.decoder(self.network.encoder(images).embedding).reconstruction


def vae_training(data: Path) -> None:
    study = Study.read(data, "coronal")
    seen = study.folds() != PAPER_FOLD
    training = part_of(study.cohort, seen)
    images = torch.from_numpy(Canvas.fitting(training.slices).place(study.cohort.slices))[:, None]

    def run(recipe: str, iterations: int | None = None) -> tuple[float, float, float]:
        """Seconds in all, seconds per step, and the held-out PSNR."""
        checks: list[tuple[float, float]] = []

        def note(progress) -> None:
            if progress.values:
                checks.append((time.perf_counter(), progress.values["iteration"]))

        began = time.perf_counter()
        how = recipe_named(recipe, iterations)
        model = train_model(training, SliceChoice(), recipe=how, monitor=Monitor(note))
        taken, steps = time.perf_counter() - began, np.diff(checks, axis=0)
        per_step = np.median(steps[:, 0] / steps[:, 1]) if len(steps) else np.nan
        return taken, per_step, psnr(by_vae(model, study.cohort, seen).squared_errors[~seen])

    torch.manual_seed(0)
    makers: dict[str, Callable[[Tensor], Peer]] = {"MONAI": Monai, "pythae": Pythae}
    rivals = {n: functools.partial(make(images[seen]).train, 5) for n, make in makers.items()}
    per_step = {name: taken / 5 for name, taken in medians(rivals, repeats=3).items()}
    whole, ours_per_step, reached = run("default")
    show(f"VAE training, a step of {BATCH} slices", {"ManifoldVAE": ours_per_step, **per_step})
    paper = run("paper", 100)[1] * RECIPES["paper"].iterations
    show(
        "VAE training to the end",
        {f"Default, {reached:.2f} dB": whole, "Paper, extrapolated": paper},
    )

    name = min(per_step, key=per_step.__getitem__)
    peer, spent, best = makers[name](images[seen]), 0.0, 0.0
    while spent < PEER_SECONDS:
        spent += seconds(peer.train)
        best = max(best, peer.psnr(images[~seen]))
    for iterations in (25, 50, 100, 200, None):
        taken, _, reached = run("default", iterations)
        if reached >= best:
            break
    times = {f"ManifoldVAE, {reached:.2f} dB": taken, f"{name}, {best:.2f} dB at its best": spent}
    show("VAE training, to the faster peer's held-out PSNR", times)
