"""The two kinds of model, as the scene holds them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from LatentImagingLib.ModelStore import ModelStore
from mammo_risk import bundled


@dataclass(frozen=True)
class Models(ModelStore):
    bundledFile: Path

    def fileOrBundled(self, model: Any, folder: Path) -> Path:
        self.header(model or self.bundledFile)  # Refuses another kind of model.
        return self.asFile(model or self.bundledFile, folder)


DENSITY = Models(bundled.DENSITY_KIND, "MammoRisk.DensityModel", bundled.DENSITY_MODEL)
TEXTURE = Models(bundled.TEXTURE_KIND, "MammoRisk.TextureModel", bundled.TEXTURE_MODEL)
BY_NAME = {"density": DENSITY, "texture": TEXTURE}
