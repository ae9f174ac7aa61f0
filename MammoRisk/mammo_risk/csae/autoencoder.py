"""The tied-weight autoencoder and its regularisers. Equation numbers are the poster's.

Activation matrices have one row per example and one column per unit: the poster's A, transposed.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn


def encoder(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """Equation 1, with the rectifier as the activation function."""
    return torch.relu(x @ weights.T + bias)


def decoder(activations: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """Equation 2: the encoder's weights, transposed."""
    return activations @ weights + bias


def canonical_regulariser(weights: Tensor) -> Tensor:
    """The penalty of equation 3: the Frobenius norm."""
    return torch.linalg.matrix_norm(weights)


def threshold(mean_activation: Tensor, rho: float) -> Tensor:
    """Equation 8."""
    return torch.relu(mean_activation - rho)


def population_sparsity(activations: Tensor, rho: float) -> Tensor:
    """Equations 6 and 7: each unit's mean over the examples."""
    return threshold(activations.mean(dim=0), rho).square().mean()


def lifetime_sparsity(activations: Tensor, rho: float) -> Tensor:
    """Equations 9 and 10: each example's mean over the units."""
    return threshold(activations.mean(dim=1), rho).square().mean()


def sparsity(activations: Tensor, rho: float) -> Tensor:
    """Equation 5."""
    return population_sparsity(activations, rho) + lifetime_sparsity(activations, rho)


@dataclass(frozen=True)
class Pretraining:
    regulariser: Literal["sparse", "canonical"] = "sparse"
    strength: float = 1.0
    rho: float = 0.05
    patches: int = 20_000
    steps: int = 300
    batch_size: int = 256


class Autoencoder(nn.Module):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(units, inputs) / max(inputs, units) ** 0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(units))
        self.output_bias = nn.Parameter(torch.zeros(inputs))

    def objective(self, x: Tensor, settings: Pretraining) -> Tensor:
        """Equation 4, or 3. The error is a mean, not a sum, so one lambda suits every layer."""
        activations = encoder(x, self.weights, self.hidden_bias)
        error = (decoder(activations, self.weights, self.output_bias) - x).square().mean()
        if settings.regulariser == "canonical":
            return error + settings.strength * canonical_regulariser(self.weights)
        return error + settings.strength * sparsity(activations, settings.rho)


def fit_autoencoder(patches: Tensor, units: int, settings: Pretraining) -> Autoencoder:
    autoencoder = Autoencoder(patches.shape[1], units).to(patches.device)
    rate = 0.05 / patches.shape[1] ** 0.5
    optimiser = torch.optim.Adam(autoencoder.parameters(), rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.steps)
    shape = (settings.steps, settings.batch_size)
    for rows in torch.randint(len(patches), shape, device=patches.device):
        optimiser.zero_grad()
        autoencoder.objective(patches[rows], settings).backward()
        optimiser.step()
        schedule.step()
    return autoencoder
