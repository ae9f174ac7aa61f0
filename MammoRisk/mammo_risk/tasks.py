"""What the MammoRisk module asks of its worker."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError
from latent_common.files import is_dicom
from latent_common.itk_files import read_geometry
from latent_common.pictures import is_picture
from latent_common.progress import Monitor
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.density.model import load_density_model
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import from_loaded_volume, read_mammogram
from mammo_risk.texture.model import load_texture_model

# The worker starts while the user picks an image. A fault here is reported by the first job.
with contextlib.suppress(InputError):
    load_density_model(DENSITY_MODEL)
    load_texture_model(TEXTURE_MODEL)


def analyze_volume(
    monitor: Monitor,
    voxels: np.ndarray,
    voxel_spacing_mm: list[float],
    source: str | None,
    spacing_mm: float | None,
    **models: str | None,
) -> dict[str, Any]:
    mammogram = from_loaded_volume(voxels, voxel_spacing_mm, Path(source) if source else None)
    return _result(monitor, mammogram.with_given_spacing(spacing_mm), models)


def analyze_file(
    monitor: Monitor, path: str, spacing_mm: float | None, **models: str | None
) -> dict[str, Any]:
    """The result, and the image itself, so that Slicer can show formats that it cannot read."""
    monitor.report("Reading", 0)
    mammogram = read_mammogram(path)
    rows, columns = mammogram.spacing_mm or (1, 1)
    has_geometry = not (is_picture(Path(path)) or is_dicom(Path(path)))
    matrix, size = (has_geometry and read_geometry(Path(path))) or (
        np.diag([columns, rows, 1.0, 1.0]),
        (*mammogram.pixels.shape[::-1], 1),
    )
    result = _result(monitor, mammogram.with_given_spacing(spacing_mm), models)
    native = mammogram.pixels.astype(mammogram.pixels.dtype.newbyteorder("="), copy=False)
    return {**result, "voxels": native.reshape(size[::-1]), "index_to_lps": matrix}


def _result(
    monitor: Monitor, mammogram: Mammogram, models: dict[str, str | None]
) -> dict[str, Any]:
    monitor.report("Analyzing", 0.5)
    analysis = analyze(mammogram, **models)
    return {
        "scores": analysis.scores,
        "labels": analysis.labels,
        "heat_maps": {"dense": analysis.dense_heat_map(), "texture": analysis.texture_heat_map()},
    }
