import itertools

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from latent_common.itk_files import index_to_lps, read_image, to_image, voxels
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.scans.slicing import BrainSlice, SliceChoice, cut_slice

# Stored as superior, posterior, left.
VOLUME = np.random.default_rng(0).random((6, 7, 8)).astype(np.float32)
EXPECTED = {
    "axial": (VOLUME[3], (2, 1)),
    "coronal": (VOLUME[::-1, 3], (3, 1)),
    "sagittal": (VOLUME[::-1, :, 4], (3, 2)),
}


def storage_orders(volume):
    """The same anatomy in all 48 orders and directions of the axes."""
    image = to_image(volume, np.diag([1.0, 2, 3, 1]))
    for order in itertools.permutations(("LR", "PA", "SI")):
        for code in itertools.product(*order):
            stored = sitk.DICOMOrient(image, "".join(code))
            yield voxels(stored), index_to_lps(stored)


@pytest.mark.parametrize("plane", EXPECTED)
def test_the_slice_is_anatomical_in_every_storage_order(plane):
    pixels, spacing = EXPECTED[plane]
    for array, matrix in storage_orders(VOLUME):
        cut = cut_slice("", array, matrix, SliceChoice(plane))
        assert np.array_equal(cut.pixels, pixels)
        assert cut.spacing_mm == spacing


def test_a_volume_of_one_slice_is_used_upright_in_its_own_plane():
    for array, matrix in storage_orders(VOLUME[:, 3:4]):
        assert np.array_equal(
            cut_slice("", array, matrix, SliceChoice()).pixels, EXPECTED["coronal"][0]
        )


def test_position():
    for position, index in ((0, 0), (0.2, 1), (1, 5)):
        cut = cut_slice("", VOLUME, np.eye(4), SliceChoice("axial", position))
        assert np.array_equal(cut.pixels, VOLUME[index])


def test_slices_keep_their_true_size_on_the_canvas():
    fine, coarse = (
        BrainSlice("", np.ones((20, 20), "f"), (1, 1)),
        BrainSlice("", np.ones((10, 5), "f"), (2, 4)),
    )
    first, second = Canvas(32, 32, 1.0).place([fine, coarse])
    assert first.sum() == 400
    assert np.allclose(first, second)


def test_brightness_is_removed_and_other_images_are_refused(tmp_path, brains, exam):
    brain = voxels(read_image(brains / "generated-01.nrrd")).astype(np.float32)
    with_gap = brain * 37 - 500
    with_gap[0, 0, 0] = np.nan
    for name, array in {
        "a": brain,
        "b": with_gap,
        "mask": np.float32(brain > 50),
        "z": brain * 0,
    }.items():
        sitk.WriteImage(to_image(array, np.eye(4)), tmp_path / f"{name}.nrrd")
    Image.open(exam["LMLO"]).save(tmp_path / "not-a-brain.png")
    (tmp_path / "README.md").write_text("notes")
    cohort = read_cohort([tmp_path], SliceChoice())
    first, second = cohort.slices
    assert np.allclose(first.pixels, second.pixels, atol=0.02)
    for reason, cause in zip(
        cohort.refused, ("a mask", "not look like a head", "blank"), strict=True
    ):
        assert cause in reason
