"""The default network: a linear model of the cohort between two small convolutional networks.

A cohort of hundreds cannot teach a deep network what a brain is, but it does fix a linear model.
The convolutions share their weights across the image, and add what is not linear: sharp edges and
flat tissue. The same code serves slices and volumes.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from latent_common.device import mixed_precision
from manifold_vae.vae.histograms import FEATURES, regional_histograms
from manifold_vae.vae.network import LOG_VARIANCE_RANGE, VAE, Architecture
from manifold_vae.vae.objective import gaussian_log_likelihood

_MAPS = 32
_STRIDE = 4
_ONE_POOLED_DIMENSION_IN = 12


class RefiningVAE(VAE):
    """The first latent dimensions summarise the regional histograms; the rest place the anatomy."""

    spread: Tensor
    """Of each latent dimension's weight in the linear model."""
    histogram_mean: Tensor
    histogram_axes: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        latent, shape = architecture.latent, architecture.shape
        self.pooled = max(latent // _ONE_POOLED_DIMENSION_IN, architecture.label_dimensions)
        self.half_shape = tuple(side // 2 for side in shape)
        # Rows are about this long, which makes their entries about 1, as Adam likes them.
        self.row_length = math.sqrt(math.prod(self.half_shape))
        self.basis = nn.Parameter(torch.zeros(latent, math.prod(self.half_shape)))
        self.log_variance = nn.Parameter(torch.zeros(latent))
        self.before = Correction(shape, enlargement=2)
        self.after = Correction(shape, enlargement=_STRIDE)
        self.register_buffer("spread", torch.ones(latent))
        self.register_buffer("histogram_mean", torch.zeros(FEATURES))
        self.register_buffer("histogram_axes", torch.zeros(self.pooled, FEATURES))

    def departures(self, images: Tensor) -> Tensor:
        """From the template, at half the resolution, a row for each image."""
        halve = F.avg_pool2d if images.ndim == 4 else F.avg_pool3d
        return halve(images - self.template, 2).flatten(1)

    def summarise(self, images: Tensor) -> Tensor:
        return (
            regional_histograms(images).flatten(1) - self.histogram_mean
        ) @ self.histogram_axes.T

    def encode(self, images: Tensor) -> tuple[Tensor, Tensor]:
        summary = self.summarise(images)
        of_summary, of_anatomy = self.basis.split([self.pooled, len(self.basis) - self.pooled])
        explained = summary / self.row_length @ of_summary
        rest = self.departures(images) + self.before(images).flatten(1) - explained
        mean = torch.cat([summary, rest @ of_anatomy.T / self.row_length], dim=1) / self.spread
        return mean, self.log_variance.clamp(*LOG_VARIANCE_RANGE).expand_as(mean)

    def decode(self, latents: Tensor) -> Tensor:
        return self._unbounded(latents).clamp(0, 1)

    def log_likelihood(self, latents: Tensor, images: Tensor) -> Tensor:
        means = self._unbounded(latents)
        # Too dark where the image is black is no error, and the linear model need not mend it.
        return gaussian_log_likelihood(
            torch.where(means.clamp(0, 1) == images, images, means), images
        )

    def _unbounded(self, latents: Tensor) -> Tensor:
        linear = (latents * self.spread / self.row_length @ self.basis).view(
            -1, 1, *self.half_shape
        )
        images = self.template + enlarged(linear, self.architecture.shape)
        return images + self.after(images)


class Correction(nn.Module):
    """A shallow network that knows where in the brain it is. It starts by changing nothing."""

    def __init__(self, shape: tuple[int, ...], enlargement: int) -> None:
        super().__init__()
        convolution = nn.Conv2d if len(shape) == 2 else nn.Conv3d
        # Overlapping patches would cost a volume eight times the work.
        overlap = _STRIDE if len(shape) == 2 else 0
        self.patches = convolution(1, _MAPS, _STRIDE + overlap, _STRIDE, overlap // 2)
        self.position = nn.Parameter(torch.zeros(*(side // _STRIDE for side in shape), _MAPS))
        self.middle = convolution(_MAPS, _MAPS, 3, padding=1)
        self.last = convolution(
            _MAPS, enlargement ** len(shape), 3 if overlap else 1, padding="same"
        )
        self.enlargement = enlargement
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, images: Tensor) -> Tensor:
        with mixed_precision(images.device, self.training):
            maps = self.patches(4 * images - 2)
            maps = F.leaky_relu(maps + self.position.movedim(-1, 0).to(maps.dtype), 0.2)
            maps = self.last(F.leaky_relu(self._through_middle(maps), 0.2))
        return 0.3 * _channels_to_space(maps.float(), self.enlargement)

    def _through_middle(self, maps: Tensor) -> Tensor:
        # For a lone volume torch picks a kernel that takes four times as long as two volumes do.
        is_lone = maps.ndim == 5 and len(maps) == 1
        return self.middle(torch.cat([maps, maps]))[:1] if is_lone else self.middle(maps)


def enlarged(maps: Tensor, shape: tuple[int, ...]) -> Tensor:
    return F.interpolate(maps, shape, mode="bilinear" if len(shape) == 2 else "trilinear")


def _channels_to_space(maps: Tensor, factor: int) -> Tensor:
    """Pixel shuffle, in any number of dimensions."""
    shape = maps.shape[2:]
    order = [axis for inner in range(1, len(shape) + 1) for axis in (inner + len(shape), inner)]
    blocks = maps.unflatten(1, [factor] * len(shape)).permute(0, *order)
    return blocks.reshape(len(maps), 1, *(side * factor for side in shape))
