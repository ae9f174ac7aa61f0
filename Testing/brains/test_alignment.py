"""Scans as they come. The head is the bundled template, with folds drawn on it for each person."""

import gzip
import json
import shutil
import struct
from dataclasses import asdict, replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from dicom_files import write_dicom
from latent_common.itk_files import to_image
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.clinical.subjects import people
from manifold_vae.model import load_model
from manifold_vae.scans.atlas import about_centre, grid_points, template
from manifold_vae.scans.canvas import Canvas
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.contact_sheet import ORANGE, contact_sheet
from manifold_vae.scans.loaded import pack_scan
from manifold_vae.scans.locating import located
from manifold_vae.scans.registration import register
from manifold_vae.scans.sharpness import sharpened
from manifold_vae.scans.slicing import PLANES, SliceChoice, cut_slice
from manifold_vae.scans.volume import Volume
from validation.alignment import (
    distance_mm,
    finds_itself,
    random_pose,
    reordered,
    resampled,
    rotated,
    shaded,
    stripped,
)

AXIAL = SliceChoice()
FORMAT_1 = SliceChoice.from_saved({"plane": "axial", "position": 0.5})
LEFT_SPOT = np.array([30.0, 18, 18])


def head(person=0):
    """In atlas space, with a dark spot in the left hemisphere."""
    atlas = template()
    folds = ndimage.gaussian_filter(random(person).normal(size=atlas.head.shape), 1.2)
    points = grid_points(atlas.head.shape, atlas.index_to_lps)
    spot = np.linalg.norm(points.T - LEFT_SPOT, axis=3).T < 7
    return atlas.as_volume(800 * atlas.head * (1 + folds * atlas.brain) * (1 - 0.8 * spot))


def random(seed=0):
    return np.random.default_rng(seed)


def cohort_of(volumes, choice=AXIAL, canvas=None, file=None):
    packed = [
        pack_scan(f"p{index}", volume.voxels, volume.index_to_lps, choice, file)
        for index, volume in enumerate(volumes)
    ]
    return read_cohort([], choice, loaded=packed, canvas=canvas)


def differences(cohort, reference):
    """Of each slice from the first of `reference`, on its canvas."""
    canvas = Canvas.fitting(reference.slices)
    changes = canvas.place(cohort.slices) - canvas.place(reference.slices[:1])
    assert len(changes) and not cohort.refused
    return np.abs(changes).reshape(len(changes), -1).mean(axis=1)


def assert_like_head(cohort):
    """With the spot on the right of the picture, which a mirrored head fails."""
    reference = cohort_of([head()])
    assert differences(cohort, reference).max() < 0.04
    for image in Canvas.fitting(reference.slices).place(cohort.slices):
        assert image[48, 55] < 0.5 * image[48, 25]


def saved(settings):
    return json.loads(json.dumps(asdict(settings)))


@pytest.mark.parametrize("change", [lambda volume, _: volume, stripped, shaded])
def test_a_moved_head_is_found_to_a_millimetre_and_always_alike(change):
    pose = random_pose(random(1), 25) @ about_centre(np.diag([0.85, 0.9, 0.8]))
    volume = reordered(resampled(change(head(), random()), pose, 20), random())
    found, fit = register(volume)
    assert distance_mm(found, pose) < 1
    assert fit > 0.7
    assert np.array_equal(register(volume)[0], found)


def test_rotated_scans_land_beside_their_originals():
    model, heads = load_model(DEMONSTRATION_MODELS[120]), [head(person) for person in range(6)]
    originals, moved = cohort_of(heads, model.choice), [rotated(h, random(1)) for h in heads]
    assert sum(finds_itself(model, originals, cohort_of(moved, model.choice)).values()) == 6
    unaligned = cohort_of(moved, replace(model.choice, alignment="off"))
    assert sum(finds_itself(model, originals, unaligned).values()) < 4


@pytest.mark.parametrize("plane", PLANES)
def test_a_position_is_the_same_anatomy_in_any_box(plane):
    choice, whole = SliceChoice(plane, 0.4), head()
    larger = Volume(np.pad(whole.voxels, [(11, 0), (9, 0), (7, 0)]), whole.index_to_lps.copy())
    larger.index_to_lps[:3, 3] -= 14, 18, 22
    smaller_atlas = resampled(whole, about_centre(np.eye(3) * 0.94, np.array([0, 5, -8])), 10)
    cohort = cohort_of([larger, smaller_atlas], choice)
    same, aligned = differences(cohort, cohort_of([whole], choice))
    assert same < 0.005
    as_stored = replace(choice, alignment="off")
    (unaligned,) = differences(cohort_of([smaller_atlas], as_stored), cohort_of([whole], as_stored))
    assert aligned < unaligned / 3
    assert not cohort.doubts


