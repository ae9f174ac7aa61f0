"""Aligning a 1 mm head, beside SimpleITK's affine registration as its examples set it up."""

import functools
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from benchmarks.timing import medians, show
from latent_common.itk_files import to_image
from manifold_vae.scans.atlas import grid_points, template
from manifold_vae.scans.finding import find_scans
from manifold_vae.scans.likeness import brain_probe
from manifold_vae.scans.registration import register
from manifold_vae.scans.volume import Volume, moved
from manifold_vae.scans.volume_files import read_volume
from validation.alignment import distance_mm, random_pose, resampled

_POSES = 3
_SHAPE = (256, 256, 192)


def as_in_the_examples(atlas: Volume, volume: Volume) -> np.ndarray:
    """The settings of SimpleITK's introduction to registration, with an affine transform."""
    fixed = to_image(atlas.voxels, atlas.index_to_lps)
    moving = to_image(volume.voxels, volume.index_to_lps)
    transform = sitk.AffineTransform(
        sitk.CenteredTransformInitializer(fixed, moving, sitk.AffineTransform(3))
    )
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(50)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(0.01, seed=1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsGradientDescent(1.0, 100, 1e-6, 10)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([4, 2, 1])
    method.SetSmoothingSigmasPerLevel([2, 1, 0])
    method.SmoothingSigmasAreSpecifiedInPhysicalUnitsOn()
    method.SetInitialTransform(transform)
    method.Execute(fixed, moving)
    pose = np.eye(4)
    pose[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
    pose[:3, 3] = transform.TransformPoint((0.0, 0.0, 0.0))
    return pose


def alignment(data: Path) -> None:
    """`native-t1` at 1 mm, as it lies and then moved by known poses."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(data / "native-t1/studyforrest-dicom.tar.gz", folder, filter="data")
        native = read_volume(*find_scans([folder])[0][1])
    to_lps = np.eye(4)
    middle = moved(np.array(native.voxels.shape[::-1]) / 2, native.index_to_lps)
    to_lps[:3, 3] = middle - np.array(_SHAPE[::-1]) / 2
    poses = [np.eye(4), *(random_pose(np.random.default_rng(seed)) for seed in range(1, _POSES))]
    points = grid_points(_SHAPE, to_lps)
    heads = [Volume(native.moved_by(pose).at(points), to_lps) for pose in poses]
    # On the 2 mm template, the example's 1% of the voxels would be too few to be fair to it.
    atlas = resampled(template().as_volume(template().head), np.eye(4), room_mm=0, spacing_mm=1)
    methods = {
        "Ours": lambda head: register(head)[0],
        "SimpleITK's example": functools.partial(as_in_the_examples, atlas),
    }
    found: dict[str, list[np.ndarray]] = {name: [] for name in methods}

    def next_head(name: str) -> Callable[[], None]:
        return lambda: found[name].append(methods[name](heads[len(found[name])]))

    show("Aligning a 1 mm head", medians({n: next_head(n) for n in methods}, _POSES, warm_up=False))
    for name, results in found.items():
        # A native scan has no true pose, but each known move must be recovered.
        pairs = list(zip(heads, poses, results, strict=True))
        error = np.mean([distance_mm(result, pose @ results[0]) for _, pose, result in pairs[1:]])
        fit = np.mean([brain_probe().fit(head, [result])[0] for head, _, result in pairs])
        print(f"  {name}: known moves recovered to {error:.1f} mm; fit to the template {fit:.2f}")
