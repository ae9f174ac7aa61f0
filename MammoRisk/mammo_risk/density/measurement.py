"""Percent density of one mammogram."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from mammo_risk.density import mending
from mammo_risk.density.checks import check_is_mammogram
from mammo_risk.density.segmentation import TissueOdds, segment, with_closer_look
from mammo_risk.images.lettering import without_lettering
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.upright import Upright, make_upright, resize
from mammo_risk.scores import area_cm2
from mammo_risk.tissue import DENSE, FATTY, PECTORAL

_LEAST_MUSCLE_SHARE = 0.02


@dataclass(frozen=True)
class Density:
    mammogram: Mammogram
    upright: Upright
    tissue: TissueOdds
    dense_pixels: int
    breast_pixels: int
    """Dense and fatty, on the mammogram's own grid."""
    flags: tuple[str, ...]

    @property
    def pmd_percent(self) -> float:
        return 100 * self.dense_pixels / self.breast_pixels

    @property
    def unsure_percent(self) -> float:
        """The share of the breast whose dense posterior is between a quarter and three quarters."""
        close_calls = self.tissue.dense[self.tissue.breast].abs() < math.log(3)
        return 100 * float(close_calls.float().mean())

    @cached_property
    def labels(self) -> np.ndarray:
        """On the mammogram's own grid: 0 background, 1 fatty, 2 dense, 3 pectoral."""
        return self.upright.to_source(self.tissue.labels)

    def area_cm2(self, pixels: int) -> float | None:
        return area_cm2(pixels, self.mammogram.spacing_mm)


def measure_density(mammogram: Mammogram, network: nn.Module) -> Density:
    upright = make_upright(mammogram.pixels)
    tissue = find_tissue(network, upright.pixels, upright.rough_breast)
    if _muscle_share(tissue, lower_half=True) > _LEAST_MUSCLE_SHARE:
        # As in NIfTI from dcm2niix. The network has seen the muscle only at the top.
        turned = upright.upside_down()
        other = find_tissue(network, turned.pixels, turned.rough_breast)
        if _muscle_share(other, lower_half=False) > _LEAST_MUSCLE_SHARE:
            upright, tissue = turned, other
    if upright.air is not None:  # The network allows for a dim skin line, as on film.
        tissue = replace(tissue, body=tissue.body.where(~upright.air, -tissue.body.abs()))
    flags = check_is_mammogram(upright, tissue)
    dense, fatty = (upright.source_pixel_count(tissue.labels == label) for label in (DENSE, FATTY))
    return Density(mammogram, upright, tissue, dense, dense + fatty, flags)


def find_tissue(network: nn.Module, pixels: Tensor, rough_breast: Tensor) -> TissueOdds:
    """The network's answer for an upright image, with its evident mistakes mended."""
    pixels = without_lettering(pixels)
    # Black air has been trimmed unless a label stands in it. The frame must not depend on that.
    width = pixels.shape[1]
    wider, body = (F.pad(m, (0, width // 3)) for m in (pixels, resize(rough_breast, pixels.shape)))
    found = with_closer_look(network, segment(network, wider, body), wider)
    tissue = TissueOdds(*(odds[:, :width] for odds in (found.body, found.pectoral, found.dense)))
    tissue = mending.with_black_fat(mending.with_white_cores(tissue, pixels))
    return mending.without_dense_skin(mending.without_padding(tissue, pixels))


def _muscle_share(tissue: TissueOdds, lower_half: bool) -> float:
    """Of the body: the muscle in one half of its height, less that in the other."""
    labels = tissue.labels[tissue.labels.any(axis=1)]
    upper, lower = (np.count_nonzero(half == PECTORAL) for half in np.array_split(labels, 2))
    return (lower - upper if lower_half else upper - lower) / np.count_nonzero(labels)
