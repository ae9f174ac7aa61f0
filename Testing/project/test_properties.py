"""What must hold for any input, tried on seeded random ones."""

import random
import unicodedata

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from latent_common.errors import InputError
from latent_common.itk_files import index_to_lps, read_image, to_image, voxels
from latent_common.tables import Table
from mammo_risk.images.labels import read_labels, write_labels
from mammo_risk.images.reading import read_mammogram
from mammo_risk.images.upright import make_upright
from manifold_vae.clinical.matching import match_subjects
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.scans.volume_files import read_volume

each_seed = pytest.mark.parametrize("seed", range(8))


def any_placement(rng):
    """Oblique, mirrored half of the time, with unequal spacings."""
    matrix = np.eye(4)
    steps = rng.uniform(0.1, 3, 3) * rng.choice([-1, 1], 3)
    matrix[:3, :3] = Rotation.from_rotvec(rng.normal(0, 2, 3)).as_matrix() * steps
    matrix[:3, 3] = rng.normal(0, 100, 3)
    return matrix


@each_seed
def test_a_volume_keeps_its_voxels_and_its_place_in_each_format(tmp_path, seed):
    rng = np.random.default_rng(seed)
    array, matrix = rng.integers(0, 999, rng.integers(2, 9, 3), np.int16), any_placement(rng)
    for name in ("é.nii.gz", "é.nrrd", "é.mha"):
        sitk.WriteImage(to_image(array, matrix), tmp_path / name)
        volume = read_volume(tmp_path / name)
        assert np.array_equal(volume.voxels, array)
        assert volume.index_to_lps == pytest.approx(matrix, abs=1e-3)


@each_seed
def test_labels_lie_on_their_image_and_read_back_however_they_are_cropped(tmp_path, seed):
    rng = np.random.default_rng(seed)
    labels = np.pad(rng.integers(1, 4, rng.integers(5, 30, 2), np.uint8), 4)
    matrix, source, path = any_placement(rng), tmp_path / "a.nrrd", tmp_path / "a.seg.nrrd"
    sitk.WriteImage(to_image(np.expand_dims(labels, seed % 3), matrix), source)
    write_labels(path, labels, source)
    whole = read_image(path)
    assert index_to_lps(whole) == pytest.approx(matrix)
    assert np.array_equal(voxels(whole), voxels(read_image(source)))
    margins = [[int(rng.integers(5)) * (side > 1) for side in whole.GetSize()] for _ in range(2)]
    cropped = sitk.Crop(whole, *margins)
    for key in whole.GetMetaDataKeys():
        cropped.SetMetaData(key, whole.GetMetaData(key))
    sitk.WriteImage(cropped, path)
    assert np.array_equal(read_labels(path, labels.shape), labels)


@each_seed
def test_the_working_grid_of_a_mammogram_maps_back_however_it_was_stored(exam, seed):
    rng = np.random.default_rng(seed)
    pixels = read_mammogram(exam["LMLO"]).pixels.repeat(2, axis=0).repeat(2, axis=1)
    stored = np.pad(np.rot90(pixels, seed), rng.integers(0, 99, (2, 2)))
    upright = make_upright(stored).upside_down() if seed > 3 else make_upright(stored)
    working = rng.integers(0, 4, upright.pixels.shape, np.uint8)
    assert np.array_equal(upright.to_working(upright.to_source(working)), working)
    assert upright.source_pixel_count(working == 2) == (upright.to_source(working) == 2).sum()
    seen = upright.to_source(upright.pixels.numpy())
    assert np.corrcoef(seen[::9, ::9].ravel(), stored[::9, ::9].ravel())[0, 1] > 0.99


# How an id is spelled in the table, and in the path of a scan.
SPELLINGS = [
    ("{n}", "sub-{n:03}/anat/sub-{n:03}_ses-{visit}_T1w.nii.gz"),
    ("{n:04}", "scan_{n}_visit_{visit}.nii"),
    ("{n}.0", "{n:03}/T1.mgz"),
    ("P{n}", "p{n}_t1_{visit}.nrrd"),
    ("s-{n}", "S{n}_S{visit}.nii"),
    ("OAS1_{n:04}_MR1", "OAS1_{n:04}_MR1_mpr-{visit}.img"),
    ("Zoë {n}", unicodedata.normalize("NFD", "zoë_{n}.png")),
]


@pytest.mark.parametrize(("in_table", "in_path"), SPELLINGS)
def test_a_scan_gets_its_own_row_or_none(in_table, in_path):
    for dice in map(random.Random, range(30)):
        listed, scanned = (dice.sample(range(1, 40), 25) for _ in range(2))
        columns = [
            ("Subject", [in_table.format(n=n) for n in listed]),
            ("age", [str(dice.randrange(40)) for _ in listed]),
            ("visit", [str(dice.randrange(3)) for _ in listed]),
        ]
        table = Table("t", dict(dice.sample(columns, 3)))
        paths = [in_path.format(n=n, visit=dice.randint(1, 3)) for n in scanned]
        expected = [listed.index(n) if n in listed else None for n in scanned]
        assert match_subjects(subject_ids(paths), table).rows == expected

        repeated = in_table.format(n=next(n for n in scanned if n in listed))
        doubled = Table("t", {name: [*cells, repeated] for name, cells in columns[:1]})
        with pytest.raises(InputError, match=f"several rows for {repeated}"):
            match_subjects(subject_ids(paths), doubled)
