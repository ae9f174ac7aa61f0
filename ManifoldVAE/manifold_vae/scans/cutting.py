"""Cutting a volume that is in atlas space. Light enough for Slicer's event loop."""

import functools

import numpy as np

from latent_common.errors import InputError
from manifold_vae.scans.atlas import box_shape, grid_points, grid_to_lps, template
from manifold_vae.scans.intensity import refuse_mask
from manifold_vae.scans.likeness import is_in_atlas
from manifold_vae.scans.shading import shading
from manifold_vae.scans.sharpness import sharpened
from manifold_vae.scans.skull import volume_has_skull
from manifold_vae.scans.slicing import VOLUME, BrainSlice, SliceChoice, cut_slice
from manifold_vae.scans.volume import Volume

_THINNEST_HEAD_MM = 60
_FINE_SCAN_MM = 1.5
_MOST_MISSING = 0.02
_FEWEST_BRAIN_PIXELS = 50


def cut_without_aligning(source: str, volume: Volume, choice: SliceChoice) -> BrainSlice | None:
    """The slice, or None if the volume must be aligned first."""
    as_stored = functools.partial(cut_slice, source, volume.voxels, volume.index_to_lps, choice)
    if 1 in volume.voxels.shape:
        return as_stored()
    refuse_mask(volume)
    if choice.alignment == "off":
        return as_stored()
    if choice.frame == ():
        raise InputError(
            "The model was trained on pictures that could not be found in the atlas, so no slice "
            "of a volume is known to match them. Give a picture made as they were."
        )
    if volume.extent_mm.min() < _THINNEST_HEAD_MM:
        return as_stored().doubted("It is too thin a slab to align, and is cut as it is stored.")
    if not is_in_atlas(volume):
        return None
    if choice.alignment == "crooked":
        return as_stored()
    return cut_in_atlas(source, volume.without_gaps(), choice)


def cut_in_atlas(
    source: str, aligned: Volume, choice: SliceChoice, *, is_oblique: bool = False
) -> BrainSlice:
    """The same anatomy on the same grid, whatever box the volume came in."""
    is_fine = np.median(aligned.spacing_mm) < _FINE_SCAN_MM
    spacing = 1.0 if is_fine and not choice.coarse and choice.plane != VOLUME else 2.0
    shape = choice.frame_shape or box_shape(choice.plane, spacing)
    to_lps = grid_to_lps(shape, spacing, choice)
    points = grid_points(shape, to_lps)
    # Between coarse voxels, straight lines would blur the scan enough to change its code.
    pixels = aligned.at(points, spline_order=3 if is_oblique and not is_fine else 1)
    seen, has_skull = aligned.covers(points), volume_has_skull(aligned)
    in_brain = template().as_volume(template().brain).at(points) > 0.5
    if choice.alignment == "atlas":
        pixels /= shading(aligned, shape, to_lps)
        if is_oblique and spacing == 2 and not choice.frame:
            pixels = sharpened(pixels, in_brain)
    tissue = pixels[in_brain & (pixels > 0)]
    if tissue.size < _FEWEST_BRAIN_PIXELS:
        raise InputError("The scan has next to no brain at this slice's position.")
    if not seen.all():
        usual = template().as_volume(template().head).at(points) * (in_brain | has_skull)
        pixels[~seen] = (usual * np.median(tissue) / np.median(usual[in_brain]))[~seen]
    # The brain sets the brightness, since that of the scalp's fat varies with the voxel size.
    white = float(np.percentile(tissue, 90) / 0.9) if choice.alignment == "atlas" else None
    sizes = None if choice.frame else (spacing,) * len(shape)
    brain = BrainSlice(source, pixels, sizes, has_skull=has_skull, white=white)
    if choice.frame:
        brain = brain.doubted(
            "It is cut to match the model's pictures, which do not say which side is the right."
        )
    if (missing := 1 - seen[in_brain].mean()) > _MOST_MISSING:
        brain = brain.doubted(f"The scan misses {missing:.0%} of the brain; the template fills in.")
    return brain
