"""The numbers of one mammogram. Light enough for a panel to import."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from latent_common.errors import InputError
from mammo_risk.images.origin import Origin
from mammo_risk.tissue import DENSE, FATTY

SCORE_COLUMNS = (
    "pmd_percent",
    "dense_cm2",
    "breast_cm2",
    "dense_estimate",
    "texture_score",
    "texture_percentile",
    "texture_model_auc",
    "spacing_source",
)


@dataclass(frozen=True)
class Scores:
    pmd_percent: float
    dense_cm2: float | None
    breast_cm2: float | None
    """Areas are None when the pixel size is unknown."""
    dense_estimate: str | None
    """Either dense (ACR c-d) or not dense (a-b); None if the model learned no such cut."""
    texture_score: float
    texture_percentile: float
    """Among the texture model's controls."""
    texture_model_auc: str
    """The model's measured worth, with its 95% interval."""
    spacing_source: str
    flags: tuple[str, ...]
    origin: Origin = field(default_factory=Origin)
    spacing_mm: tuple[float, float] | None = None
    dense_from_percent: float | None = None
    """The density model's cut between not dense and dense."""
    tone: str = "as stored"
    """What was done to the file's values."""
    density_model: str = ""
    """A digest of that model's file."""
    dense_agreement: str = ""
    """How often that model's estimate agreed with radiologists, with its 95% interval."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Scores":
        """The inverse of `asdict` and JSON. Fields that an older scene lacks get their defaults."""
        origin = Origin(**_with_tuples(stored.get("origin", {})))
        return cls(**{**_with_tuples(stored), "origin": origin})

    def recounted(self, dense_pixels: int, breast_pixels: int) -> "Scores":
        """After a reader's correction. The breast is dense and fatty; the texture score stays."""
        if not breast_pixels:
            raise InputError("The breast outline is empty.")
        pmd_percent = 100 * int(dense_pixels) / int(breast_pixels)
        return replace(
            self,
            pmd_percent=pmd_percent,
            dense_cm2=area_cm2(dense_pixels, self.spacing_mm),
            breast_cm2=area_cm2(breast_pixels, self.spacing_mm),
            dense_estimate=dense_estimate(pmd_percent, self.dense_from_percent),
        )

    def of_labels(self, labels: np.ndarray) -> "Scores":
        """Recounted on a label map of the mammogram's own grid."""
        dense, fatty = (int(np.count_nonzero(labels == label)) for label in (DENSE, FATTY))
        return self.recounted(dense, dense + fatty)

    def as_row(self) -> dict[str, object]:
        """For a table: rounded, with the flags as one text."""
        row = {name: getattr(self, name) for name in SCORE_COLUMNS}
        return rounded(row | {"flags": " ".join(self.flags)})


def dense_estimate(pmd_percent: float, dense_from_percent: float | None) -> str | None:
    if dense_from_percent is None:
        return None
    return "dense" if pmd_percent >= dense_from_percent else "not dense"


def area_cm2(pixels: int, spacing_mm: tuple[float, float] | None) -> float | None:
    return int(pixels) * spacing_mm[0] * spacing_mm[1] / 100 if spacing_mm else None


def rounded(row: Mapping[str, object]) -> dict[str, object]:
    digits = {"texture_score": 4, "texture_percentile": None}
    return {
        name: round(value, digits.get(name, 2)) if isinstance(value, float) else value
        for name, value in row.items()
    }


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in stored.items()}


@dataclass(frozen=True)
class HeatMap:
    values: np.ndarray
    """From 0 to 1 where the model scores the breast, and -1 elsewhere."""
    first_pixel: tuple[float, float]
    """The mammogram's row and column at the centre of `values[0, 0]`."""
    step: int
    """How many of the mammogram's pixels each value spans."""
