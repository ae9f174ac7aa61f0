"""The multiscale network: one convolutional branch per scale, merged in one softmax classifier."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from latent_common.limits import refuse_above
from mammo_risk.csae import detail, relief

POOLING = 2
_MOST_PARTS, _MOST_MAPS, _WIDEST_KERNEL, _LONGEST_STEP = 8, 512, 15, 64


@dataclass(frozen=True)
class Architecture:
    classes: int
    scales: tuple[int, ...]
    """How many times smaller the image is for each branch."""
    layers: tuple[tuple[int, int], ...]
    """Kernel width and number of maps of each layer of a branch. Pooling follows the first."""
    batch_norm: bool = False
    merge_maps: int = 0
    """Width of the layers between the branches and the classifier; the poster has none."""
    merge_dilations: tuple[int, ...] = ()
    band_pass: bool = False
    """Whether each branch sees only the detail at its own scale, and no brightness."""
    cell: int = 0
    """If set, the classifier sees log mean features over squares this many pixels wide."""
    sees_detail: bool = False
    """Whether each branch is given maps of the detail at its scale, beside the image."""
    stride: int = 1
    """Of each branch's first layer. The classifier answers for every pixel that it steps over."""
    sees_relief: bool = False
    """Whether the merging layers are given maps of the image's pits and peaks."""
    looks_closer: bool = False
    """Whether, in use, its answer is averaged with that for a larger copy of the image."""

    @property
    def outputs(self) -> int:
        return self.classes * self.stride**2

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Architecture":
        tuples: dict[str, Any] = {
            "scales": tuple(stored["scales"]),
            "layers": tuple(map(tuple, stored["layers"])),
            "merge_dilations": tuple(stored["merge_dilations"]),
        }
        architecture = cls(**{**stored, **tuples})
        architecture._refuse_excess()
        return architecture

    def _refuse_excess(self) -> None:
        """Running a network takes time and memory that the size of its weights does not bound."""
        kernels, maps = zip(*self.layers, strict=True)
        steps = (*self.scales, *self.merge_dilations, self.cell or 1, self.stride)
        parts = (len(self.scales), len(self.layers), len(self.merge_dilations) or 1)
        for limit, counts, units in (
            (_MOST_PARTS, parts, "scales or layers"),
            (_MOST_MAPS, (*maps, self.merge_maps or 1, self.outputs), "maps in a layer"),
            (_WIDEST_KERNEL, kernels, "pixels across a kernel"),
            (_LONGEST_STEP, steps, "pixels to a step"),
        ):
            if not all(isinstance(count, int) and count > 0 for count in counts):
                raise ValueError(f"the {units} must be counted from 1")
            refuse_above(limit, max(counts), "The network", units)


