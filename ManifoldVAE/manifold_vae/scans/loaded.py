"""Packing a volume that Slicer holds for the worker, at little cost to Slicer."""

from pathlib import Path
from typing import Any

import numpy as np

from latent_common.pictures import as_grey, is_picture
from manifold_vae.scans.slicing import BrainSlice, SliceChoice, cut_slice


def pack_scan(
    source: str,
    voxels: np.ndarray,
    index_to_lps: np.ndarray,
    choice: SliceChoice,
    file: Path | None = None,
) -> dict[str, Any]:
    """An item for `read_cohort(loaded=...)`. `voxels` is indexed (k, j, i[, colour])."""
    voxels = as_grey(voxels) if voxels.ndim == 4 else voxels
    if file and is_picture(file) and len(voxels) == 1:
        return vars(BrainSlice(source, voxels[0]))
    return vars(cut_slice(source, voxels, index_to_lps, choice))
