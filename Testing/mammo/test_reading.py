import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from dicom_files import write_dicom
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.images.labels import read_labels, write_labels
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram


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


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_12_bits_saved_as_16_bit_colour_keep_their_greys(tmp_path, pixels, name):
    deep = pixels.astype(np.uint16) * 16 + 1
    sitk.WriteImage(sitk.GetImageFromArray(np.dstack([deep] * 3), isVector=True), tmp_path / name)
    assert np.array_equal(read_mammogram(tmp_path / name).pixels, deep)


@pytest.mark.parametrize("name", ["é.nii", "é.nrrd", "é.hdr"])
def test_gaps_and_trailing_axes(tmp_path, pixels, pmd, name):
    holed = np.where(pixels > 0, pixels, np.nan).astype(np.float32)
    sitk.WriteImage(sitk.GetImageFromArray(holed[None, None], isVector=False), tmp_path / name)
    assert pmd_of(tmp_path / name) == pytest.approx(pmd, abs=1)


def test_an_mlo_view_stored_upside_down_gets_the_same_labels(pixels):
    upright, turned = (analyze(Mammogram(each)) for each in (pixels, np.rot90(pixels, 2)))
    assert np.mean(np.rot90(turned.labels, 2) == upright.labels) > 0.999
    assert turned.scores.texture_score == pytest.approx(upright.scores.texture_score, abs=1e-3)
    heat = turned.dense_heat_map().values
    assert np.rot90(heat, 2) == pytest.approx(upright.dense_heat_map().values, abs=0.05)


def test_our_labels_may_be_all_fat_but_a_binary_mask_may_not(tmp_path, exam, pixels):
    fat = (pixels > 50).astype(np.uint8)
    write_labels(tmp_path / "a.seg.nrrd", fat, exam["RMLO"])
    assert np.array_equal(read_labels(tmp_path / "a.seg.nrrd", fat.shape), fat)
    Image.fromarray(fat).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="binary"):
        read_labels(tmp_path / "a.png", fat.shape)


def test_labels_that_slicer_saved_cropped_return_to_the_images_grid(tmp_path, pixels):
    source = write_dicom(tmp_path / "a.dcm", pixels, ImagerPixelSpacing=[0.2, 0.3])
    labels = np.zeros_like(pixels)
    labels[100:300, 50:200] = pixels[300:500, 400:550] // 64
    write_labels(path := tmp_path / "a.seg.nrrd", labels, source)
    whole = sitk.ReadImage(path)
    cropped = whole[50:200, 100:300]
    for key in whole.GetMetaDataKeys():
        cropped.SetMetaData(key, whole.GetMetaData(key))
    sitk.WriteImage(cropped, path)
    assert np.array_equal(read_labels(path, labels.shape), labels)
    with pytest.raises(InputError, match="is not the image's"):
        read_labels(path, (300, 300))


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
