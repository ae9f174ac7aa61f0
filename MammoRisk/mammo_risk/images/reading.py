"""Reading a mammogram from a file, or from a volume loaded in Slicer."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from latent_common.errors import InputError
from latent_common.files import is_dicom
from latent_common.limits import MOST_PIXELS, refuse_above
from latent_common.pictures import PICTURE_SUFFIXES, is_picture, read_picture
from mammo_risk.images.mammogram import Mammogram

SUFFIXES = (*PICTURE_SUFFIXES, ".dcm", ".nrrd", ".nhdr", ".nii", ".nii.gz", ".mha", ".mhd")

# SimpleITK and pydicom are imported only for files that need them: each takes a moment to load.


def read_mammogram(path: str | Path, spacing_mm: float | None = None) -> Mammogram:
    """Read DICOM, PNG, TIFF, JPEG, PGM, NRRD or NIfTI. `spacing_mm` overrides the pixel size."""
    path = Path(path)
    if not path.is_file():
        raise InputError("There is no such file.")
    if is_picture(path):
        mammogram = Mammogram(read_picture(path))
    elif is_dicom(path):
        from mammo_risk.images.dicom import read_dicom

        mammogram = read_dicom(path)
    else:
        from latent_common.itk_files import voxels

        image = read_itk_image(path)
        mammogram = Mammogram.from_voxels(voxels(image), (*image.GetSpacing(), 1))
    return mammogram.named(path.name).with_given_spacing(spacing_mm)


def read_itk_image(path: Path) -> Any:
    from latent_common.itk_files import read_geometry, read_image

    if geometry := read_geometry(path):
        refuse_above(MOST_PIXELS, math.prod(geometry[1]), "The image", "pixels")
    return read_image(path)


def from_loaded_volume(
    voxels: np.ndarray, spacing_mm: Sequence[float], source: Path | None
) -> Mammogram:
    """A volume's pixels, with what only its source file knows: modality, polarity, pixel size."""
    mammogram = Mammogram.from_voxels(voxels, spacing_mm)
    if source is None or not source.is_file():
        return mammogram
    return _with_source(mammogram, spacing_mm, source).named(source.name)


def _with_source(mammogram: Mammogram, spacing_mm: Sequence[float], source: Path) -> Mammogram:
    if is_picture(source):
        from latent_common.itk_files import read_geometry

        # A spacing still as the reader left it came from a dpi tag; a changed one is the user's.
        geometry = read_geometry(source)
        if geometry and np.allclose(np.diag(geometry[0])[:2], spacing_mm[:2]):
            return Mammogram(mammogram.pixels)
    elif is_dicom(source):
        from mammo_risk.images.dicom import read_dicom

        return read_dicom(source, mammogram)
    return mammogram