class Layer(nn.Module):
    def __init__(
        self,
        inputs: int,
        maps: int,
        kernel: int,
        norm: bool,
        pool: bool = False,
        stride: int = 1,
        dilation: int = 1,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, maps, kernel, stride, (kernel - 1) // 2 * dilation, dilation)
        self.pool = nn.MaxPool2d(POOLING) if pool else nn.Identity()
        self.norm = nn.BatchNorm2d(maps) if norm else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        # Pooling commutes with the rectifier, and first leaves a quarter of the work.
        return torch.relu(self.norm(self.pool(self.conv(maps))))


class Merge(nn.Module):
    """Mixes the scales, adds a summary of the whole breast, and joins pixels into regions."""

    def __init__(self, maps: int, dilations: tuple[int, ...], norm: bool) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(maps) if norm else nn.Identity()
        self.summary = nn.Sequential(nn.Conv2d(maps, maps, 1), nn.ReLU(), nn.Conv2d(maps, maps, 1))
        self.layers = nn.ModuleList(Layer(maps, maps, 3, norm, dilation=d) for d in dilations)

    def forward(self, maps: Tensor) -> Tensor:
        maps = torch.relu(self.norm(maps))
        maps = maps + self.summary(maps.mean(dim=(2, 3), keepdim=True))
        for layer in self.layers:
            maps = maps + layer(maps)
        return maps


class MultiscaleCSAE(nn.Module):
    """Images (N, 1, H, W) to a coarser map of class logits, in one convolutional pass."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.branches = [_branch(architecture) for _ in architecture.scales]
        self.scales = nn.ModuleList(self.branches)
        # One linear map over all branches' features, split by branch so that each part runs
        # at its own resolution.
        features, merged = architecture.layers[-1][1], architecture.merge_maps
        outputs = architecture.outputs
        self.readouts = nn.ModuleList(
            nn.Conv2d(features, merged or outputs, 1) for _ in architecture.scales
        )
        if architecture.sees_relief:
            self.relief = nn.Sequential(
                nn.BatchNorm2d(relief.CHANNELS), nn.Conv2d(relief.CHANNELS, merged or outputs, 1)
            )
        self.head = nn.Sequential()
        if merged:
            self.head.append(Merge(merged, architecture.merge_dilations, architecture.batch_norm))
            self.head.append(nn.Conv2d(merged, outputs, 1))

    def at_scale(self, images: Tensor, scale: int) -> Tensor:
        """The input of the branch for this scale."""
        reduced = F.avg_pool2d(images, scale) if scale > 1 else images
        if self.architecture.band_pass:
            reduced = reduced - F.avg_pool2d(reduced, 5, 1, 2, count_include_pad=False)
        return detail.with_detail(reduced) if self.architecture.sees_detail else reduced

    def features(self, images: Tensor, region: Tensor | None = None) -> list[Tensor]:
        """Each branch's last maps. Where they are averaged over cells, only `region` counts."""
        pairs = zip(self.branches, self.architecture.scales, strict=True)
        features = [branch(self.at_scale(images, scale)) for branch, scale in pairs]
        if cell := self.architecture.cell:
            cells = (images.shape[2] // cell, images.shape[3] // cell)
            region = torch.ones_like(images) if region is None else region
            return [_log_means(maps, region, cells) for maps in features]
        return features

    def forward(self, images: Tensor, region: Tensor | None = None) -> Tensor:
        pairs = zip(self.readouts, self.features(images, region), strict=True)
        parts = [readout(maps) for readout, maps in pairs]
        total = parts.pop()
        for finer in reversed(parts):
            total = finer + F.interpolate(total, finer.shape[2:], mode="bilinear").to(finer.dtype)
        if self.architecture.sees_relief:
            step = images.shape[2] // total.shape[2]
            total = total + self.relief(relief.relief_maps(images, step))
        return F.pixel_shuffle(self.head(total), self.architecture.stride)

    @torch.no_grad()
    def favour(self, label: int, log_odds: float) -> None:
        """Raise one class's logit everywhere."""
        classifier = self.head[-1] if len(self.head) else self.readouts[0]
        classifier.get_parameter("bias").view(self.architecture.classes, -1)[label] += log_odds

    def freeze_all_but_last_layers(self) -> None:
        """The poster trains the classifier together with the last layer of each branch only."""
        for branch in self.branches:
            branch[:-1].requires_grad_(False)


def _branch(architecture: Architecture) -> nn.Sequential:
    branch, inputs = nn.Sequential(), detail.CHANNELS if architecture.sees_detail else 1
    for kernel, maps in architecture.layers:
        is_first = len(branch) == 0
        stride = architecture.stride if is_first else 1
        branch.append(Layer(inputs, maps, kernel, architecture.batch_norm, is_first, stride))
        inputs = maps
    return branch


def _log_means(maps: Tensor, region: Tensor, cells: tuple[int, int]) -> Tensor:
    # The trace of weight outside gives an empty cell its plain mean.
    weights = F.interpolate(region, maps.shape[2:], mode="area") + 1e-6
    means = F.adaptive_avg_pool2d(maps * weights, cells) / F.adaptive_avg_pool2d(weights, cells)
    return (means + 0.01).log()
