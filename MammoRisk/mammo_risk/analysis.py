"""Scoring one mammogram: the function behind the panel, the console and the command line."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from latent_common.files import file_digest
from latent_common.model_file import cached_until_changed
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.density.measurement import Density, measure_density
from mammo_risk.density.model import load_density_model
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.origin import LEFT, RIGHT, Origin
from mammo_risk.scores import HeatMap, Scores, dense_estimate
from mammo_risk.texture.model import Texture, load_texture_model
from mammo_risk.tissue import PECTORAL

# The model outlines no muscle in CC views, and a muscle larger than this in most MLO views.
_LEAST_MLO_MUSCLE_SHARE = 0.01
_CHEST_WALLS = (("left", "right"), ("top", "bottom"))
_model_digest = cached_until_changed(file_digest)


@dataclass(frozen=True)
class Analysis:
    scores: Scores
    density: Density
    texture: Texture

    @property
    def labels(self) -> np.ndarray:
        """On the mammogram's own grid: 0 background, 1 fatty, 2 dense, 3 pectoral."""
        return self.density.labels

    def dense_heat_map(self) -> HeatMap:
        """The posterior of dense against fatty. The overlay is where it exceeds one half."""
        return self._heat_map(self.density.tissue.dense.sigmoid())

    def texture_heat_map(self) -> HeatMap:
        return self._heat_map(self.texture.posterior_map(self.density.upright.pixels.shape))

    def _heat_map(self, posterior: Tensor) -> HeatMap:
        upright = self.density.upright
        values = upright.turned_back(torch.where(self.density.tissue.breast, posterior, -1).numpy())
        row, column = (span.start + (upright.reduction - 1) / 2 for span in upright.kept)
        return HeatMap(np.ascontiguousarray(values), (row, column), upright.reduction)


def analyze(
    mammogram: Mammogram,
    density_model: str | Path | None = None,
    texture_model: str | Path | None = None,
) -> Analysis:
    """Segment and score a mammogram, with the bundled models unless others are named."""
    for_density = load_density_model(density_model or DENSITY_MODEL)
    for_texture = load_texture_model(texture_model or TEXTURE_MODEL)
    density = measure_density(mammogram, for_density.network)
    texture = for_texture.score(density)
    scores = Scores(
        pmd_percent=density.pmd_percent,
        dense_cm2=density.area_cm2(density.dense_pixels),
        breast_cm2=density.area_cm2(density.breast_pixels),
        dense_estimate=dense_estimate(density.pmd_percent, for_density.dense_from_percent),
        texture_score=texture.score,
        texture_percentile=texture.percentile,
        texture_model_auc=str(for_texture.reference.auc),
        spacing_source=mammogram.spacing_source,
        flags=mammogram.flags + density.flags + texture.flags,
        origin=_origin(density),
        spacing_mm=mammogram.spacing_mm,
        dense_from_percent=for_density.dense_from_percent,
        tone=mammogram.tone,
        density_model=_model_digest(density_model or DENSITY_MODEL)[:12],
        dense_agreement=for_density.dense_agreement,
    )
    return Analysis(scores, density, texture)


def _origin(density: Density) -> Origin:
    """What the file says, completed from the pixels. Left breasts are stored facing right."""
    upright, labels = density.upright, density.tissue.labels
    chest_wall = _CHEST_WALLS[bool(upright.transposed)][bool(upright.mirrored)]
    side = {"left": LEFT, "right": RIGHT}.get(chest_wall, "")
    muscle_share = np.count_nonzero(labels == PECTORAL) / np.count_nonzero(labels)
    view = "MLO" if muscle_share > _LEAST_MLO_MUSCLE_SHARE else "CC"
    origin = density.mammogram.origin.completed(side, view, "pixels")
    return replace(origin, chest_wall=chest_wall, exclusions=origin.exclusions + density.flags)
