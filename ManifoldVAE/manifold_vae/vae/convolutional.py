"""The paper's network, and the deforming one that model files of format 1 may hold."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from latent_common.device import mixed_precision
from manifold_vae.scans.canvas import SIZE_STEP
from manifold_vae.vae.network import LOG_VARIANCE_RANGE, VAE, Architecture
from manifold_vae.vae.objective import bernoulli_log_likelihood

_BOTTLENECK = 32


class ConvolutionalVAE(VAE):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.bottleneck = (_BOTTLENECK, *(side // SIZE_STEP for side in architecture.shape))
        features = math.prod(self.bottleneck)
        is_plain = architecture.style == "plain"
        # A linear layer on the last maps is a convolution whose kernel covers them whole.
        self.encoder = nn.Sequential(
            _pooling_encoder() if is_plain else _striding_encoder(),
            nn.Flatten(),
            nn.Linear(features, 2 * architecture.latent),
        )
        self.expand = nn.Linear(architecture.latent, features)
        self.decoder = _upsampling_decoder() if is_plain else DeformingDecoder(architecture)

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        with mixed_precision(images.device, self.training):
            outputs = self.encoder(images - self.template)
        mean, log_variance = outputs.float().chunk(2, dim=1)
        return mean, (log_variance - 4).clamp(*LOG_VARIANCE_RANGE)

    def decode(self, latents: Tensor) -> Tensor:
        return self._logits(latents).sigmoid()

    def log_likelihood(self, latents: Tensor, images: Tensor) -> Tensor:
        return bernoulli_log_likelihood(self._logits(latents), images)

    def _logits(self, latents: Tensor) -> Tensor:
        with mixed_precision(latents.device, self.training):
            maps = self.expand(latents).unflatten(1, self.bottleneck)
            return self.decoder(maps.contiguous(memory_format=torch.channels_last)).float()


class DeformingDecoder(nn.Module):
    """Warps a learned template for shape, then adds what the warp cannot explain."""

    identity: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.size = architecture.shape
        self.body = nn.Sequential(
            *_convolution(_BOTTLENECK, 64),
            nn.Upsample(scale_factor=2),
            *_convolution(64, 48),
            nn.Upsample(scale_factor=2),
            *_convolution(48, 32),
        )
        self.shift = nn.Conv2d(32, 2, 3, padding=1)
        self.appearance = nn.Conv2d(32, 16, 3, padding=1)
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
