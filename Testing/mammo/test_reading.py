import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image

from dicom_files import write_dicom
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.images.labels import write_labels
from mammo_risk.images.reading import from_loaded_volume, read_mammogram


@pytest.fixture(scope="module")
def pixels(exam):
    return read_mammogram(exam["RMLO"]).pixels


@pytest.fixture(scope="module")
def pmd(exam):
    return analyze(read_mammogram(exam["RMLO"])).scores.pmd_percent


def pmd_of(path):
    return analyze(read_mammogram(path)).scores.pmd_percent


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("é.png", "RGB"),
        ("a.png", "I;16"),
        ("a.png", "P"),
        ("a.tif", "F"),
        ("a.pgm", "L"),
        ("a.jpg", "L"),
    ],
)
def test_pictures(tmp_path, pixels, pmd, name, mode):
    Image.fromarray(pixels).convert(mode).save(tmp_path / name, quality=95, dpi=(300, 300))
    assert pmd_of(tmp_path / name) == pytest.approx(pmd, abs=1)
    assert read_mammogram(tmp_path / name).spacing_mm is None


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii.gz"])
@pytest.mark.parametrize(("spacing", "known"), [((0.2, 0.25), (0.25, 0.2)), ((1, 1), None)])
def test_volumes_of_one_slice(tmp_path, pixels, name, spacing, known):
    image = sitk.GetImageFromArray(pixels)
    image.SetSpacing(spacing)
    sitk.WriteImage(image, tmp_path / name)
    mammogram = read_mammogram(tmp_path / name)
    assert np.array_equal(mammogram.pixels, pixels)
    assert mammogram.spacing_mm == (known and pytest.approx(known))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("syntax", [None, pydicom.uid.RLELossless, "JPEG", "JPEG2000"])
def test_dicom_is_inverted_exactly_once(tmp_path, pixels, pmd, photometric, syntax):
    stored = pixels.astype(int) * 16
    path = write_dicom(
        tmp_path / "a.dcm",
        4095 - stored if photometric == "MONOCHROME1" else stored,
        12,
        photometric,
    )
    if syntax == pydicom.uid.RLELossless:
        dataset = pydicom.dcmread(path)
        dataset.compress(syntax)
        dataset.save_as(path)
    elif syntax:
        compress_with_itk(path, syntax)
    assert pmd_of(path) == pytest.approx(pmd, abs=0.1)


def compress_with_itk(path, compressor):
    """ITK writes only MONOCHROME2, so its compressed pixels go back into the original file."""
    dataset = pydicom.dcmread(path)
    sitk.WriteImage(sitk.GetImageFromArray(dataset.pixel_array), path, True, compressor=compressor)
    compressed = pydicom.dcmread(path)
    dataset["PixelData"] = compressed["PixelData"]
    dataset.file_meta.TransferSyntaxUID = compressed.file_meta.TransferSyntaxUID
    dataset.BitsStored, dataset.HighBit = 16, 15
    assert dataset.file_meta.TransferSyntaxUID.is_compressed
    dataset.save_as(path)


def test_a_volume_flipped_in_slicer_is_not_replaced_by_its_file(tmp_path, pixels):
    path = write_dicom(tmp_path / "a.dcm", 4095 - pixels.astype(int), 12, "MONOCHROME1")
    flipped = pixels[None, :, ::-1]
    assert np.array_equal(from_loaded_volume(flipped, (1, 1, 1), path).pixels, flipped[0])


def test_raw_dicom_is_log_transformed_and_flagged(tmp_path, pixels, pmd):
    dose = 16000 * np.exp(-pixels.astype(float) / 70)
    path = write_dicom(
        tmp_path / "a", dose, 14, "MONOCHROME1", PresentationIntentType="FOR PROCESSING"
    )
    scores = analyze(read_mammogram(path)).scores
    assert scores.pmd_percent == pytest.approx(pmd, abs=1)
    assert "not validated" in scores.flags[0]


@pytest.mark.parametrize(
    ("tags", "spacing"),
    [
        ({}, None),
        ({"PixelSpacing": [0.2, 0.3]}, (0.2, 0.3)),
        (
            {"ImagerPixelSpacing": [0.2, 0.3], "EstimatedRadiographicMagnificationFactor": 2},
            (0.1, 0.15),
        ),
        ({"ImagerPixelSpacing": [0.3, 0.3], "PixelSpacing": [0.25, 0.25]}, (0.25, 0.25)),
    ],
)
def test_dicom_spacing(tmp_path, pixels, tags, spacing):
    assert read_mammogram(write_dicom(tmp_path / "a.dcm", pixels, **tags)).spacing_mm == spacing


@pytest.mark.parametrize("compressed", [False, True])
def test_labels_are_placed_where_itk_puts_the_dicom(tmp_path, pixels, compressed):
    tags = {"ImagerPixelSpacing": [0.2, 0.3], "PixelSpacing": [0.25, 0.25]}
    path = write_dicom(tmp_path / "a.dcm", pixels, **tags)
    if compressed:
        dataset = pydicom.dcmread(path)
        dataset.compress(pydicom.uid.RLELossless)
        dataset.save_as(path)
    write_labels(tmp_path / "a.seg.nrrd", pixels // 64, path)
    image, labels = sitk.ReadImage(path), sitk.ReadImage(tmp_path / "a.seg.nrrd")
    assert labels.GetSpacing() == pytest.approx((0.3, 0.2, 1))
    assert labels.IsSameImageGeometryAs(image)


def test_wrong_files_name_the_cause(tmp_path, pixels):
    whole = write_dicom(tmp_path / "cut.dcm", pixels).read_bytes()
    (tmp_path / "cut.dcm").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.png").write_text("no image")
    Image.fromarray(np.dstack([pixels, pixels // 3, pixels * 0])).save(tmp_path / "colour.png")
    write_dicom(tmp_path / "ct.dcm", pixels, Modality="CT")
    write_dicom(tmp_path / "tomo.dcm", np.stack([pixels] * 2))
    causes = {
        "cut.dcm": "damaged",
        "text.png": "damaged",
        "colour.png": "colour",
        "ct.dcm": "is CT",
    }
    for name, cause in (causes | {"tomo.dcm": "tomosynthesis", "none.png": "no such file"}).items():
        with pytest.raises(InputError, match=cause):
            read_mammogram(tmp_path / name)
