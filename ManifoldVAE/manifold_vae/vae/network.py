"""The encoder and the decoders. Images are (N, 1, rows, columns), from 0 to 1."""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from manifold_vae.scans.canvas import SIZE_STEP

_LOG_VARIANCE_RANGE = (-12.0, 4.0)
_BOTTLENECK = 32


@dataclass(frozen=True)
class Architecture:
    latent: int
    rows: int
    columns: int
    style: Literal["plain", "deforming"]

    @property
    def bottleneck(self) -> tuple[int, int, int]:
        return _BOTTLENECK, self.rows // SIZE_STEP, self.columns // SIZE_STEP


class VAE(nn.Module):
    template: Tensor
    code_mean: Tensor
    principal_axes: Tensor
    """Of the training cohort's codes, one a row, each as long as its standard deviation."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        maps, rows, columns = architecture.bottleneck
        is_plain = architecture.style == "plain"
        # A linear layer on the last maps is a convolution whose kernel covers them whole.
        self.encoder = nn.Sequential(
            _pooling_encoder() if is_plain else _striding_encoder(),
            nn.Flatten(),
            nn.Linear(maps * rows * columns, 2 * architecture.latent),
        )
        self.expand = nn.Linear(architecture.latent, maps * rows * columns)
        self.decoder = _upsampling_decoder() if is_plain else DeformingDecoder(architecture)
        self.register_buffer("template", torch.zeros(1, 1, architecture.rows, architecture.columns))
        self.register_buffer("code_mean", torch.zeros(architecture.latent))
        self.register_buffer("principal_axes", torch.eye(architecture.latent))

    def remember_spread(self, codes: Tensor) -> None:
        self.code_mean.copy_(codes.mean(dim=0))
        variances, vectors = torch.linalg.eigh(torch.atleast_2d(codes.T.double().cov()))
        axes = (vectors * variances.clamp(min=0).sqrt()).T.flip(0)
        self.principal_axes.copy_(axes * axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign())

    def start_from(self, images: Tensor) -> None:
        """Let the deforming network learn only how each image differs from the mean."""
        if isinstance(self.decoder, DeformingDecoder):
            self.template.copy_(images.mean(dim=0, keepdim=True))
            self.decoder.template.data.copy_(self.template.logit(eps=2e-3))

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log-variance, which is bounded to keep the loss finite."""
        mean, log_variance = self.encoder(images - self.template).float().chunk(2, dim=1)
        return mean, (log_variance - 4).clamp(*_LOG_VARIANCE_RANGE)

    def decode(self, codes: Tensor) -> Tensor:
        """Each pixel's Bernoulli logit."""
        maps = self.expand(codes).unflatten(1, self.architecture.bottleneck)
        return self.decoder(maps.contiguous(memory_format=torch.channels_last)).float()


class DeformingDecoder(nn.Module):
    """Warps a learned template for shape, then adds what the warp cannot explain."""

    identity: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.size = (architecture.rows, architecture.columns)
        self.body = nn.Sequential(
            *_convolution(_BOTTLENECK, 64),
            nn.Upsample(scale_factor=2),
            *_convolution(64, 48),
            nn.Upsample(scale_factor=2),
            *_convolution(48, 32),
        )
        self.shift = nn.Conv2d(32, 2, 3, padding=1)
        self.appearance = nn.Conv2d(32, 16, 3, padding=1)
        for parameter in (*self.shift.parameters(), *self.appearance.parameters()):
            nn.init.zeros_(parameter)
        self.template = nn.Parameter(torch.zeros(1, 1, *self.size))
        identity = F.affine_grid(torch.eye(2, 3)[None], [1, 1, *self.size], align_corners=False)
        self.register_buffer("identity", identity, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.body(maps)
        shift = F.interpolate(0.05 * self.shift(maps).float(), self.size, mode="bilinear")
        template = self.template.expand(len(maps), -1, -1, -1)
        grid = self.identity + shift.permute(0, 2, 3, 1)
        warped = F.grid_sample(template, grid, padding_mode="border", align_corners=False)
        return warped + F.pixel_shuffle(self.appearance(maps), 4)


def _convolution(inputs: int, maps: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    padding = (kernel - stride + 1) // 2
    return [nn.Conv2d(inputs, maps, kernel, stride, padding), nn.LeakyReLU(0.2, inplace=True)]


def _striding_encoder() -> nn.Sequential:
    return nn.Sequential(
        *_convolution(1, 32, 8, stride=4),
        *_convolution(32, 48, 4, stride=2),
        *_convolution(48, 64, 4, stride=2),
        *_convolution(64, _BOTTLENECK),
    )


def _pooling_encoder() -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, maps in ((1, 16), (16, 32), (32, 64), (64, _BOTTLENECK)):
        layers += [*_convolution(inputs, maps), nn.MaxPool2d(2)]
    return nn.Sequential(*layers)


def _upsampling_decoder() -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, maps in ((_BOTTLENECK, 64), (64, 32), (32, 16)):
        layers += [nn.Upsample(scale_factor=2), *_convolution(inputs, maps)]
    return nn.Sequential(*layers, nn.Upsample(scale_factor=2), nn.Conv2d(16, 1, 3, padding=1))
