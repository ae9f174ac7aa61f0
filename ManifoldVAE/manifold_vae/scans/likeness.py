"""How well a volume fits the template, judged at a few thousand points in a few milliseconds."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from manifold_vae.scans.atlas import about_centre, template
from manifold_vae.scans.volume import Volume, moved

GOOD_FIT = 0.5
NO_FIT = 0.35
_NUDGE_MM, _NUDGE_RADIANS, _NUDGE_SCALE = 3.0, 0.06, 0.07


class Probe:
    """Points of the atlas, with the patterns that a head may show there in any contrast."""

    def __init__(self, points: np.ndarray, ignored: np.ndarray, patterns: Sequence[np.ndarray]):
        self.points = points
        basis = np.linalg.qr(np.column_stack([*ignored, *patterns]))[0].astype(np.float32)
        self._ignored, self._patterns = np.split(basis, [len(ignored)], axis=1)

    def fit(self, volume: Volume, poses: Sequence[np.ndarray] = (np.eye(4),)) -> np.ndarray:
        """For each matrix from atlas to volume, the partial correlation with the patterns."""
        points = np.stack([moved(self.points, pose) for pose in poses], axis=1)
        values, seen = volume.at(points), volume.covers(points)
        # What the scan does not reach speaks neither for nor against.
        usual = values.sum(axis=1) / seen.sum(axis=1).clip(1)
        values = np.where(seen, values, usual[:, None])
        values -= values @ self._ignored @ self._ignored.T
        explained = np.linalg.norm(values @ self._patterns, axis=1)
        return explained / np.linalg.norm(values, axis=1).clip(1e-20)


def smooth_terms(points: np.ndarray) -> np.ndarray:
    """The ten terms of a quadratic in LPS points (3, count), the constant last."""
    pairs = itertools.combinations_with_replacement((*points, np.ones(points.shape[1])), 2)
    return np.array([first * second for first, second in pairs])


@functools.cache
def brain_probe() -> Probe:
    """Inside the brain, so a skull makes no difference and a plain ball does not fit."""
    points, indices = template().scatter(template().brain, 3000)
    grey = template().head[indices]
    return Probe(points, smooth_terms(points), [grey, grey**2])


def is_in_atlas(volume: Volume) -> bool:
    """Whether it fits where its header puts it, and better than a little way off."""
    fits = brain_probe().fit(volume, _nudges())
    return bool(fits[0] > GOOD_FIT and fits.argmax() == 0)


@functools.cache
def _nudges() -> list[np.ndarray]:
    """No move, then a small one each way along and about each axis, and in size."""
    same, signs = np.eye(3), (-1, 1)
    axes = [sign * axis for axis in same for sign in signs]
    return [
        np.eye(4),
        *(about_centre(same, _NUDGE_MM * axis) for axis in axes),
        *(about_centre(same + _NUDGE_RADIANS * np.cross(same, axis)) for axis in axes),
        *(about_centre(same * (1 + sign * _NUDGE_SCALE)) for sign in signs),
    ]
