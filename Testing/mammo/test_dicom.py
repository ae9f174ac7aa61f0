"""One real breast, written in the ways that clinics send it."""

import io
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import encaps, uid
from scipy import ndimage

from dicom_files import coded_view, item, with_frame, write_dicom
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.density.agreement import dice
from mammo_risk.images.labels import write_labels
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import from_loaded_volume, read_mammogram
from mammo_risk.tissue import PECTORAL
from validation.clinic import as_dose, as_ge_processed

LOSSLESS = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]
RAW = {"PresentationIntentType": "FOR PROCESSING"}
CC, MLO = "399162004", "399368009"


@pytest.fixture(scope="module")
def pixels(exam):
    return read_mammogram(exam["LMLO"]).pixels.astype(int)


@pytest.fixture(scope="module")
def original(pixels):
    return analyze(Mammogram(pixels))


@pytest.fixture
def write(tmp_path, pixels):
    def write(stored=pixels * 16, *arguments, **tags):
        return write_dicom(tmp_path / "é 1", stored, *arguments, **tags)

    return write


@pytest.fixture
def check(original):
    def check(path, points=1):
        """The file, and the volume that ITK makes of it for Slicer, give the original's PMD."""
        image = sitk.ReadImage(path)
        loaded = from_loaded_volume(sitk.GetArrayFromImage(image), image.GetSpacing(), path)
        scores, of_volume = (analyze(each).scores for each in (read_mammogram(path), loaded))
        assert scores.pmd_percent == pytest.approx(original.scores.pmd_percent, abs=points)
        assert of_volume.pmd_percent == pytest.approx(scores.pmd_percent, abs=0.05)
        assert (of_volume.origin, of_volume.flags) == (scores.origin, scores.flags)
        return scores

    return check


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_monochrome1_is_inverted_exactly_once(write, check, pixels, bits):
    stored = pixels * (2**bits - 1) // 255
    assert check(write(stored, bits)).tone == "as stored"
    negative = write(2**bits - 1 - stored, bits, "MONOCHROME1", PresentationLUTShape="INVERSE")
    assert check(negative).tone == "inverted"
    as_dcmtk_loads_it = (2**bits - 1 - stored)[None]
    assert np.array_equal(from_loaded_volume(as_dcmtk_loads_it, (1, 1, 1), negative).pixels, stored)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda syntax: syntax.keyword)
def test_each_lossless_codec_gives_the_same_pixels(write, check, pixels, syntax):
    for bits, lowest in ((12, 0), (16, 0), (12, -2048), (16, -32768)):
        stored = pixels * (2**bits - 1) // 255 + lowest
        assert np.array_equal(read_mammogram(write(stored, bits, syntax=syntax)).pixels, stored)
    check(write(4095 - pixels * 16, 12, "MONOCHROME1", syntax, RescaleSlope=2, RescaleIntercept=-9))


def test_12_bit_jpeg(write, check):
    check(write(syntax=uid.JPEGExtended12Bit))


@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K])
@pytest.mark.parametrize("lowest", [0, -2048])
def test_high_throughput_jpeg_2000(write, syntax, lowest):
    """The file holds the unsigned ramp, compressed losslessly by OpenJPH's ojph_compress."""
    ramp = np.add.outer(np.arange(256) * 12, np.arange(64) * 16) + lowest
    frame = bytearray(Path(__file__).with_name("ramp.j2c").read_bytes())
    if lowest:
        frame[42] |= 0x80  # Signed, the same coefficients are not shifted up by half the range.
    assert np.array_equal(read_mammogram(with_frame(write(ramp), frame, syntax)).pixels, ramp)
    with pytest.raises(InputError, match=r"High-Throughput.*cannot be decoded"):
        read_mammogram(with_frame(write(ramp), frame[:400], syntax))