def test_only_a_scan_outside_atlas_space_travels_whole():
    def size(volume):
        packed = pack_scan("", volume.voxels, volume.index_to_lps, AXIAL)
        return packed["slice"]["pixels"].shape if "slice" in packed else "whole"

    assert size(reordered(head(), random())) == (95, 79)
    assert size(resampled(head(), np.eye(4), 5, spacing_mm=1)) == (190, 158)
    assert size(resampled(head(), random_pose(random(), 5), 0)) == "whole"


@pytest.mark.parametrize("plane", PLANES)
def test_a_generated_image_lies_where_the_scan_lay(plane):
    choice = SliceChoice(plane, 0.69 if plane == "sagittal" else 0.5)
    slices = cohort_of([head()], choice).slices
    canvas = Canvas.fitting(slices)
    to_lps = canvas.index_to_lps(choice)
    there = head().at(grid_points(canvas.shape, to_lps))
    assert np.corrcoef(there.ravel(), canvas.place(slices).ravel())[0, 1] > 0.995
    assert np.linalg.det(to_lps) > 0
    assert plane != "volume" or canvas.shape == (80, 96, 80)


def test_a_fine_scan_is_cut_as_coarsely_and_sharply_as_the_models_cohort():
    cohort = cohort_of([head()])
    choice = located(AXIAL, cohort.slices, Canvas.fitting(cohort.slices))
    fine = [resampled(head(), random_pose(random()), 10, spacing_mm=1.2)]
    assert cohort_of(fine).slices[0].spacing_mm == (1, 1)
    assert cohort_of(fine, choice).slices[0].spacing_mm == (2, 2)

    inside = template().brain[34]
    crisp = np.float32(10 + random().normal(size=inside.shape))
    soft = ndimage.gaussian_filter(crisp, 1)
    assert np.array_equal(sharpened(crisp, inside), crisp)
    assert np.std(sharpened(soft, inside) - crisp) < np.std(soft - crisp)


def test_shading_is_removed():
    dark = [shaded(head(), random(2))]
    as_stored = SliceChoice(alignment="off")
    before = differences(cohort_of(dark, as_stored), cohort_of([head()], as_stored))
    assert differences(cohort_of(dark), cohort_of([head()])) < before / 3


def test_a_model_of_format_1_still_cuts_upright_scans_in_their_own_box():
    in_atlas, smaller = resampled(head(), np.eye(4), 9), about_centre(np.eye(3) * 0.92, 6)
    for volume in (in_atlas, resampled(head(), smaller, 9)):
        as_before = cut_slice("", volume.voxels, volume.index_to_lps, FORMAT_1).pixels
        (brain,) = cohort_of([volume], FORMAT_1).slices
        assert np.allclose(brain.pixels, as_before.clip(0, white(as_before)) / white(as_before))
    assert_like_head(cohort_of([rotated(head(), random())], FORMAT_1))
    assert SliceChoice.from_saved(saved(AXIAL)) == AXIAL != FORMAT_1


def white(pixels):
    return np.percentile(pixels[pixels > 0.05 * np.percentile(pixels[pixels > 0], 99)], 99)


@pytest.mark.parametrize("plane", ["axial", "volume"])
def test_a_stripped_cohort_strips_new_scans(plane):
    choice = SliceChoice(plane)
    brains = cohort_of([stripped(head(person)) for person in range(3)], choice)
    canvas = Canvas(**saved(Canvas.fitting(brains.slices)))
    (image,) = canvas.place(cohort_of([rotated(head(1), random())], choice, canvas).slices)
    known = canvas.place(brains.slices)
    assert np.mean(image[known.max(axis=0) == 0] > 0) == 0
    assert cdist(image.reshape(1, -1), known.reshape(3, -1)).argmin() == 1


def pictures(folder, images):
    folder.mkdir()
    for index, image in enumerate(images):
        picture = Image.fromarray(np.uint8(255 * image / image.max()))
        picture.resize((2 * picture.width, 2 * picture.height), 2).save(folder / f"p{index}.png")
    return [folder]


def coronal(volume):
    return np.pad(volume.voxels[::-1, 52], [(2, 10), (5, 4)])


def test_a_head_is_cut_to_match_a_cohort_of_stripped_pictures(tmp_path):
    images = [coronal(stripped(head(person))) for person in range(5)]
    cohort = read_cohort(pictures(tmp_path / "brains", images), AXIAL)
    canvas = Canvas.fitting(cohort.slices)
    choice = SliceChoice.from_saved(saved(located(AXIAL, cohort.slices, canvas)))
    assert choice.plane == "coronal"

    scan = cohort_of([rotated(head(3), random())], choice, canvas)
    assert "which side" in scan.doubts[0]
    # One person's bone is darker than a mean's.
    bone = ndimage.binary_dilation(template().brain, iterations=4) & ~template().brain
    person = template().as_volume(head(3).voxels * (1 - 0.8 * bone))
    alike, unlike = coronal(person), person.voxels[::-1, 52]
    picture = read_cohort(pictures(tmp_path / "heads", [alike, unlike]), choice, canvas=canvas)
    assert "brain mask does not fit" in picture.refused[0]
    for new in (scan, picture):
        (image,) = canvas.place(new.slices)
        errors = np.abs(canvas.place(cohort.slices) - image).mean(axis=(1, 2))
        assert errors.argmin() == 3
        assert errors.min() < 0.03


