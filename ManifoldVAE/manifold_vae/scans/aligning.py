"""From a volume as it comes to its slice in atlas space."""

import hashlib

import numpy as np
from scipy.spatial.transform import Rotation

from manifold_vae.scans.atlas import CENTRE, SPACING_MM
from manifold_vae.scans.cutting import cut_in_atlas, cut_without_aligning
from manifold_vae.scans.likeness import GOOD_FIT, NO_FIT
from manifold_vae.scans.registration import reduced, register
from manifold_vae.scans.slicing import VOLUME, BrainSlice, SliceChoice, cut_slice
from manifold_vae.scans.volume import Volume, moved

_UPRIGHT_DEGREES, _CENTRED_MM = 8, 20
_WRONG_HEADER_DEGREES = 65
# Checking the slices, training and mapping each read the cohort; only the first pays for its poses.
_poses: dict[bytes, tuple[np.ndarray, float]] = {}


def cut_aligned(source: str, volume: Volume, choice: SliceChoice) -> BrainSlice:
    """Align the volume if it needs that, and cut it. One that will not align is cut as stored."""
    if brain := cut_without_aligning(source, volume, choice):
        return brain
    whole = volume.without_gaps()
    pose, fit = _registered(whole)
    degrees = _degrees(pose)
    is_straight = degrees < _UPRIGHT_DEGREES and _off_centre_mm(volume, pose) < _CENTRED_MM
    keeps_own_box = choice.alignment == "crooked"
    has_failed = fit < (GOOD_FIT if keeps_own_box else NO_FIT)
    if has_failed or (keeps_own_box and is_straight):
        brain = cut_slice(source, volume.voxels, volume.index_to_lps, choice)
        failure = "It could not be aligned to the atlas, and is cut as it is stored."
        return brain.doubted(failure) if has_failed else brain
    whole = reduced(whole, SPACING_MM) if choice.plane == VOLUME else whole
    brain = cut_in_atlas(source, whole.moved_by(np.linalg.inv(pose)), choice, is_oblique=True)
    if fit < GOOD_FIT:
        brain = brain.doubted(f"It fits the atlas poorly: {fit:.2f}, where {GOOD_FIT} is needed.")
    if degrees > _WRONG_HEADER_DEGREES:
        brain = brain.doubted(
            f"The head lay {degrees:.0f} degrees from where its header says, so left and right "
            "may be swapped too."
        )
    return brain


def _registered(volume: Volume) -> tuple[np.ndarray, float]:
    digest = hashlib.sha256(np.ascontiguousarray(volume.voxels).data)
    digest.update(repr((volume.voxels.shape, volume.index_to_lps.tolist())).encode())
    if (key := digest.digest()) not in _poses:
        _poses[key] = register(volume)
    return _poses[key]


def _degrees(pose: np.ndarray) -> float:
    left, _, right = np.linalg.svd(pose[:3, :3])
    return float(np.degrees(Rotation.from_matrix(left @ right).magnitude()))


def _off_centre_mm(volume: Volume, pose: np.ndarray) -> float:
    middle = moved((np.array(volume.voxels.shape[::-1]) - 1) / 2, volume.index_to_lps)
    return float(np.linalg.norm(moved(CENTRE, pose) - middle))
