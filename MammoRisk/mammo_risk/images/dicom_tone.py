"""From a DICOM file's stored values to pixels in which denser tissue is brighter.

Windows and VOI LUTs are ignored: they are display choices, and the models set their own contrast.
"""

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_modality_lut

from latent_common.pictures import as_grey
from mammo_risk.images.dicom_tags import numbers, text


def tone_rule(tags: Dataset, is_raw: bool) -> str:
    """What `brightness` does with this file, for the record."""
    steps = {
        "modality LUT applied": "ModalityLUTSequence" in tags,
        "rescaled": _rescale(tags) != (1, 0),
        "log of the dose": _is_dose(tags, is_raw),
        "inverted": _is_negative(tags, is_raw) and not _is_dose(tags, is_raw),
        "window ignored": "WindowCenter" in tags,
        "VOI LUT ignored": "VOILUTSequence" in tags,
    }
    return ", ".join(step for step, applies in steps.items() if applies) or "as stored"


def is_plain(tags: Dataset, is_raw: bool) -> bool:
    """Whether each of Slicer's readers gives what `brightness` does."""
    special = is_raw or _is_negative(tags, is_raw) or "ModalityLUTSequence" in tags
    return not special and _rescale(tags)[0] > 0 and not any(numbers(tags, "PixelPaddingValue"))


def brightness(stored: np.ndarray, tags: Dataset, is_raw: bool) -> np.ndarray:
    stored = as_grey(stored) if stored.ndim == 3 else stored
    values = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    if _is_dose(tags, is_raw) and _is_inverse_dose(tags):
        values = _inverted(values, tags)
    if "ModalityLUTSequence" in tags:
        values = apply_modality_lut(values, tags)
    elif (rescale := _rescale(tags)) != (1, 0):
        values = values.astype(np.float32) * rescale[0] + rescale[1]
    if _is_dose(tags, is_raw):
        values = _attenuation(values)
    elif _is_negative(tags, is_raw):
        values = _inverted(values, tags)
    return _with_dark_padding(values, stored, tags)


def _rescale(tags: Dataset) -> tuple[float, float]:
    slope, intercept = (
        sum(numbers(tags, name)[:1]) for name in ("RescaleSlope", "RescaleIntercept")
    )
    return slope or 1, intercept


def _is_dose(tags: Dataset, is_raw: bool) -> bool:
    return is_raw and text(tags, "PixelIntensityRelationship") != "LOG"


def _is_inverse_dose(tags: Dataset) -> bool:
    return numbers(tags, "PixelIntensityRelationshipSign") == [-1]


def _is_negative(tags: Dataset, is_raw: bool) -> bool:
    """MONOCHROME1 and INVERSE come together and say the same, so they invert once."""
    if is_raw and numbers(tags, "PixelIntensityRelationshipSign"):
        return not _is_inverse_dose(tags)
    return tags.PhotometricInterpretation == "MONOCHROME1" or (
        text(tags, "PresentationLUTShape") == "INVERSE"
    )


def _inverted(values: np.ndarray, tags: Dataset) -> np.ndarray:
    if values.dtype.kind != "u":
        return -1 - values
    return max(2**tags.BitsStored - 1, int(values.max())) - values


def _attenuation(dose: np.ndarray) -> np.ndarray:
    """Air takes the full dose. What is darker than any breast is a collimator or a marker."""
    air = np.float32(max(np.percentile(dose[::8, ::8], 99), 1))
    attenuation = np.log(air / dose.astype(np.float32).clip(air / 1000, air))
    attenuation[dose <= 0] = 0
    return attenuation


def _with_dark_padding(values: np.ndarray, stored: np.ndarray, tags: Dataset) -> np.ndarray:
    """Padding is no part of the image, and would pass for tissue wherever it comes out bright."""
    limits = numbers(tags, "PixelPaddingValue")
    if not limits:
        return values
    limits += numbers(tags, "PixelPaddingRangeLimit")
    padding = (stored >= int(min(limits))) & (stored <= int(max(limits)))
    return np.where(padding, values.min(), values)
