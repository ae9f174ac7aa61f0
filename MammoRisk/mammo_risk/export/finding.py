"""What is exported of one image, and the file that it refers to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DA, TM

from latent_common import VERSION
from latent_common.errors import InputError
from latent_common.files import is_dicom
from mammo_risk.images.dicom import read_dicom
from mammo_risk.images.dicom_origin import read_origin
from mammo_risk.images.dicom_tags import opening_dicom, text
from mammo_risk.images.mammogram import FLIPS
from mammo_risk.images.origin import Origin
from mammo_risk.scores import Scores
from mammo_risk.tissue import PECTORAL

SOFTWARE = "LatentImaging MammoRisk"
_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")
# The standard wants these even when empty. Anonymisers drop them, or write what highdicom refuses.
_MAY_BE_EMPTY = ("PatientID", "PatientName", "AccessionNumber", "StudyID")
_EMPTY_UNLESS_VALID: dict[str, Callable[[str], object]] = {
    "PatientBirthDate": DA,
    "PatientSex": hd.PatientSexValues,
    "StudyDate": DA,
    "StudyTime": TM,
}


@dataclass(frozen=True)
class Finding:
    source: Path
    """The DICOM file that was scored."""
    labels: np.ndarray
    """On its rows and columns: 0 background, 1 fatty, 2 dense, 3 pectoral."""
    scores: Scores
    automatic: Scores | None = None
    """Given when `labels` and `scores` are a reader's correction of these."""
    model: str = ""
    """The density model's title."""
    include: bool | None = None
    """As for `exam.View`."""


def read_source(finding: Finding) -> tuple[Dataset, Origin]:
    """The source's tags, and the finding's origin with the patient and study that they name."""
    path = Path(finding.source)
    if not path.is_file():
        raise InputError("There is no such file, and a DICOM export must refer to it.")
    if not is_dicom(path):
        raise InputError("Only the results of DICOM images can be exported as DICOM.")
    _refuse_misplaced(finding.labels, read_dicom(path).pixels)
    with opening_dicom(path) as tags:
        own = read_origin(tags)
        if missing := [name for name in _IDENTIFIERS if not text(tags, name)]:
            raise InputError(f"The file has no {missing[0]}, so no export can refer to it.")
        _mend_copied_tags(tags)
        del tags.PixelData
        # A projection has no place in space: its segmentation lies on it pixel for pixel.
        if "SharedFunctionalGroupsSequence" not in tags:
            tags.pop("FrameOfReferenceUID", None)
            tags.pop("PixelSpacing", None)
    return tags, replace(finding.scores.origin, patient=own.patient, study=own.study, date=own.date)


def new_series(number: int, description: str) -> dict[str, Any]:
    """The arguments that both kinds of document give to highdicom."""
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "series_description": description,
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": "LatentImaging",
        "manufacturer_model_name": SOFTWARE,
        "software_versions": VERSION,
        "device_serial_number": "0",
    }


def _mend_copied_tags(tags: Dataset) -> None:
    for name in _MAY_BE_EMPTY:
        tags.setdefault(name, "")
    for name, parse in _EMPTY_UNLESS_VALID.items():
        try:
            parse(value := text(tags, name))
        except ValueError:
            value = ""
        setattr(tags, name, value)
    if not text(tags, "LossyImageCompression"):
        tags.pop("LossyImageCompression", None)


def _refuse_misplaced(labels: np.ndarray, pixels: np.ndarray) -> None:
    """The labels of a volume that was cropped or flipped in Slicer do not fit its file."""
    if labels.shape != pixels.shape:
        raise InputError("The labels are not of the file's size. Analyze the unchanged image.")
    if not 0 < labels.max() <= PECTORAL or labels.min() < 0:
        raise InputError("The labels must outline a breast, with the values 0, 1, 2 and 3.")
    step = max(pixels.shape) // 200
    sample = pixels[::step, ::step].astype(np.float32)
    sample -= sample.min()
    fits = [np.mean(sample * (np.flip(labels, axes)[::step, ::step] > 0)) for axes in FLIPS]
    if max(fits) > 1.05 * fits[0]:
        raise InputError("The labels do not lie on the file's breast. Analyze the unchanged image.")
