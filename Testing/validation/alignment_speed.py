"""Aligning a 1 mm head, beside SimpleITK's affine registration as its examples set it up.

python -m validation.alignment_speed DATA
"""

import sys
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from latent_common.itk_files import to_image
from manifold_vae.scans.atlas import template
from manifold_vae.scans.registration import register
from manifold_vae.scans.volume import Volume
from manifold_vae.scans.volume_files import read_volume
from validation.alignment import distance_mm, random_pose, resampled
from validation.report import markdown_table
from validation.template import development_scans

HEADS = 5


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


def compare(data: Path) -> None:
    """Unseen scans of ds000228, enlarged to 1 mm and moved by a known pose. One thread each."""
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    files = sorted(set((data / "ds000228").rglob("*.nii.gz")) - set(development_scans(data)))
    # On the 2 mm template, the example's 1% of the voxels would be too few to be fair to it.
    atlas = resampled(template().as_volume(template().head), np.eye(4), room_mm=0, spacing_mm=1)
    methods = {
        "Ours": lambda head: register(head)[0],
        "SimpleITK's example": lambda head: as_in_the_examples(atlas, head),
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in methods}
    for seed, file in enumerate(files[-HEADS:]):
        pose = random_pose(np.random.default_rng(seed))
        head = resampled(read_volume(file), pose, room_mm=30, spacing_mm=1)
        for name, method in methods.items():
            began = time.process_time()
            found = method(head)
            runs[name].append((time.process_time() - began, distance_mm(found, pose)))
    rows = ("Median processor time, s", "Median error, mm")
    medians = {name: np.median(values, axis=0) for name, values in runs.items()}
    print(markdown_table({name: dict(zip(rows, m, strict=True)) for name, m in medians.items()}))


if __name__ == "__main__":
    compare(Path(sys.argv[1]))