def test_volumes_are_refused_by_a_model_of_pictures_that_the_atlas_lacks(tmp_path):
    ball = np.hypot(*np.indices((64, 64)) - 32) < 25
    balls = [ball * (1 + random(seed).random(ball.shape)) for seed in range(5)]
    slices = read_cohort(pictures(tmp_path / "balls", balls), AXIAL).slices
    sitk.WriteImage(to_image(head().voxels, head().index_to_lps), tmp_path / "head.nrrd")
    cohort = read_cohort([tmp_path / "head.nrrd"], located(AXIAL, slices, Canvas.fitting(slices)))
    assert "could not be found in the atlas" in cohort.refused[0]


def test_doubtful_scans_say_why_and_lead_the_contact_sheet():
    usual = [head(person) for person in range(5)]
    on_its_face = about_centre(Rotation.from_euler("x", 180, degrees=True).as_matrix())
    odd = {
        "no skull": stripped(head()),
        "misses": Volume(head().voxels[:, :70], head().index_to_lps),
        "left and right": head().moved_by(on_its_face),
        "too thin": Volume(head().voxels[30:40], head().index_to_lps),
        "unlike the rest": template().as_volume(
            head().voxels * (1 - 0.8 * template().white_matter * (np.arange(79) < 40))
        ),
    }
    cohort = cohort_of(usual * 2 + list(odd.values()))
    assert len(cohort.doubts) == len(odd)
    for doubt, reason in zip(cohort.doubts, odd, strict=True):
        assert reason in doubt
    sheet = contact_sheet(cohort.slices)
    assert tuple(sheet.boxes[10, :2]) == (0, 0)
    for brain, (left, top, right, bottom) in zip(cohort.slices, sheet.boxes, strict=True):
        tile = sheet.picture[top:bottom, left:right]
        assert (tile == ORANGE).all(axis=2).any() == bool(brain.doubts)


def test_what_is_no_brain_is_cut_as_stored_and_doubted():
    ball = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0) < 12
    noise = ball * (0.1 + random().random(ball.shape, np.float32))
    (doubt,) = cohort_of([Volume(noise, np.diag([3.0, 3, 3, 1]))]).doubts
    assert "could not be aligned" in doubt


def write_analyze(path, header=None):
    """As OASIS stores its atlas volumes: 1 mm, big-endian, running left, anterior and superior."""
    if header is None:
        header = bytearray(348)
        struct.pack_into(">i36x5h20x2h6x4f", header, 0, 348, 4, 176, 208, 176, 1, 4, 16, 1, 1, 1, 1)
    to_lps = np.array([[1.0, 0, 0, -88], [0, -1, 0, 122], [0, 0, 1, -76], [0, 0, 0, 1]])
    smaller = head().moved_by(about_centre(np.eye(3) * 0.96))
    path.write_bytes(header)
    smaller.at(grid_points((176, 208, 176), to_lps)).astype(">i2").tofile(path.with_suffix(".img"))
    return path


def test_analyze_comes_out_the_right_way_round(tmp_path):
    file = write_analyze(tmp_path / "OAS1_0001_MR1_t88_gfc.hdr")
    cohort = read_cohort([file, file.with_suffix(".img")], AXIAL)
    assert (len(cohort.slices), cohort.doubts) == (1, [])
    assert_like_head(cohort)
    # Models of format 1 learned such images with the face down.
    (old,) = read_cohort([file], FORMAT_1).slices
    stored = np.fromfile(file.with_suffix(".img"), ">i2").reshape(176, 208, 176)
    assert np.corrcoef(old.pixels.ravel(), stored[88].ravel())[0, 1] > 0.999


def test_analyze_loaded_by_slicer_comes_out_the_right_way_round(host, tmp_path):
    import slicer

    from LatentImagingLib import Nodes

    node = slicer.util.loadVolume(str(write_analyze(tmp_path / "head.hdr")))
    loaded = Volume(Nodes.scanVoxels(node), Nodes.LPS_TO_RAS @ Nodes.ijkToRas(node))
    turned_by_the_user = loaded.moved_by(np.diag([1, -1, 1, 1]))
    assert_like_head(cohort_of([loaded, turned_by_the_user], file=Nodes.sourceFile(node)))


