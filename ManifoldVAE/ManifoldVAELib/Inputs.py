"""Gathering a cohort for the worker. Volumes are cut here, so only one slice of each travels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.pictures import as_grey, is_picture
from LatentImagingLib import Nodes
from manifold_vae.scans.slicing import BrainSlice, SliceChoice, cut_slice


def gather(inputs: Iterable[Any] | str | Path, choice: SliceChoice) -> dict[str, list[Any]]:
    gathered: dict[str, list[Any]] = {"slices": [], "paths": [], "refused": []}
    for item in [inputs] if isinstance(inputs, str | Path | vtk.vtkObject) else inputs:
        if isinstance(item, str | Path):
            gathered["paths"].append(Path(item).absolute())
            continue
        try:
            gathered["slices"].append(_cut(item, choice))
        except InputError as error:
            gathered["refused"].append(f"{item.GetName()}: {error}")
    return gathered


def _cut(volume: Any, choice: SliceChoice) -> BrainSlice:
    voxels = Nodes.scanVoxels(volume)
    voxels = as_grey(voxels) if voxels.ndim == 4 else voxels
    file, source = Nodes.sourceFile(volume), volume.GetName()
    # Unless the volume was renamed, its path says more: the subject may be a folder's name.
    if file and source.startswith(file.name.partition(".")[0]):
        source = str(file)
        volume.SetAttribute(
            Nodes.SOURCE_FILE, source
        )  # Saving the scene changes the volume's file.
    if file and is_picture(file) and len(voxels) == 1:
        return BrainSlice(source, voxels[0])
    toLps = Nodes.LPS_TO_RAS @ _toWorld(volume) @ Nodes.ijkToRas(volume)
    return cut_slice(source, voxels, toLps, choice)


def _toWorld(volume: Any) -> np.ndarray:
    transform = volume.GetParentTransformNode()
    if transform is None:
        return np.eye(4)
    if not transform.IsTransformToWorldLinear():
        raise InputError(_("The volume is under a warping transform. Harden the transform first."))
    return slicer.util.arrayFromTransformMatrix(transform, toWorld=True)
