"""Mammograms in DICOM."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid

from latent_common.errors import InputError
from latent_common.limits import MOST_PIXELS, refuse_above
from mammo_risk.images.dicom_codecs import as_file, stored_values
from mammo_risk.images.dicom_origin import read_origin, refuse_other_kinds
from mammo_risk.images.dicom_tags import frame_tags, magnification, numbers, opening_dicom, values
from mammo_risk.images.dicom_tone import brightness, is_plain, tone_rule
from mammo_risk.images.mammogram import FLIPS, SAME_PICTURE, Mammogram, likeness
from mammo_risk.images.origin import RAW, SYNTHETIC

_NOT_VALIDATED = {
    RAW: ("Raw (FOR PROCESSING) image: the result is not validated on such images.",),
    SYNTHETIC: ("Synthetic 2-D view: the result is not validated on such images.",),
}
_GEOMETRY_TAGS = (
    "SOPClassUID",
    "Modality",
    "PixelSpacing",
    "ImagerPixelSpacing",
    "NominalScannedPixelSpacing",
    "SpacingBetweenSlices",
    "ImagePositionPatient",
    "ImageOrientationPatient",
    "SharedFunctionalGroupsSequence",
    "PerFrameFunctionalGroupsSequence",
)


def read_dicom(path: Path, loaded: Mammogram | None = None) -> Mammogram:
    """Read a file. `loaded`, the same image as Slicer holds it, spares decoding where it can."""
    with opening_dicom(path) as tags:
        refuse_other_kinds(tags)
        refuse_above(MOST_PIXELS, tags.Rows * tags.Columns, "The image", "pixels")
        origin = read_origin(tags)
        is_raw = origin.kind == RAW
        is_resized = loaded is not None and loaded.pixels.shape != (tags.Rows, tags.Columns)
        if loaded is None:
            pixels = brightness(stored_values(tags), tags, is_raw)
        elif is_plain(tags, is_raw):
            pixels = loaded.pixels
        else:
            pixels = _as_shown(loaded.pixels, tags, is_raw)
        return replace(
            loaded if loaded and is_resized else _with_spacing(Mammogram(pixels), tags),
            pixels=pixels,
            flags=_NOT_VALIDATED.get(origin.kind, ()) + origin.exclusions,
            origin=origin,
            tone=tone_rule(tags, is_raw),
        )


def placement(path: Path) -> np.ndarray:
    """The index-to-LPS matrix at which Slicer's reader puts the image."""
    from latent_common.itk_files import read_geometry

    # ITK decodes the pixels even to read a header, so it gets the geometry without them.
    header = Dataset()
    header.SOPClassUID = uid.SecondaryCaptureImageStorage
    header.set_pixel_data(np.zeros((2, 2), np.uint16), "MONOCHROME2", 16)
    with opening_dicom(path) as tags:
        for name in _GEOMETRY_TAGS:
            if values(tags, name):
                header[name] = tags[name]
        with as_file(header) as file:
            geometry = read_geometry(file)
    return geometry[0] if geometry else np.eye(4)


def _as_shown(shown: np.ndarray, tags: Dataset, is_raw: bool) -> np.ndarray:
    """The file's pixels, laid as the volume's: Slicer's readers disagree on polarity."""
    stored = stored_values(tags)
    best, axes = max((abs(likeness(np.flip(stored, axes), shown)), axes) for axes in FLIPS)
    if best > SAME_PICTURE:
        return np.flip(brightness(stored, tags, is_raw), axes)
    if is_raw:
        raise InputError("This raw image was changed in Slicer. Load it again, or open its file.")
    return shown


def _with_spacing(mammogram: Mammogram, tags: Dataset) -> Mammogram:
    """The pixel size in the breast: the calibrated one, else the detector's, demagnified."""
    at_detector, factor = numbers(tags, "ImagerPixelSpacing"), magnification(tags)
    calibrated = numbers(tags, "PixelSpacing") or numbers(
        frame_tags(tags, "PixelMeasuresSequence"), "PixelSpacing"
    )
    divided = f" / {factor:.4g}" if factor != 1 else ""
    sources = {
        "PixelSpacing": [] if calibrated == at_detector else calibrated,
        f"ImagerPixelSpacing{divided}": [spacing / factor for spacing in at_detector],
        "NominalScannedPixelSpacing": numbers(tags, "NominalScannedPixelSpacing"),
    }
    for source, spacing in sources.items():
        if len(spacing) == 2 and mammogram.spacing_mm is None:
            mammogram = mammogram.with_spacing_if_plausible(spacing, source)
    return mammogram
