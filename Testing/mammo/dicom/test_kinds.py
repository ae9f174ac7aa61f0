"""Which views are named, flagged, left out or refused."""

import numpy as np
import pytest
from pydicom import uid

from dicom_files import coded_view, item
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import from_loaded_volume, read_mammogram

CC, MLO = "399162004", "399368009"
DISTANCES = {"DistanceSourceToDetector": 660, "DistanceSourceToPatient": 600}


def test_without_tags_or_a_name_the_pixels_tell_the_position(exam):
    for position, path in exam.items():
        origin = analyze(Mammogram(read_mammogram(path).pixels)).scores.origin
        assert (origin.position, origin.side_source, origin.view_source) == (
            position,
            *["pixels"] * 2,
        )


@pytest.mark.parametrize(
    ("tags", "position"),
    [
        ({"ImageLaterality": "R", "Laterality": "L", "ViewCodeSequence": coded_view(CC)}, "RCC"),
        (
            {"Laterality": "L", "ViewCodeSequence": coded_view("R-10226"), "ViewPosition": "CC"},
            "LMLO",
        ),
        ({"ImageLaterality": "L", "ViewPosition": "XCCL"}, "LXCCL"),
        ({"SeriesDescription": "R MLO ComboHD", "PaddleDescription": "24x29 FAST"}, "RMLO"),
        ({"ImageType": ["DERIVED", "PRIMARY", "POST_CONTRAST", "", "LOW_ENERGY"]}, ""),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO_2D"], "BreastImplantPresent": "NO"}, ""),
        ({"SeriesDescription": "Mammography image", **DISTANCES}, ""),
    ],
)
def test_ordinary_views_are_named_and_not_flagged(write, tags, position):
    mammogram = read_mammogram(write(**tags))
    assert (mammogram.origin.position, mammogram.flags) == (position, ())


@pytest.mark.parametrize(
    ("tags", "flag"),
    [
        ({"BreastImplantPresent": "YES"}, "implant"),
        ({"ViewCodeSequence": coded_view(CC, "399209000")}, "implant"),
        ({"SeriesDescription": "L MLOID"}, "implant"),
        ({"ViewCodeSequence": coded_view(MLO, "R-102D7")}, "spot"),
        ({"PaddleDescription": "7.5cm Spot"}, "spot"),
        ({"ViewCodeSequence": coded_view(CC, "399163009")}, "magnified"),
        ({"EstimatedRadiographicMagnificationFactor": 1.8}, "magnified"),
        ({"ImageType": ["DERIVED", "PRIMARY", "STEREO_PLUS"]}, "biopsy"),
        ({"PartialView": "YES"}, "partial"),
        ({"ViewCodeSequence": coded_view(CC, "399161006")}, "partial"),
    ],
)
def test_views_that_are_flagged_and_left_out(write, tags, flag):
    mammogram = read_mammogram(write(**tags))
    assert mammogram.flags == mammogram.origin.exclusions
    assert [flag in each for each in mammogram.flags] == [True]


def test_a_doubtful_outline_is_flagged_and_left_out(pixels, original):
    assert not original.scores.origin.exclusions
    cut_off = analyze(Mammogram(np.pad(pixels[150:, :210], ((0, 0), (0, 100))))).scores
    assert ["doubtful" in flag for flag in cut_off.origin.exclusions] == [True]
    assert cut_off.origin.exclusions[0] in cut_off.flags


def test_synthetic_views_are_flagged(write):
    generated = {"ImageType": ["DERIVED", "PRIMARY", "TOMOSYNTHESIS", "GENERATED_2D"]}
    frame = item(
        PixelMeasuresSequence=[item(PixelSpacing=[0.2, 0.3])],
        FrameAnatomySequence=[item(FrameLaterality="R")],
    )
    enhanced = {
        "SOPClassUID": uid.BreastTomosynthesisImageStorage,
        "SharedFunctionalGroupsSequence": [frame],
    }
    for tags in (generated, {"SeriesDescription": "L MLO C-View"}, generated | enhanced):
        mammogram = read_mammogram(write(**tags))
        assert mammogram.flags[0].startswith("Synthetic")
        assert (mammogram.origin.kind, mammogram.origin.exclusions) == ("synthetic", ())
    assert (mammogram.spacing_mm, mammogram.origin.side) == ((0.2, 0.3), "R")


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"Modality": "MR"}, "is MR"),
        ({"Modality": "DX", "BodyPartExamined": "CHEST"}, "CHEST"),
        ({"NumberOfFrames": 60}, "tomosynthesis"),
        ({"SOPClassUID": uid.BreastTomosynthesisImageStorage}, "tomosynthesis"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "TOMO_PROJ"]}, "tomosynthesis"),
        ({"ImageType": ["DERIVED", "PRIMARY", "POST_CONTRAST", "SUBTRACTION"]}, "recombined"),
        ({"ImageType": ["DERIVED", "PRIMARY", "", "RECOMBINED"]}, "recombined"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "POST_CONTRAST", "", "HIGH_ENERGY"]}, "contrast"),
        ({"ViewCodeSequence": coded_view("G-8310")}, "specimen"),
        ({"Rows": 60000, "Columns": 60000}, "the limit is"),
    ],
)
def test_other_kinds_are_refused_with_the_reason(write, pixels, tags, cause):
    path = write(**tags)
    with pytest.raises(InputError, match=cause):
        read_mammogram(path)
    with pytest.raises(InputError, match=cause):
        from_loaded_volume(pixels[None], (1, 1, 1), path)
