"""What a figure of brains and their differences shows. A volume gives its middle axial slice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from manifold_vae.maps.images import RESIDUAL_RANGE, colour_range
from manifold_vae.scans.slicing import middle_slice

_FRAMES_SHOWN = 5


@dataclass(frozen=True)
class Tile:
    title: str
    pixels: np.ndarray
    is_difference: bool = False


@dataclass(frozen=True)
class Plate:
    title: str
    rows: list[list[Tile]]
    scale_label: str
    largest: float
    """The difference that gets full colour."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Plate":
        return replace(cls(**stored), rows=[[Tile(**t) for t in row] for row in stored["rows"]])


def morph_plate(
    title: str, index_name: str, index: Sequence[float], frames: Sequence[np.ndarray] | np.ndarray
) -> Plate:
    """Frames from first to last, each above its difference from the first."""
    shown = [round(number) for number in np.linspace(0, len(frames) - 1, _FRAMES_SHOWN)]
    brains = [Tile(f"{index_name} = {index[n]:.4g}", middle_slice(frames[n])) for n in shown]
    changes = [Tile("", brain.pixels - brains[0].pixels, True) for brain in brains]
    return Plate(title, [brains, changes], "Change in brightness", colour_range(changes[-1].pixels))


def projection_plate(subject: str, image: np.ndarray, reconstruction: np.ndarray) -> Plate:
    real, rebuilt = middle_slice(image), middle_slice(reconstruction)
    row = [
        Tile("Scan", real),
        Tile("Reconstruction", rebuilt),
        Tile("Residual", real - rebuilt, True),
    ]
    return Plate(subject, [row], "Difference", RESIDUAL_RANGE)