def test_8_bit_jpeg_of_grey_saved_as_colour(write, pixels):
    colour, frame = np.dstack([pixels] * 3).astype(np.uint8), io.BytesIO()
    Image.fromarray(colour).save(frame, "JPEG", quality=100, subsampling="4:2:2")
    path, tags = write(colour, 8, "RGB"), {"PhotometricInterpretation": "YBR_FULL_422"}
    with_frame(path, frame.getvalue(), uid.JPEGBaseline8Bit, **tags)
    assert np.abs(read_mammogram(path).pixels - pixels).max() <= 2


def test_a_palette_of_greys_is_applied(write, check, pixels):
    dataset = pydicom.dcmread(path := write(255 - pixels, 8, "PALETTE COLOR"))
    greys = (np.arange(256)[::-1] * 257).astype("<u2").tobytes()
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", greys)
    dataset.save_as(path)
    check(path, points=0.05)


@pytest.mark.filterwarnings("ignore:The pixel data is")
def test_bytes_after_the_image_are_no_second_frame(write, pixels):
    dataset = pydicom.dcmread(path := write(pixels))
    dataset.PixelData += bytes(len(dataset.PixelData))
    dataset.save_as(path)
    assert np.array_equal(read_mammogram(path).pixels, pixels)


def test_rle_of_8_bits_and_of_grey_saved_as_colour(write, pixels):
    for stored, photometric in ((pixels, "MONOCHROME2"), (np.dstack([pixels] * 3), "RGB")):
        path = write(stored, 8, photometric, uid.RLELossless)
        assert np.array_equal(read_mammogram(path).pixels, pixels)


def test_signed_and_rescaled_values(write, check, pixels):
    check(write(pixels * 16 - 2048))
    check(write(32767 - pixels * 257, 16, "MONOCHROME1"))
    check(write(pixels * 200 - 30000, 16, RescaleSlope=0.25, RescaleIntercept=1024))
    assert check(write(4095 - pixels * 16, RescaleSlope=-1, RescaleIntercept=0)).tone == "rescaled"


def lut(values, count=None):
    table = item(LUTDescriptor=[count or len(values), 0, 16])
    table.add_new("LUTData", "OW", np.asarray(values, "<u2").tobytes())
    return table


def test_a_modality_lut_is_applied(write, check, pixels):
    path = write(255 - pixels, ModalityLUTSequence=[lut(np.arange(256)[::-1] * 100)])
    assert check(path).tone == "modality LUT applied"


def test_windows_and_voi_luts_are_ignored_even_when_malformed(write, check):
    windows = {"WindowCenter": [900, 2000], "WindowWidth": [300, 0], "VOILUTFunction": "SIGMOID"}
    tables = [lut(np.arange(4096) ** 0.5), lut([1, 2, 3], count=4096)]
    scores = check(write(VOILUTSequence=tables, **windows), points=0.05)
    assert scores.tone == "window ignored, VOI LUT ignored"


def test_a_ge_image_gives_one_pmd_with_or_without_a_window(write, pixels, original):
    stored = as_ge_processed(pixels, original.labels)
    plain = analyze(read_mammogram(write(stored)))
    windowed = analyze(read_mammogram(write(stored, WindowCenter=2500, WindowWidth=900)))
    stretched = analyze(Mammogram((stored - 1700).clip(0) / 5))
    assert windowed.scores.pmd_percent == plain.scores.pmd_percent
    assert stretched.scores.pmd_percent == pytest.approx(plain.scores.pmd_percent, abs=1)
    assert dice(plain.labels > 0, stored > 0) > 0.95
    assert dice(plain.labels == PECTORAL, original.labels == PECTORAL) > 0.8
    assert not plain.scores.origin.exclusions


def test_only_a_breast_stored_high_above_its_background_is_lowered(pixels, original):
    body = original.labels > 0
    raised = analyze(Mammogram(np.where(body, 2200 + pixels * 600 / 255, 0)))
    seen = raised.density.upright.pixels.numpy()
    assert np.divide(*np.percentile(seen[seen > 0], [2, 95])) == pytest.approx(0.2, abs=0.02)
    assert not raised.labels[~ndimage.binary_dilation(body)].any()
    assert original.density.upright.air is None


