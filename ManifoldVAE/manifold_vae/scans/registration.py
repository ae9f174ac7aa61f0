"""Affine registration of a head to the template."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation

from latent_common.itk_files import index_to_lps, to_image, voxels
from manifold_vae.scans.atlas import CENTRE, about_centre, grid_points, template
from manifold_vae.scans.likeness import GOOD_FIT, Probe, brain_probe
from manifold_vae.scans.shading import shading
from manifold_vae.scans.skull import volume_has_skull
from manifold_vae.scans.volume import Volume, moved

_FINE_MM, _COARSE_MM = 2.5, 6.0
_HEAD_RADIUS_MM = 55.0
_CRANIUM_HEIGHT_MM = 130.0
_PLAUSIBLE_SCALES = (0.55, 1.35)
_TRIES, _ROUNDS = 3, 3


@dataclass(frozen=True)
class _Stage:
    grid_mm: float
    """Between the points at which the scan is compared with the template."""
    first_step_mm: float
    last_step_mm: float


_ROUGH, _CLOSER, _FINAL = _Stage(11, 4, 0.4), _Stage(9, 2, 0.2), _Stage(5.5, 0.5, 0.05)


def register(volume: Volume) -> tuple[np.ndarray, float]:
    """The matrix from atlas to scan, in LPS, and how well the brain then fits, from 0 to 1."""
    fine = reduced(volume, _FINE_MM)
    coarse = reduced(fine, _COARSE_MM)
    coarse = Volume(ndimage.gaussian_filter(coarse.voxels, 0.6), coarse.index_to_lps)
    best, best_fit = np.eye(4), 0.0
    for start in _starts(coarse):
        try:
            pose = _settled(coarse, start, _ROUGH)
            pose = _settled(fine, _settled(fine, pose, _CLOSER), _FINAL)
        except RuntimeError:  # The search has left the scan.
            continue
        scales = np.linalg.svd(pose[:3, :3], compute_uv=False)
        is_plausible = _PLAUSIBLE_SCALES[0] < scales.min() and scales.max() < _PLAUSIBLE_SCALES[1]
        fit = float(brain_probe().fit(fine, [pose])[0]) * is_plausible
        if fit > best_fit:
            best, best_fit = pose, fit
        if fit > GOOD_FIT:
            break
    return best, best_fit


def reduced(volume: Volume, spacing_mm: float) -> Volume:
    """Averaged over blocks of voxels that come nearest to a size."""
    factors = (spacing_mm / volume.spacing_mm).round().clip(1, volume.voxels.shape[::-1])
    shrink = sitk.BinShrinkImageFilter()
    shrink.SetShrinkFactors(factors.astype(int).tolist())
    image = shrink.Execute(to_image(volume.voxels, volume.index_to_lps))
    return Volume(voxels(image).astype(np.float32), index_to_lps(image))


def _starts(coarse: Volume) -> Iterator[np.ndarray]:
    """The best guesses for a head that lies as its header says; then for headers that are wrong."""
    yield from (pose for _, pose in _guesses(coarse, np.eye(3))[:_TRIES])
    turned = [_guesses(coarse, turn)[0] for turn in Rotation.create_group("O").as_matrix()]
    yield from (pose for _, pose in sorted(turned, key=lambda guess: -guess[0])[:_TRIES])


def _guesses(coarse: Volume, turn: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Fits and poses of the head tilted from `turn`, the best first."""
    centre = _cranium_centre(coarse, up=turn[:, 2])
    poses = [
        about_centre(turn @ tilt * scale, centre - CENTRE + turn[:, 2] * rise)
        for tilt, scale, rise in itertools.product(_tilts(), (0.8, 0.95), (-10, 5))
    ]
    fits = _head_probe().fit(coarse, poses)
    return [(fits[index], poses[index]) for index in np.argsort(-fits, kind="stable")]


@functools.cache
def _tilts() -> np.ndarray:
    """Heads nod more than they lean or turn."""
    degrees = list(itertools.product((-40, -20, 0, 20, 40), (-20, 0, 20), (-20, 0, 20)))
    return Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()


