"""Scoring many files into one folder."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from latent_common.errors import InputError
from latent_common.files import find_files
from latent_common.pictures import write_picture
from latent_common.progress import SILENT, Monitor
from latent_common.tables import write_csv
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.density.model import load_density_model
from mammo_risk.images.labels import write_labels
from mammo_risk.images.overlay import overlay_picture
from mammo_risk.images.reading import SUFFIXES, read_mammogram
from mammo_risk.scores import SCORE_COLUMNS
from mammo_risk.texture.model import load_texture_model

_COLUMNS = ["file", "status", "message", *SCORE_COLUMNS, "labels", "overlay"]


def score_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    density_model: str | Path | None = None,
    texture_model: str | Path | None = None,
    spacing_mm: float | None = None,
    overlays: bool = False,
    monitor: Monitor = SILENT,
) -> list[dict[str, object]]:
    """Write `scores.csv` and a segmentation for each image, and return the table's rows."""
    out = Path(out)
    # A bad model is the run's fault, not each image's.
    load_density_model(density_model or DENSITY_MODEL)
    load_texture_model(texture_model or TEXTURE_MODEL)
    ours = (out / "overlays").resolve()
    files = [path for path in find_files(inputs, SUFFIXES) if path.resolve().parent != ours]
    if not files:
        raise InputError("No image files were found.")
    rows = []
    for path in monitor.each("Scoring", files):
        row: dict[str, object] = {**dict.fromkeys(_COLUMNS), "file": str(path)}
        rows.append(row)
        try:
            mammogram = read_mammogram(path, spacing_mm)
            analysis = analyze(mammogram, density_model, texture_model)
        except InputError as error:
            row.update(status="refused", message=str(error))
            continue
        scores = analysis.scores.as_row()
        name = _output_name(path)
        row.update(status="ok", message=scores.pop("flags"), labels=f"labels/{name}.seg.nrrd")
        row.update(scores)
        write_labels(out / str(row["labels"]), analysis.labels, path)
        if overlays:
            row["overlay"] = f"overlays/{name}.png"
            write_picture(
                out / str(row["overlay"]), overlay_picture(mammogram.pixels, analysis.labels)
            )
    write_csv(out / "scores.csv", rows)
    return rows


def _output_name(path: Path) -> str:
    """Equal file names in different folders must not collide."""
    return f"{path.stem[:100]}-{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:8]}"