def test_bright_padding_is_no_tissue(write, check, pixels, original):
    padded = np.where(original.labels.any(axis=1)[:, None] & (pixels < 3), 4095, pixels * 15)
    assert (padded == 4095).mean() > 0.1
    path = write(padded)
    dataset = pydicom.dcmread(path)
    dataset.add_new("PixelPaddingValue", "US", 4095)
    dataset.save_as(path)
    check(path, points=1.5)


def test_raw_images_are_log_transformed_and_flagged(write, check, pixels):
    dose = as_dose(pixels)
    linear, log = ({"PixelIntensityRelationship": name, **RAW} for name in ("LIN", "LOG"))
    ways = [
        (dose, "MONOCHROME1", {**linear, "PixelIntensityRelationshipSign": 1}),
        (dose, "MONOCHROME2", {"SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing}),
        (16383 - dose, "MONOCHROME2", {**linear, "PixelIntensityRelationshipSign": -1}),
        (1600 * np.log(dose), "MONOCHROME1", {**log, "PixelIntensityRelationshipSign": 1}),
    ]
    for stored, photometric, tags in ways:
        scores = check(write(stored, 14, photometric, **tags), points=5)
        assert "not validated" in scores.flags[0]
        assert (scores.origin.kind, scores.origin.exclusions) == ("raw", ())


def test_a_volume_changed_in_slicer_is_scored_as_it_is_shown(write, pixels):
    path = write(4095 - pixels, 12, "MONOCHROME1", BreastImplantPresent="YES", PatientID="7")
    for shown in (pixels[:, ::-1], pixels[50:]):
        mammogram = from_loaded_volume(shown[None], (1, 1, 1), path)
        assert np.array_equal(mammogram.pixels, shown)
        assert mammogram.origin == read_mammogram(path).origin
    with pytest.raises(InputError, match="raw image was changed"):
        from_loaded_volume(pixels[None, 50:], (1, 1, 1), write(as_dose(pixels), 14, **RAW))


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


def test_a_file_without_its_preamble(tmp_path, write, pixels):
    dataset = pydicom.dcmread(write())
    del dataset.file_meta
    dataset.preamble = None
    dataset.save_as(tmp_path / "old.dcm")
    assert np.array_equal(read_mammogram(tmp_path / "old.dcm").pixels, pixels * 16)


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


def test_without_tags_or_a_name_the_pixels_tell_the_position(exam):
    for position, path in exam.items():
        origin = analyze(Mammogram(read_mammogram(path).pixels)).scores.origin
        assert (origin.position, origin.side_source, origin.view_source) == (
            position,
            *["pixels"] * 2,
        )


def test_tape_and_a_bright_border_are_no_tissue(write, check, pixels):
    spoilt = pixels.copy()
    spoilt[:12], spoilt[-12:], spoilt[:, -15:], spoilt[600:630, 420:540] = 255, 255, 255, 170
    check(write(spoilt), points=2.5)
    assert not analyze(Mammogram(spoilt)).labels[:, 420:].any()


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


@pytest.mark.parametrize("syntax", LOSSLESS[3:], ids=lambda syntax: syntax.keyword)
def test_a_failed_decode_is_refused_and_names_the_codec(write, syntax):
    dataset = pydicom.dcmread(path := write(syntax=syntax))
    frame = encaps.get_frame(dataset.PixelData, 0, number_of_frames=1)
    dataset.PixelData = encaps.encapsulate([frame[: len(frame) // 4 * 2]])
    dataset.save_as(path)
    with pytest.raises(InputError, match="cannot be decoded") as refusal:
        read_mammogram(path)
    assert syntax.name in str(refusal.value)


def test_an_unknown_codec_is_named_and_zeros_are_never_scored(write, pixels):
    dataset = pydicom.dcmread(path := write(syntax=uid.RLELossless))
    dataset.file_meta.TransferSyntaxUID = uid.MPEG2MPML
    dataset.save_as(path)
    with pytest.raises(InputError, match="MPEG2"):
        read_mammogram(path)
    with pytest.raises(InputError, match="blank"):
        analyze(read_mammogram(write(pixels * 0)))
