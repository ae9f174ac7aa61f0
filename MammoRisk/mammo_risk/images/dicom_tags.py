"""Reading tags as clinics write them: a malformed one counts as missing."""

import contextlib
import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pydicom
from pydicom import Dataset, uid
from pydicom.errors import BytesLengthException

from latent_common.deflated import refuse_huge_deflated
from latent_common.errors import InputError
from latent_common.limits import MOST_PIXELS

_SYNTAX_OF_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


@contextlib.contextmanager
def opening_dicom(path: Path) -> Iterator[Dataset]:
    """Yield the tags. pydicom parses each when first used, and fails in many ways if damaged."""
    try:
        refuse_huge_deflated(path, MOST_PIXELS)
        # Old archives send files without the preamble and the file meta information.
        tags = pydicom.dcmread(path, defer_size="100 KB", force=True)
        if not tags.file_meta.get("TransferSyntaxUID"):
            tags.file_meta.TransferSyntaxUID = _SYNTAX_OF_ENCODING[tags.original_encoding]  # type: ignore[index]
        yield tags
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from error
    except Exception as error:
        raise InputError("The DICOM file holds no readable image: it may be damaged.") from error


def values(tags: Dataset, name: str) -> list[Any]:
    """A tag's values or items; none if it is missing, empty or malformed."""
    with contextlib.suppress(KeyError, ValueError, BytesLengthException):
        element = tags[name]
        if not element.is_empty:
            return list(element.value) if element.VR == "SQ" or element.VM > 1 else [element.value]
    return []


def text(tags: Dataset, *names: str) -> str:
    """The first of these tags that has a value."""
    return next((str(value).strip() for name in names for value in values(tags, name)), "")


def numbers(tags: Dataset, name: str) -> list[float]:
    try:
        return [float(value) for value in values(tags, name)]
    except (TypeError, ValueError):
        return []


def date(tags: Dataset, *names: str) -> str:
    """As YYYY-MM-DD. Before 1993 the standard wrote dates with dots."""
    try:
        return datetime.date.fromisoformat(text(tags, *names).replace(".", "")).isoformat()
    except ValueError:
        return ""


def frame_tags(tags: Dataset, name: str) -> Dataset:
    """A functional group of the one frame: synthetic views come in the tomosynthesis class."""
    for sequence in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for groups in values(tags, sequence):
            if items := values(groups, name):
                return items[0]
    return Dataset()


def magnification(tags: Dataset) -> float:
    """How much larger the breast is on the detector."""
    factors = numbers(tags, "EstimatedRadiographicMagnificationFactor")
    to_detector, to_breast = (
        numbers(tags, name) for name in ("DistanceSourceToDetector", "DistanceSourceToPatient")
    )
    if to_detector and to_breast and to_breast[0] > 0:
        factors.append(to_detector[0] / to_breast[0])
    return next((factor for factor in factors if 1 <= factor <= 3), 1.0)
