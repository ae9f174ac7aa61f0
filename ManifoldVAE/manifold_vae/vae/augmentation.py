"""More brains from few: mirrored, patched together and bent."""

import torch
import torch.nn.functional as F
from torch import Tensor

from manifold_vae.vae.refining import enlarged

_BEND = 0.02
_LEAST_VARIATION = 0.02


class Augmentation:
    """Alters batches in the ways that suit this cohort."""

    def __init__(self, cohort: Tensor) -> None:
        self.shape = tuple(cohort.shape[2:])
        variance, mean = torch.var_mean(cohort, dim=0, correction=0, keepdim=True)
        # True of volumes and of axial and coronal slices, but not of sagittal ones.
        self.mirrors = bool((mean - mean.flip(-1)).square().mean() < variance.mean())
        # An atlas mask gives everyone the same outline, which must then not be bent.
        varies = (variance > _LEAST_VARIATION**2).float()
        inside = enlarged(F.interpolate(varies, scale_factor=1 / 8, mode="area"), self.shape)
        self.bend = _BEND * (2 * inside - 1).clamp(min=0)
        unmoved = torch.eye(len(self.shape), len(self.shape) + 1, device=cohort.device)[None]
        self.grid = F.affine_grid(unmoved, [1, 1, *self.shape], align_corners=False)

    def __call__(self, images: Tensor) -> Tensor:
        if self.mirrors:
            images = torch.cat([images[::2].flip(-1), images[1::2]])
        # Folds far apart have little to do with each other, which a small cohort cannot show.
        images = images.lerp(images.roll(1, dims=0), (4 * self._field(images, 1, 4)).sigmoid())
        shift = self.bend * self._field(images, len(self.shape), 6)
        # Interpolating would blur the greys that the histograms count.
        return F.grid_sample(images, self.grid + shift.movedim(1, -1), "nearest", "border", False)

    def _field(self, images: Tensor, channels: int, cells: int) -> Tensor:
        coarse = torch.randn(
            len(images), channels, *[cells] * len(self.shape), device=images.device
        )
        return enlarged(coarse, self.shape)