def test_the_header_that_oasis_ships(data, tmp_path):
    header = (data / "oasis1" / "t88-analyze-header.hdr").read_bytes()
    assert_like_head(read_cohort([write_analyze(tmp_path / "head.hdr", header)], AXIAL))


def test_an_oblique_dicom_series_is_one_upright_scan(data, tmp_path):
    shutil.unpack_archive(data / "native-t1" / "studyforrest-dicom.tar.gz", tmp_path, filter="data")
    cohort = read_cohort([tmp_path], SliceChoice("volume"))
    (brain,) = cohort.slices
    assert (brain.has_skull, brain.doubts, brain.patient_id) == (True, (), "02")
    inside = template().brain
    fits = [
        np.corrcoef(volume[inside], template().head[inside])[0, 1]
        for volume in (brain.pixels, brain.pixels[::-1], brain.pixels[:, ::-1])
    ]
    assert fits[0] > 0.6 > 0.45 > max(fits[1:])


def test_mgz_a_trailing_axis_and_gaps(tmp_path):
    volume = head()
    # FreeSurfer's own order: left, inferior, anterior. The centre is that of voxel size / 2.
    voxels = volume.voxels[::-1, ::-1].transpose(1, 0, 2)
    axes, centre = (-1, 0, 0, 0, 0, -1, 0, 1, 0), (-1, -17, 16)
    header = struct.pack(">7ih15f", 1, 79, 68, 95, 1, 3, 0, 1, 2, 2, 2, *axes, *centre)
    contents = gzip.compress(header.ljust(284, b"\0") + voxels.astype(">f4").tobytes(), 1)
    (tmp_path / "brainmask.mgz").write_bytes(contents)
    (tmp_path / "cut-short.mgz").write_bytes(contents[:5000])
    sitk.WriteImage(
        sitk.JoinSeries([to_image(volume.voxels, volume.index_to_lps)]), tmp_path / "four.nrrd"
    )
    gaps = rotated(volume, random())
    holes = np.where(gaps.voxels > 0, gaps.voxels, np.nan)
    sitk.WriteImage(to_image(holes, gaps.index_to_lps), tmp_path / "gaps.nrrd")
    cohort = read_cohort([tmp_path], AXIAL)
    (refusal,) = cohort.refused
    assert "cut-short.mgz: The file cannot be read" in refusal
    assert_like_head(Cohort(cohort.slices))
    assert differences(Cohort(cohort.slices[:2]), cohort_of([volume])).max() < 1e-4


def test_a_mask_is_never_a_brain_even_where_cutting_would_blend_it(tmp_path):
    parcels = (np.indices(template().brain.shape) // 14).T @ [1, 7, 49] + 1
    tilted = random_pose(random()) @ template().index_to_lps
    for name, voxels in {
        "binary": template().brain,
        "parcels": parcels.T * template().brain,
        "sub-01_label-GM_probseg": head().voxels,
    }.items():
        sitk.WriteImage(to_image(np.float32(voxels), tilted), tmp_path / f"{name}.nii.gz")
    ringing = stripped(head()).voxels.copy()
    ringing[:3] = -1
    sitk.WriteImage(to_image(ringing, template().index_to_lps), tmp_path / "brain.nrrd")
    cohort = read_cohort([tmp_path], AXIAL)
    assert len(cohort.slices) == 1
    assert ["a mask, not a scan" in reason for reason in cohort.refused] == [True] * 3


@pytest.mark.parametrize(
    ("sources", "persons"),
    [
        (["sub-1/ses-a/sub-1_ses-a_T1w.nii", "sub-1_run-2_T1w.nii", "sub-2_T1w.nii"], [0, 0, 2]),
        (["anna_ses-1_T1w.nii", "anna_ses-2_T1w.nii", "bob_ses-1_T1w.nii"], [0, 0, 2]),
        (["anna/ses-1/t1.mgz", "anna/ses-2/t1.mgz", "bob/ses-1/t1.mgz"], [0, 0, 2]),
        (["OAS30001_MR_d0129.nii", "OAS30002_MR_d0129.nii", "OAS30001_MR_d0757.nii"], [0, 1, 0]),
    ],
)
def test_repeated_scans_are_one_person(sources, persons):
    names = people(sources)
    assert [names.index(name) for name in names] == persons


def test_a_dicom_patient_is_one_person_unless_the_id_is_blanked(tmp_path):
    patients = {"a": "P7", "b": "P8", "c": "P7", "d": "ANONYMOUS", "e": "ANONYMOUS"}
    for name, patient in patients.items():
        write_dicom(tmp_path / f"{name}.dcm", head().voxels[34].astype(int), PatientID=patient)
    cohort = read_cohort(sorted(tmp_path.iterdir()), AXIAL, without=[str(tmp_path / "b.dcm")])
    assert sorted(cohort.people) == ["a", "a", "d", "e"]