def _cranium_centre(coarse: Volume, up: np.ndarray) -> np.ndarray:
    """The middle of the top of the head, however much neck the scan has."""
    above = coarse.voxels - coarse.background
    bright = np.nonzero(above >= 0.2 * np.percentile(above, 99.5))
    points = moved(np.array(bright[::-1]), coarse.index_to_lps)
    heights = up @ points
    return points[:, heights > np.percentile(heights, 99.5) - _CRANIUM_HEIGHT_MM].mean(axis=1)


@functools.cache
def _head_probe() -> Probe:
    """Over the whole box, blurred, with and without the skull."""
    head, brain = template().head, template().brain
    points, indices = template().scatter(np.ones_like(brain), 700)
    patterns = [head * brain, head * ~brain, brain.astype(np.float32)]
    blurred = [ndimage.gaussian_filter(pattern, 2)[indices] for pattern in patterns]
    # Shading is allowed for by letting the whole head grow brighter along each axis.
    slopes = (points - CENTRE[:, None]) * (blurred[0] + blurred[1])
    return Probe(points, np.array([np.ones(points.shape[1]), *slopes]), blurred)


@functools.cache
def _target(grid_mm: float, has_skull: bool) -> tuple[Volume, np.ndarray]:
    """The template on a coarse grid, and which of its voxels count: the brain and its dark rim."""
    whole = template().index_to_lps
    step = grid_mm / whole[0, 0]
    shape = tuple(int((count - 3) / step) + 1 for count in template().head.shape)
    matrix = whole @ np.array([[step, 0, 0, 1], [0, step, 0, 1], [0, 0, step, 2], [0, 0, 0, 1]])
    points = grid_points(shape, matrix)
    greys = template().head * (template().brain | has_skull)
    head = template().as_volume(ndimage.gaussian_filter(greys, 1.4 if grid_mm > 10 else 0))
    region = template().as_volume(ndimage.binary_dilation(template().brain, iterations=2))
    return Volume(head.at(points), matrix), (region.at(points) > 0.5).view(np.uint8)


def _evened(aligned: Volume, slope_only: bool) -> Volume:
    """Without shading, and without the brightest fat, which would leave the brain few bins."""
    gain = shading(aligned, aligned.voxels.shape, aligned.index_to_lps, slope_only=slope_only)
    even = Volume((aligned.voxels - np.float32(aligned.background)) / gain, aligned.index_to_lps)
    brightest = 1.2 * float(np.percentile(even.at(brain_probe().points), 99.5))
    return Volume(even.voxels.clip(0, brightest), aligned.index_to_lps)


def _settled(volume: Volume, pose: np.ndarray, stage: _Stage) -> np.ndarray:
    """A search that went far may have stopped short, and has changed what the shading shows."""
    for _ in range(_ROUNDS):
        before, pose = pose, _refined(volume, pose, stage)
        travel = np.linalg.norm(moved(brain_probe().points, pose - before), axis=0).mean()
        if travel < 1.5 * stage.first_step_mm:
            break
    return pose


def _refined(volume: Volume, pose: np.ndarray, stage: _Stage) -> np.ndarray:
    """Climb the mutual information. The pose moves the scan, so each search starts from none."""
    moving = _evened(volume.moved_by(np.linalg.inv(pose)), slope_only=stage != _FINAL)
    target, region = _target(stage.grid_mm, stage == _ROUGH or volume_has_skull(moving))
    change = sitk.AffineTransform(3)
    change.SetCenter(CENTRE.tolist())
    method = sitk.ImageRegistrationMethod()
    # Sums that are split among threads differ from run to run. A cohort's scans share the cores.
    method.SetNumberOfThreads(1)
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(20)
    method.SetMetricFixedMask(to_image(region, target.index_to_lps))
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(
        stage.first_step_mm, stage.last_step_mm, 60, 0.6, 1e-9
    )
    method.SetOptimizerScales([_HEAD_RADIUS_MM**2] * 9 + [1] * 3)
    method.SetInitialTransform(change)
    method.Execute(*(to_image(image.voxels, image.index_to_lps) for image in (target, moving)))
    return pose @ about_centre(np.reshape(change.GetMatrix(), (3, 3)), change.GetTranslation())
