"""A label map as a DICOM Segmentation."""

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from latent_common import VERSION
from latent_common.model_card import RESEARCH_NOTICE
from mammo_risk.export.finding import SOFTWARE, Finding, new_series
from mammo_risk.images.dicom_tags import values
from mammo_risk.tissue import SEGMENTS, Segment

_SERIES_NUMBER = 9001


def segmentation(source: Dataset, finding: Finding) -> hd.seg.Segmentation:
    """A segment's number is its label. Each has a frame, even if it is empty."""
    author = "automatic" if finding.automatic is None else "corrected"
    document = hd.seg.Segmentation(
        source_images=[source],
        pixel_array=finding.labels.astype("uint8", copy=False),
        segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
        segment_descriptions=[_description(segment, finding) for segment in SEGMENTS],
        omit_empty_frames=False,
        content_label="BREAST_TISSUE",
        content_description=RESEARCH_NOTICE,
        **new_series(_SERIES_NUMBER, f"Breast tissue {finding.scores.origin.position}, {author}"),
    )
    if "PlaneOrientationSequence" not in document.SharedFunctionalGroupsSequence[0]:
        directions = values(source, "PatientOrientation")
        document.PatientOrientation = directions if len(directions) == 2 else None
    return document


def _description(segment: Segment, finding: Finding) -> hd.seg.SegmentDescription:
    kinds = hd.seg.SegmentAlgorithmTypeValues
    return hd.seg.SegmentDescription(
        segment_number=segment.label,
        segment_label=segment.name,
        segmented_property_category=_code(segment.category_code),
        segmented_property_type=_code(segment.type_code),
        algorithm_type=kinds.AUTOMATIC if finding.automatic is None else kinds.SEMIAUTOMATIC,
        algorithm_identification=hd.AlgorithmIdentificationSequence(
            SOFTWARE, codes.DCM.ArtificialIntelligence, VERSION
        ),
        tracking_id=f"{finding.scores.origin.position} {segment.id}".strip(),
        tracking_uid=hd.UID(),
        anatomic_regions=[codes.SCT.Breast],
        display_color=hd.color.CIELabColor.from_rgb(*(round(255 * c) for c in segment.color)),
    )


def _code(as_in_slicer: str) -> Code:
    scheme, value, meaning = as_in_slicer.split("^")
    return Code(value, scheme, meaning)
