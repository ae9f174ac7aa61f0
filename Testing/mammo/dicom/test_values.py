"""From stored values to brightness: inversion, lookup tables, padding, raw and GE images."""

import numpy as np
import pydicom
import pytest
from pydicom import uid
from scipy import ndimage

from dicom_files import item
from latent_common.errors import InputError
from mammo_risk.analysis import analyze
from mammo_risk.density.agreement import dice
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import from_loaded_volume, read_mammogram
from mammo_risk.tissue import PECTORAL
from validation.clinic import as_dose, as_ge_processed

RAW = {"PresentationIntentType": "FOR PROCESSING"}


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_monochrome1_is_inverted_exactly_once(write, check, pixels, bits):
    stored = pixels * (2**bits - 1) // 255
    assert check(write(stored, bits)).tone == "as stored"
    negative = write(2**bits - 1 - stored, bits, "MONOCHROME1", PresentationLUTShape="INVERSE")
    assert check(negative).tone == "inverted"
    as_dcmtk_loads_it = (2**bits - 1 - stored)[None]
    assert np.array_equal(from_loaded_volume(as_dcmtk_loads_it, (1, 1, 1), negative).pixels, stored)


def test_a_palette_of_greys_is_applied(write, check, pixels):
    dataset = pydicom.dcmread(path := write(255 - pixels, 8, "PALETTE COLOR"))
    greys = (np.arange(256)[::-1] * 257).astype("<u2").tobytes()
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", greys)
    dataset.save_as(path)
    check(path, points=0.05)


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
