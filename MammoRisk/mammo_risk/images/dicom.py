"""Mammograms in DICOM.

Windows and VOI LUTs are ignored: they are display choices, and the models set their own contrast.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.errors import InvalidDicomError

from latent_common.errors import InputError
from latent_common.pictures import as_grey
from latent_common.statistics import spearman
from mammo_risk.images.mammogram import Mammogram

# Digitised film and older systems label their mammograms with the general X-ray or capture codes.
_MODALITIES = {"MG", "CR", "DX", "RG", "OT", "SC", ""}
_NOT_VALIDATED = "Raw (FOR PROCESSING) image: the result is not validated on such images."


def read_dicom(path: Path, loaded: Mammogram | None = None) -> Mammogram:
    """Read a file. `loaded`, the same image as Slicer holds it, spares decoding where it can."""
    try:
        tags = pydicom.dcmread(path, defer_size="1 MB")
        _refuse_other_kinds(tags)
        if loaded is not None and loaded.pixels.shape != (tags.Rows, tags.Columns):
            return loaded
        # Slicer's readers disagree on whether to invert MONOCHROME1, so only the file can tell.
        is_plain = not _is_raw(tags) and tags.PhotometricInterpretation != "MONOCHROME1"
        pixels = loaded.pixels if loaded is not None and is_plain else _brightness(path, tags)
    except InputError:
        raise
    except (
        InvalidDicomError,
        OSError,
        EOFError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise InputError("The DICOM file holds no readable image: it may be damaged.") from error
    if loaded is not None and not is_plain and not _same_picture(pixels, loaded.pixels):
        pixels = loaded.pixels  # Flipped or redrawn in Slicer, so the file no longer shows it.
    mammogram = Mammogram(pixels, flags=(_NOT_VALIDATED,) if _is_raw(tags) else ())
    return _with_spacing(mammogram, tags)


def placement(path: Path) -> np.ndarray:
    """The index-to-LPS matrix at which Slicer's reader puts the image."""
    from latent_common.itk_files import read_geometry

    tags = pydicom.dcmread(path, stop_before_pixels=True)
    with tempfile.TemporaryDirectory() as folder:
        # ITK decodes compressed pixels even to read a header, so it gets the tags without them.
        if tags.file_meta.TransferSyntaxUID.is_compressed:
            tags.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
            tags.set_pixel_data(np.zeros((2, 2), np.uint16), "MONOCHROME2", 16)
            tags.save_as(path := Path(folder, "header.dcm"))
        geometry = read_geometry(path)
    return geometry[0] if geometry else np.eye(4)


def _same_picture(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the two differ only in their tone curve or polarity."""
    step = max(first.shape) // 100
    with np.errstate(invalid="ignore"):
        return abs(spearman(first[::step, ::step].ravel(), second[::step, ::step].ravel())) > 0.9


def _refuse_other_kinds(tags: pydicom.Dataset) -> None:
    modality = tags.get("Modality") or ""
    if modality not in _MODALITIES:
        raise InputError(f"The DICOM modality is {modality}, not mammography.")
    body_part = (tags.get("BodyPartExamined") or "BREAST").upper()
    if modality != "MG" and not any(word in body_part for word in ("BREAST", "MAMM")):
        raise InputError(f"The DICOM body part is {body_part}, not the breast.")
    if int(tags.get("NumberOfFrames") or 1) > 1:
        raise InputError("The file has several frames, as tomosynthesis does. Use a 2-D view.")


def _is_raw(tags: pydicom.Dataset) -> bool:
    return tags.get("PresentationIntentType") == "FOR PROCESSING"


def _brightness(path: Path, tags: pydicom.Dataset) -> np.ndarray:
    values = _rescaled_values(path, tags)
    if _is_raw(tags) and tags.get("PixelIntensityRelationship") != "LOG":
        dose = values.astype(np.float32)
        if tags.get("PixelIntensityRelationshipSign") == -1:
            dose = 2**tags.BitsStored - 1 - dose
        # Air takes the full dose, and what is darker than any breast is a collimator or a marker.
        air = max(float(np.percentile(dose[::8, ::8], 99)), 1.0)
        return np.log(air / dose.clip(air / 1000, air))
    if tags.PhotometricInterpretation == "MONOCHROME1":
        return -values if values.dtype.kind == "f" else ~values
    return values


def _rescaled_values(path: Path, tags: pydicom.Dataset) -> np.ndarray:
    slope, intercept = (
        float(tags.get("RescaleSlope") or 1),
        float(tags.get("RescaleIntercept") or 0),
    )
    syntax = tags.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax != uid.RLELossless:
        # SimpleITK has every JPEG codec. It rescales, and it inverts MONOCHROME1, undone here.
        from latent_common.itk_files import read_image, voxels

        try:
            values = voxels(read_image(path))[0]
        except InputError as error:
            raise InputError(f"The pixels, in {syntax.name}, cannot be decoded.") from error
        if tags.PhotometricInterpretation == "MONOCHROME1":
            values = slope * (2**tags.BitsStored - 1) + 2 * intercept - values.astype(np.float32)
    else:
        values = tags.pixel_array
        if (slope, intercept) != (1, 0):
            values = values.astype(np.float32) * slope + intercept
    return as_grey(values) if values.ndim == 3 else values


def _with_spacing(mammogram: Mammogram, tags: pydicom.Dataset) -> Mammogram:
    """The pixel size in the breast: the calibrated one, else the detector's, demagnified."""
    at_detector, calibrated = (_pair(tags, name) for name in ("ImagerPixelSpacing", "PixelSpacing"))
    if calibrated and calibrated != at_detector:
        return mammogram.with_spacing_if_plausible(calibrated, "PixelSpacing")
    if not at_detector:
        return mammogram
    magnification = float(tags.get("EstimatedRadiographicMagnificationFactor") or 1)
    spaced = mammogram.with_spacing_if_plausible(
        [spacing / magnification for spacing in at_detector], "ImagerPixelSpacing"
    )
    if spaced.spacing_mm and magnification != 1:
        return replace(spaced, spacing_source=f"ImagerPixelSpacing / {magnification:g}")
    return spaced


def _pair(tags: pydicom.Dataset, name: str) -> list[float] | None:
    return [float(v) for v in tags[name].value] if name in tags and tags[name].VM == 2 else None
