"""What every VAE here offers. Images are (N, 1, *shape), slices or volumes, from 0 to 1."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

LOG_VARIANCE_RANGE = (-12.0, 4.0)

Style = Literal["refining", "plain", "deforming"]


@dataclass(frozen=True)
class Architecture:
    latent: int
    rows: int
    columns: int
    style: Style
    depth: int | None = None
    label_dimensions: int = 0
    """How many of the latent dimensions were fitted to labels."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.depth, self.rows, self.columns) if self.depth else (self.rows, self.columns)


class VAE(nn.Module, ABC):
    """The prior of the latents is the standard normal. A code is a latent times `code_scale`."""

    template: Tensor
    code_scale: Tensor
    """Large for the dimensions that matter much, so that distances between codes mean something."""
    code_mean: Tensor
    principal_axes: Tensor
    """Of the training cohort's codes, one a row, each as long as its standard deviation."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.register_buffer("template", torch.zeros(1, 1, *architecture.shape))
        self.register_buffer("code_scale", torch.ones(architecture.latent))
        self.register_buffer("code_mean", torch.zeros(architecture.latent))
        # On the meta device, where a file's header is checked, torch.eye costs a second of imports.
        identity = torch.zeros(architecture.latent, architecture.latent).fill_diagonal_(1)
        self.register_buffer("principal_axes", identity)

    @abstractmethod
    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log-variance, which is bounded to keep the loss finite."""

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """The expected image."""

    @abstractmethod
    def log_likelihood(self, latents: Tensor, images: Tensor) -> Tensor: ...

    def remember_spread(self, codes: Tensor) -> None:
        self.code_mean.copy_(codes.mean(dim=0))
        variances, vectors = torch.linalg.eigh(torch.atleast_2d(codes.T.double().cov()))
        axes = (vectors * variances.clamp(min=0).sqrt()).T.flip(0)
        self.principal_axes.copy_(axes * axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign())
