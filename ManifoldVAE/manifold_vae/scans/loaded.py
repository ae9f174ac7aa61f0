"""Packing a volume that Slicer holds for the worker, at little cost to Slicer."""

from pathlib import Path
from typing import Any

import numpy as np

from latent_common.pictures import as_grey, is_picture
from manifold_vae.scans.analyze import right_way_round
from manifold_vae.scans.cutting import cut_without_aligning
from manifold_vae.scans.slicing import VOLUME, BrainSlice, SliceChoice
from manifold_vae.scans.volume import Volume


def pack_scan(
    source: str,
    voxels: np.ndarray,
    index_to_lps: np.ndarray,
    choice: SliceChoice,
    file: Path | None = None,
) -> dict[str, Any]:
    """An item for `read_cohort(loaded=...)`: a slice, or the volume if the worker must align it.

    `voxels` is indexed (k, j, i[, colour]); `file` is what it was loaded from.
    """
    packed: dict[str, Any] = {"source": source, "file": file}
    volume = Volume(as_grey(voxels) if voxels.ndim == 4 else voxels, index_to_lps)
    if file and is_picture(file) and len(voxels) == 1:
        return packed | {"slice": vars(BrainSlice(source, volume.voxels[0]))}
    if file:
        volume, choice = right_way_round(volume, file, choice)
    brain = None if choice.plane == VOLUME else cut_without_aligning(source, volume, choice)
    if brain:
        return packed | {"slice": vars(brain)}
    return packed | {"volume": {"voxels": volume.voxels, "index_to_lps": volume.index_to_lps}}
