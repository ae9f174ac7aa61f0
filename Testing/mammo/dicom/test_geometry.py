"""The pixel size, and where the breast and its labels lie."""

import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid

from mammo_risk.analysis import analyze
from mammo_risk.images.labels import write_labels
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram

DETECTOR = {"ImagerPixelSpacing": [0.22, 0.33]}
DISTANCES = {"DistanceSourceToDetector": 660, "DistanceSourceToPatient": 600}


@pytest.mark.parametrize(
    ("tags", "spacing", "source"),
    [
        ({}, None, "unknown"),
        ({"PixelSpacing": [1, 1]}, None, "unknown"),
        ({"PixelSpacing": [0.2, 0.3]}, (0.2, 0.3), "PixelSpacing"),
        ({**DETECTOR, "PixelSpacing": [0.25, 0.25]}, (0.25, 0.25), "PixelSpacing"),
        ({**DETECTOR, "PixelSpacing": [1, 1]}, (0.22, 0.33), "ImagerPixelSpacing"),
        ({**DETECTOR, **DISTANCES}, (0.2, 0.3), "ImagerPixelSpacing / 1.1"),
        (
            {
                **DETECTOR,
                "PixelSpacing": [0.22, 0.33],
                "EstimatedRadiographicMagnificationFactor": 2,
            },
            (0.11, 0.165),
            "ImagerPixelSpacing / 2",
        ),
        ({"NominalScannedPixelSpacing": [0.2, 0.2]}, (0.2, 0.2), "NominalScannedPixelSpacing"),
    ],
)
def test_the_pixel_size_and_its_source(write, tags, spacing, source):
    mammogram = read_mammogram(write(**tags))
    assert mammogram.spacing_mm == (spacing and pytest.approx(spacing))
    assert mammogram.spacing_source == source


def test_pixels_that_are_not_square_give_the_same_area(write, pixels):
    square = analyze(read_mammogram(write(ImagerPixelSpacing=[0.25, 0.25]))).scores
    tall = analyze(read_mammogram(write(pixels[::2], ImagerPixelSpacing=[0.5, 0.25]))).scores
    assert tall.breast_cm2 == pytest.approx(square.breast_cm2, rel=0.02)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_malformed_tag_counts_as_missing(write):
    path = write(PixelSpacing=[0.25, 0.25], StudyDate="20240301")
    path.write_bytes(path.read_bytes().replace(b"0.25\\", b"0,25\\").replace(b"0301", b"1301"))
    mammogram = read_mammogram(path)
    assert (mammogram.spacing_mm, mammogram.origin.date) == (None, "")


@pytest.mark.parametrize("syntax", [None, uid.ExplicitVRBigEndian, uid.RLELossless])
@pytest.mark.parametrize(
    "tags",
    [
        {**DETECTOR, "PixelSpacing": [0.25, 0.25]},
        {"SOPClassUID": uid.SecondaryCaptureImageStorage, "PixelSpacing": [0.2, 0.3]},
        {
            **DETECTOR,
            "ImagePositionPatient": [5, 6, 7],
            "ImageOrientationPatient": [0, 1, 0, 0, 0, -1],
        },
    ],
)
def test_labels_are_placed_where_itk_puts_the_image(tmp_path, write, pixels, syntax, tags):
    path = write(syntax=syntax, **tags)
    write_labels(tmp_path / "a.seg.nrrd", (pixels // 64).astype(np.uint8), path)
    labels = sitk.ReadImage(tmp_path / "a.seg.nrrd")
    assert labels.GetSpacing() != (1, 1, 1)
    assert labels.IsSameImageGeometryAs(sitk.ReadImage(path))


def test_the_chest_wall_is_found_from_the_pixels_whatever_the_tags_say(write, original):
    analysis = analyze(read_mammogram(write(ImageLaterality="R")))
    assert (analysis.scores.origin.side, analysis.scores.origin.chest_wall) == ("R", "left")
    assert (analysis.labels == original.labels).mean() > 0.999


def test_tape_and_a_bright_border_are_no_tissue(write, check, pixels):
    spoilt = pixels.copy()
    spoilt[:12], spoilt[-12:], spoilt[:, -15:], spoilt[600:630, 420:540] = 255, 255, 255, 170
    check(write(spoilt), points=2.5)
    assert not analyze(Mammogram(spoilt)).labels[:, 420:].any()
