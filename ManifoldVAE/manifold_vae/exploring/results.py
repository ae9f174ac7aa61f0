"""What exploring gives. Needs no torch, so Slicer uses it too."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latent_common.statistics import Estimate
from manifold_vae.maps.plots import Plot

Row = dict[str, Any]


@dataclass(frozen=True)
class Morph:
    title: str
    index_name: str
    index: list[float]
    """How far each frame is along the way: in percent, or as the column's value."""
    frames: np.ndarray
    notes: list[str]

    @property
    def differences(self) -> np.ndarray:
        return self.frames - self.frames[0]

    def __str__(self) -> str:
        return "\n".join([self.title, *self.notes])


@dataclass(frozen=True)
class Projection:
    subject: str
    code: np.ndarray
    point: np.ndarray
    nearest: list[str]
    """The cohort's scans with the nearest codes, nearest first."""
    distance: float
    limit: float
    is_unlike: bool
    """Whether it is too far from the manifold, or on it but too far from every subject."""
    image: np.ndarray
    reconstruction: np.ndarray
    predicted: str
    doubts: list[str]

    @property
    def residual(self) -> np.ndarray:
        return self.image - self.reconstruction

    def row(self) -> Row:
        return {
            "subject": self.subject,
            "x": float(self.point[0]),
            "y": float(self.point[1]),
            "distance": self.distance,
            "limit": self.limit,
            "unlike_cohort": "yes" if self.is_unlike else "no",
            "nearest": "; ".join(self.nearest),
            "predicted": self.predicted,
            "doubts": " ".join(self.doubts),
        }

    def __str__(self) -> str:
        verdict = "is within the cohort's limits."
        if self.is_unlike:
            reason = "the manifold" if self.distance > self.limit else "every subject"
            verdict = f"is UNLIKE the cohort: far from {reason}. Do not trust what follows."
        lines = [
            f"{self.subject} {verdict}",
            f"Distance from the manifold: {self.distance:.3f} (limit {self.limit:.3f})",
            f"Nearest: {', '.join(self.nearest)}",
            self.predicted,
            *self.doubts,
        ]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Rule:
    """How to predict a column for a new scan, in a form that a scene can keep."""

    column: str
    classes: list[str]
    weights: list[Any]
    offsets: Any
    margin: float | None
    """For a number: 95% of the cross-validated errors were within this."""


@dataclass(frozen=True)
class Prediction:
    title: str
    measures: dict[str, Estimate]
    rows: list[Row]
    """For each scan with a value, that value and what the folds without its person predict."""
    plot: Plot
    rule: Rule

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Prediction":
        measures = {name: Estimate(**parts) for name, parts in stored["measures"].items()}
        plot, rule = Plot.from_dict(stored["plot"]), Rule(**stored["rule"])
        return cls(stored["title"], measures, stored["rows"], plot, rule)

    def __str__(self) -> str:
        return "\n".join([self.title, *(f"{name}: {e:.3g}" for name, e in self.measures.items())])


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    """One for each method."""
    plots: list[Plot]
    notes: list[str]

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Comparison":
        return cls(stored["rows"], list(map(Plot.from_dict, stored["plots"])), stored["notes"])

    def __str__(self) -> str:
        lines = [f"{row['method']}: {row['summary']}" for row in self.rows]
        return "\n".join(lines + self.notes)
