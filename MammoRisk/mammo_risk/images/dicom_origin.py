"""What a DICOM file's tags say that it shows, and whose it is."""

import re

from pydicom import Dataset, uid

from latent_common.errors import InputError
from mammo_risk.images.dicom_tags import date, frame_tags, magnification, numbers, text, values
from mammo_risk.images.origin import (
    LEFT,
    PROCESSED,
    RAW,
    RIGHT,
    SYNTHETIC,
    Origin,
    patient_key,
    position_in,
    shown_id,
)

# Digitised film and older systems label their mammograms with the general X-ray or capture codes.
_MODALITIES = {"MG", "CR", "DX", "RG", "OT", "SC", ""}
_TOMOSYNTHESIS_CLASSES = {
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
}
_RAW_CLASSES = {
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalXRayImageStorageForProcessing,
}
# Contact views are magnified by up to 1.1, and magnification stands by 1.5 or more.
_LEAST_MAGNIFIED = 1.3

# Context groups 4014 and 4015: each concept's SNOMED CT code, then its older SRT code.
_VIEW_CODES = {
    "CC": {"399162004", "R-10242"},
    "MLO": {"399368009", "R-10226"},
    "ML": {"399260004", "R-10224"},
    "LM": {"399352003", "R-10228"},
    "LMO": {"399099002", "R-10230"},
    "FB": {"399196006", "R-10244"},
    "SIO": {"399188001", "R-102D0"},
    "ISO": {"441555000", "R-40AAA"},
    "XCCL": {"399192008", "R-1024A"},
    "XCCM": {"399101009", "R-1024B"},
}
_SPECIMEN = {"127457009", "G-8310"}
_IMPLANT_DISPLACED = {"399209000", "R-102D5"}
_SPOT = {"399055006", "R-102D7"}
_MAGNIFIED = {"399163009", "R-102D6"}
_CLEAVAGE, _TANGENTIAL = {"399161006", "R-102D2"}, {"399110001", "R-102C2"}
_AXILLA = {"399011000", "R-102D1", "442580003", "R-40AB2"}

_SYNTHETIC_WORDS = r"GENERATED 2D|[CS] VIEW|V PREVIEW|(INSIGHT|INTELLIGENT) 2D|SYNTH\w*"
_BIOPSY_TYPES = r"STEREO\w*|TOMO SCOUT|PREFIRE|POSTFIRE|POSTBIOPSY|POSTMARKER"


def read_origin(tags: Dataset) -> Origin:
    study, patient_id = text(tags, "StudyInstanceUID"), text(tags, "PatientID")
    details = (
        text(tags, name) for name in ("PatientName", "PatientBirthDate", "IssuerOfPatientID")
    )
    origin = Origin(
        patient=patient_key(patient_id, study, *details),
        patient_id=shown_id(patient_id, text(tags, "PatientName")),
        study=study,
        date=date(tags, "StudyDate", "SeriesDate", "AcquisitionDate", "ContentDate"),
        acquired=text(tags, "AcquisitionTime", "ContentTime", "SeriesTime"),
        instance=text(tags, "SOPInstanceUID"),
        kind=_kind(tags),
        exclusions=_exclusions(tags),
    )
    side, codes = _laterality(tags), _view_codes(tags)
    view = next((view for view, known in _VIEW_CODES.items() if codes & known), "")
    origin = origin.completed(side if side in (LEFT, RIGHT) else "", view, "tags")
    for name in ("ViewPosition", "SeriesDescription", "ProtocolName"):
        origin = origin.completed(*position_in(text(tags, name)), "tags")
    position = text(tags, "ViewPosition").upper()
    return origin.completed("", position if position in _VIEW_CODES else "", "tags")


