"""Results as files in a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from latent_common.pictures import write_picture
from latent_common.tables import write_csv
from manifold_vae.maps.plates import Plate
from manifold_vae.maps.plots import Plot

Columns = Mapping[str, Sequence[Any]]
_FIGURE_SUFFIXES = (".png", ".pdf")


@dataclass(frozen=True)
class Results:
    """Each under the name of its file, without the suffix."""

    tables: dict[str, Columns] = field(default_factory=dict)
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    """Bytes, grey or RGB."""
    figures: dict[str, list[Plot]] = field(default_factory=dict)
    plates: dict[str, Plate] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Results":
        figures = {name: list(map(Plot.from_dict, p)) for name, p in stored["figures"].items()}
        plates = {name: Plate.from_dict(plate) for name, plate in stored["plates"].items()}
        return cls(stored["tables"], stored["pictures"], figures, plates)

    def file_names(self) -> list[str]:
        names = [f"{name}.csv" for name in self.tables] + [f"{name}.png" for name in self.pictures]
        drawn = [*self.figures, *self.plates]
        return names + [name + suffix for name in drawn for suffix in _FIGURE_SUFFIXES]

    def write(self, folder: Path) -> list[Path]:
        from manifold_vae.maps.drawing import save_plate, save_plots

        for name, columns in self.tables.items():
            write_columns(folder / f"{name}.csv", columns)
        for name, picture in self.pictures.items():
            write_picture(folder / f"{name}.png", Image.fromarray(picture))
        for name, plots in self.figures.items():
            save_plots(plots, [folder / (name + suffix) for suffix in _FIGURE_SUFFIXES])
        for name, plate in self.plates.items():
            save_plate(plate, [folder / (name + suffix) for suffix in _FIGURE_SUFFIXES])
        return [folder / name for name in self.file_names()]


def write_columns(path: Path, columns: Columns) -> None:
    rows = zip(*columns.values(), strict=True)
    write_csv(path, [dict(zip(columns, row, strict=True)) for row in rows])


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: [row[name] for row in rows] for name in rows[0]}
