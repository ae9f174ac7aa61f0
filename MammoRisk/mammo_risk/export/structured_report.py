"""An exam's scores as a measurement report, TID 1500."""

from collections.abc import Sequence
from dataclasses import dataclass

import highdicom as hd
from highdicom import sr
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from latent_common import VERSION
from latent_common.model_card import RESEARCH_NOTICE
from mammo_risk.exam import Average, Exam, View
from mammo_risk.export.finding import SOFTWARE, Finding, new_series
from mammo_risk.images.origin import LEFT, RIGHT
from mammo_risk.scores import Scores
from mammo_risk.tissue import DENSE

_SERIES_NUMBER = 9002
_OURS = "99LATENTIMAGING"
_AUTOMATIC_PMD = Code("AUTO_PMD", _OURS, "Percent density before the reader's correction")
_DENSE_AREA = Code("DENSE_AREA", _OURS, "Dense area")
_BREAST_AREA = Code("BREAST_AREA", _OURS, "Breast area")
_TEXTURE = Code("TEXTURE", _OURS, "Texture score")
_ASYMMETRY = Code("ASYMMETRY", _OURS, "Percent density, left less right")
_PERCENT, _CM2 = Code("%", "UCUM", "percent"), Code("cm2", "UCUM", "square centimeter")
_NO_UNITS = Code("1", "UCUM", "no units")
_SIDES = {LEFT: codes.SCT.Left, RIGHT: codes.SCT.Right}
_Group = (
    sr.VolumetricROIMeasurementsAndQualitativeEvaluations | sr.MeasurementsAndQualitativeEvaluations
)


@dataclass(frozen=True)
class Segmented:
    """The key of each of the exam's views."""

    source: Dataset
    segmentation: Dataset
    finding: Finding


def structured_report(exam: Exam) -> sr.ComprehensiveSR:
    """A measurement group for each image, for each breast, and for the woman."""
    groups = [_image_group(view, exam.left_out_because(view)) for view in exam.views]
    for side in sorted(_SIDES.keys() & exam.breasts.keys()):
        views = [view for view in exam.counted.values() if view.origin.side == side]
        name = f"{_SIDES[side].meaning} breast"
        groups.append(_average_group(name, side, views, _measurements(exam.breasts[side])))
    if exam.woman:
        numbers = _measurements(exam.woman, (_ASYMMETRY, exam.asymmetry_points, _PERCENT))
        group = _average_group("Woman", "", list(exam.counted.values()), numbers)
        estimate = (
            exam.dense_estimate and f"Estimate from the denser breast: {exam.dense_estimate}."
        )
        groups.append(_with_comments(group, [estimate]))
    sources = [view.key.source for view in exam.views]
    device = sr.DeviceObserverIdentifyingAttributes(
        uid.generate_uid(entropy_srcs=[SOFTWARE]), name=SOFTWARE
    )
    report = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        procedure_reported=codes.SCT.Mammography,
        imaging_measurements=groups,
        title=codes.DCM.ImagingMeasurementReport,
    )
    return sr.ComprehensiveSR(
        evidence=sources + [view.key.segmentation for view in exam.views],
        content=report[0],
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(_OURS, name=SOFTWARE)],
        **new_series(_SERIES_NUMBER, "Breast density"),
    )


def _image_group(view: View, left_out_because: str) -> _Group:
    segmentation, finding = view.key.segmentation, view.key.finding
    dense = segmentation.get_segment_description(DENSE)
    before = finding.automatic and finding.automatic.pmd_percent
    # TID 1411, since dciodvfy rejects the reference to a frame that the planar TID 1410 makes.
    group = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(dense.tracking_uid, dense.tracking_id),
        referenced_segment=sr.ReferencedSegment(
            segmentation.SOPClassUID,
            segmentation.SOPInstanceUID,
            segment_number=DENSE,
            source_images=[sr.SourceImageForSegmentation.from_source_image(view.key.source)],
        ),
        algorithm_id=sr.AlgorithmIdentification(
            SOFTWARE, VERSION, [f"Model: {finding.model!a}"] if finding.model else None
        ),
        finding_sites=[sr.FindingSite(codes.SCT.Breast, _SIDES.get(view.origin.side))],
        measurements=_measurements(view.scores, (_AUTOMATIC_PMD, before, _PERCENT)),
    )
    left_out = left_out_because and f"Not in the averages. {left_out_because}"
    return _with_comments(group, [RESEARCH_NOTICE, *view.scores.flags, left_out])


def _average_group(
    name: str, side: str, views: Sequence[View], measurements: Sequence[sr.Measurement]
) -> _Group:
    return sr.MeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(hd.UID(), name),
        finding_sites=[sr.FindingSite(codes.SCT.Breast, _SIDES.get(side))],
        measurements=measurements,
        source_images=[
            sr.SourceImageForMeasurementGroup.from_source_image(view.key.source) for view in views
        ],
    )


def _measurements(
    scores: Scores | Average, *more: tuple[Code, float | None, Code]
) -> list[sr.Measurement]:
    numbers = [
        (codes.DCM.PercentFibroglandularTissue, scores.pmd_percent, _PERCENT),
        (_DENSE_AREA, scores.dense_cm2, _CM2),
        (_BREAST_AREA, scores.breast_cm2, _CM2),
        (_TEXTURE, scores.texture_score, _NO_UNITS),
        *more,
    ]
    return [
        sr.Measurement(name, round(value, 4), unit)
        for name, value, unit in numbers
        if value is not None
    ]


def _with_comments(group: _Group, comments: Sequence[str | None]) -> _Group:
    for comment in filter(None, comments):
        item = sr.TextContentItem(codes.DCM.Comment, comment, sr.RelationshipTypeValues.CONTAINS)
        group[0].ContentSequence.append(item)
    return group