def refuse_other_kinds(tags: Dataset) -> None:
    modality = text(tags, "Modality").upper()
    if modality not in _MODALITIES:
        raise InputError(f"The DICOM modality is {modality}, not mammography.")
    body_part = text(tags, "BodyPartExamined").upper() or "BREAST"
    if modality != "MG" and not any(word in body_part for word in ("BREAST", "MAMM")):
        raise InputError(f"The DICOM body part is {body_part}, not the breast.")
    if max(numbers(tags, "NumberOfFrames"), default=1) > 1:
        raise InputError("The file has several frames, as tomosynthesis does. Use a 2-D view.")
    # A description may name the whole procedure, so it decides only where the image type is mute.
    if _says(tags, "SUBTRACTION|ADDITION|RECOMBINED|HIGH ENERGY", "ImageType") or (
        _says(tags, r"RECOMBINED|SUBTRACT\w*|^DES", "SeriesDescription")
        and not _says(tags, "LOW ENERGY", "ImageType")
    ):
        raise InputError(
            "This is a recombined or high-energy contrast image, which shows iodine and not "
            "dense tissue. Use the low-energy image."
        )
    if _kind(tags) != SYNTHETIC and (
        text(tags, "SOPClassUID") in _TOMOSYNTHESIS_CLASSES
        or _says(tags, "TOMO(?! 2D| SCOUT)|TOMOSYNTHESIS|VOLUME", "ImageType")
        or _says(tags, "TOMOSYNTHESIS (PROJECTION|RECONSTRUCTION)", "SeriesDescription")
    ):
        raise InputError("This is a tomosynthesis slice or projection. Use a 2-D view.")
    if _view_codes(tags) & _SPECIMEN or _says(tags, "SPECIMEN", "ViewPosition"):
        raise InputError("This is an image of a specimen, not of a breast.")


def _kind(tags: Dataset) -> str:
    intent = text(tags, "PresentationIntentType").upper()
    if intent == "FOR PROCESSING" or (not intent and text(tags, "SOPClassUID") in _RAW_CLASSES):
        return RAW
    is_synthetic = _says(tags, _SYNTHETIC_WORDS, "ImageType", "SeriesDescription")
    return SYNTHETIC if is_synthetic else PROCESSED


def _exclusions(tags: Dataset) -> tuple[str, ...]:
    codes = _view_codes(tags)
    described = ("ViewPosition", "SeriesDescription", "PaddleDescription")
    reasons = {
        "The breast has an implant, which the model does not know from tissue.": (
            _says(tags, "YES", "BreastImplantPresent")
            or codes & _IMPLANT_DISPLACED
            or _says(tags, "IMPLANT|[LR]?(CC|MLO|ML) ?ID", *described)
        ),
        "A spot view shows only part of the breast.": (
            codes & _SPOT or _says(tags, "SPOT|[LR]?SM?(CC|MLO|ML)", *described)
        ),
        "A magnified view shows only part of the breast.": (
            codes & _MAGNIFIED
            or magnification(tags) >= _LEAST_MAGNIFIED
            or _says(tags, r"MAG|MAGNIF\w*|[LR]?S?M(CC|MLO|ML)", *described)
        ),
        "A biopsy view shows only part of the breast.": _says(tags, _BIOPSY_TYPES, "ImageType"),
        "This is a partial or special view, not one of a whole breast.": (
            _says(tags, "YES", "PartialView")
            or codes & (_CLEAVAGE | _TANGENTIAL | _AXILLA)
            or _laterality(tags) == "B"
        ),
    }
    return tuple(reason for reason, applies in reasons.items() if applies)


def _laterality(tags: Dataset) -> str:
    of_frame = text(frame_tags(tags, "FrameAnatomySequence"), "FrameLaterality")
    return (text(tags, "ImageLaterality") or of_frame or text(tags, "Laterality"))[:1].upper()


def _view_codes(tags: Dataset) -> set[str]:
    """Of the view and of its modifiers."""
    views = values(tags, "ViewCodeSequence")
    modifiers = [item for view in views for item in values(view, "ViewModifierCodeSequence")]
    return {text(item, "CodeValue") for item in views + modifiers}


def _says(tags: Dataset, words: str, *names: str) -> bool:
    """Whether one of these tags holds the words, whatever their case and separators."""
    return any(
        re.search(rf"\b({words})\b", re.sub(r"[\W_]+", " ", str(value).upper()))
        for name in names
        for value in values(tags, name)
    )
