from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from latent_common.errors import InputError
from latent_common.itk_files import read_image, voxels
from mammo_risk.analysis import analyze
from mammo_risk.density.segmentation import segment
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.view import texture_view
from mammo_risk.tissue import DENSE, FATTY, PECTORAL
from validation.changes import CHANGES


@pytest.fixture(scope="module")
def pixels(exam):
    return read_mammogram(exam["LMLO"]).pixels


@pytest.fixture(scope="module")
def original(pixels):
    return analyze(Mammogram(pixels))


def test_tissue_lies_where_it_should(pixels, original):
    labels = original.labels
    assert labels.shape == pixels.shape
    assert labels[40, 20] == PECTORAL
    assert not labels[:, 400:].any(), "the film's label is not breast"
    assert pixels[labels == DENSE].mean() > 1.4 * pixels[labels == FATTY].mean()


@pytest.mark.parametrize("view", ["LCC", "RCC"])
def test_a_cc_view_has_no_muscle(exam, view):
    labels = analyze(read_mammogram(exam[view])).labels
    assert (labels == PECTORAL).sum() < 0.01 * (labels > 0).sum()


@pytest.mark.parametrize("change", CHANGES)
def test_pmd_survives(pixels, original, change):
    altered = analyze(Mammogram(CHANGES[change](pixels))).scores
    points = 4 if change == "gamma 1.4" else 1.5  # This dark film loses some of its faint rim.
    assert altered.pmd_percent == pytest.approx(original.scores.pmd_percent, abs=points)


def test_letters_that_touch_the_breast_do_not_join_it(exam):
    pixels = read_mammogram(exam["LCC"]).pixels
    plain, lettered = (analyze(Mammogram(p)) for p in (pixels, CHANGES["labelled"](pixels)))
    assert lettered.scores.pmd_percent == pytest.approx(plain.scores.pmd_percent, abs=0.5)
    assert (lettered.labels == plain.labels).mean() > 0.995


def test_a_speck_in_black_air_does_not_change_the_frame(pixels, original):
    cut_out = pixels * (original.labels > 0)
    specked = cut_out.copy()
    specked[300, -5] = 40
    plain, other = (analyze(Mammogram(p)).labels for p in (cut_out, specked))
    assert (plain == other)[plain > 0].mean() > 0.995


@pytest.mark.parametrize("turn", [np.fliplr, np.transpose, np.rot90])
def test_labels_turn_with_the_image(pixels, original, turn):
    assert (analyze(Mammogram(turn(pixels))).labels == turn(original.labels)).mean() > 0.995


def test_a_large_image_is_counted_on_its_own_grid(pixels, original):
    large = np.pad(pixels.repeat(3, axis=0).repeat(3, axis=1)[:-1, :-2], ((7, 0), (20, 3)))
    analysis = analyze(Mammogram(large, (0.1, 0.08)))
    dense, fatty = ((analysis.labels == label).sum() for label in (DENSE, FATTY))
    assert analysis.scores.pmd_percent == pytest.approx(100 * dense / (dense + fatty))
    assert analysis.scores.dense_cm2 == pytest.approx(dense * 0.1 * 0.08 / 100)
    assert (analysis.labels[8::3, 21:-3:3] == original.labels[:, :-1]).mean() > 0.99


def test_without_a_pixel_size_there_are_no_areas_and_a_flag(pixels, original):
    assert original.scores.dense_cm2 is None
    assert any("pixel size is unknown" in flag for flag in original.scores.flags)
    assert not any(
        "pixel size" in flag for flag in analyze(Mammogram(pixels, (0.25, 0.25))).scores.flags
    )


def test_the_texture_score_ignores_the_film_beside_the_breast(pixels, original):
    density = original.density
    before = texture_view(density, (0.25, 0.25)).image
    beside = ~ndimage.binary_dilation(density.tissue.breast.numpy(), iterations=3)
    scribbled = density.upright.pixels.clone()
    scribbled[beside] = 255
    altered = replace(density, upright=replace(density.upright, pixels=scribbled))
    assert texture_view(altered, (0.25, 0.25)).image.equal(before)


def test_the_texture_heat_map_leaves_out_the_unscored_rim(original):
    breast = original.dense_heat_map().values >= 0
    shown = original.texture_heat_map().values >= 0
    assert shown.sum() > 0.6 * breast.sum()
    assert ndimage.distance_transform_edt(breast)[shown].min() > 8


def test_other_images_are_refused_with_the_cause(pixels, original, brains):
    brain = Image.fromarray(voxels(read_image(brains / "generated-01.nrrd"))[0]).resize((320, 384))
    images = {
        "blank": np.zeros_like(pixels),
        "no breast outline": np.random.default_rng(0).integers(255, size=pixels.shape),
        "negative": 255 - pixels,
        "as in a mask": 60 * original.labels,
        "no straight chest wall": np.asarray(brain),
        "too small": pixels[::10, ::10],
        "volume": np.stack([pixels] * 3),
    }
    for cause, image in images.items():
        with pytest.raises(InputError, match=cause):
            analyze(Mammogram(image))


def test_a_black_margin_behind_the_chest_wall_is_not_body(pixels, monkeypatch):
    def overreaching(*arguments):
        tissue = segment(*arguments)
        tissue.body[:200, 45:65] = 5
        return tissue

    monkeypatch.setattr("mammo_risk.density.measurement.segment", overreaching)
    padded = np.pad(pixels, ((0, 0), (60, 0)))
    padded[-3] = 30  # A scanner's stray line keeps the margin from being trimmed.
    assert not analyze(Mammogram(padded)).labels[:, :59].any()
