"""Layer-wise training without labels: each autoencoder's weights become a layer's kernels."""

from collections.abc import Sequence
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

from latent_common.progress import SILENT, Monitor
from mammo_risk.csae.autoencoder import Pretraining, fit_autoencoder
from mammo_risk.csae.network import Layer, MultiscaleCSAE


def pretrain(
    network: MultiscaleCSAE,
    images: Sequence[Tensor],
    regions: Sequence[Tensor],
    settings: Pretraining,
    monitor: Monitor = SILENT,
) -> None:
    """Train every branch from the bottom up, on patches from inside `regions`.

    `images` and `regions` are matching batches (N, 1, H, W); batches may differ in size.
    """
    network.eval()
    branches = list(zip(network.branches, network.architecture.scales, strict=True))
    for branch, scale in monitor.each("Pretraining", branches):
        for depth, layer in enumerate(branch):
            conv = cast(Layer, layer).conv
            count = -(-settings.patches // len(images))
            with torch.no_grad():
                below = (branch[:depth](network.at_scale(batch, scale)) for batch in images)
                patches = torch.cat(
                    [
                        random_patches(maps, region, conv.kernel_size[0], count)
                        for maps, region in zip(below, regions, strict=True)
                    ]
                )
            # Standardised patches let one rho suit every layer; the kernels absorb the change.
            mean, spread = patches.mean(dim=0), patches.var(dim=0).mean().sqrt().clamp(min=1e-6)
            autoencoder = fit_autoencoder((patches - mean) / spread, conv.out_channels, settings)
            with torch.no_grad():
                kernels = autoencoder.weights / spread
                conv.weight.copy_(kernels.reshape(conv.weight.shape))
                cast(Tensor, conv.bias).copy_(autoencoder.hidden_bias - kernels @ mean)


def random_patches(maps: Tensor, region: Tensor, width: int, count: int) -> Tensor:
    """`count` receptive fields centred in the region, each flattened as a kernel is."""
    weights = F.adaptive_avg_pool2d(region.float(), (maps.shape[2], maps.shape[3]))[:, 0]
    chosen = torch.multinomial(weights.flatten() + 1e-9, count, replacement=True)
    image, row, column = torch.unravel_index(chosen, weights.shape)
    fields = F.pad(maps, [width // 2] * 4).unfold(2, width, 1).unfold(3, width, 1)
    return fields[image, :, row, column].flatten(1)
