"""Gathering a cohort for the worker. Of a volume in atlas space only one slice travels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.messages import stored
from LatentImagingLib import Nodes
from LatentImagingLib.Job import Steps
from manifold_vae.scans.loaded import pack_scan
from manifold_vae.scans.slicing import SliceChoice


def gather(
    inputs: Iterable[Any] | str | Path, choice: SliceChoice, without: list[str], folder: Path
) -> Steps:
    """A volume at a step, each written to the worker's `folder` at once."""
    gathered: dict[str, list[Any]] = {"loaded": [], "paths": [], "refused": [], "without": without}
    for item in [inputs] if isinstance(inputs, str | Path | vtk.vtkObject) else list(inputs):
        if isinstance(item, str | Path):
            gathered["paths"].append(Path(item).absolute())
            continue
        yield None
        try:
            packed = _pack(item, choice)
        except InputError as error:
            gathered["refused"].append(f"{item.GetName()}: {error}")
        else:
            gathered["loaded"].append(stored(packed, folder))
    return gathered


def _pack(volume: Any, choice: SliceChoice) -> dict[str, Any]:
    voxels = Nodes.scanVoxels(volume)
    file, source = Nodes.sourceFile(volume), volume.GetName()
    # Unless the volume was renamed, its path says more: the subject may be a folder's name.
    if file and source.startswith(file.name.partition(".")[0]):
        source = str(file)
        volume.SetAttribute(Nodes.SOURCE_FILE, source)  # Saving the scene changes its file.
    toLps = Nodes.LPS_TO_RAS @ _toWorld(volume) @ Nodes.ijkToRas(volume)
    return pack_scan(source, voxels, toLps, choice, file)


def _toWorld(volume: Any) -> np.ndarray:
    transform = volume.GetParentTransformNode()
    if transform is None:
        return np.eye(4)
    if not transform.IsTransformToWorldLinear():
        raise InputError(_("The volume is under a warping transform. Harden the transform first."))
    return slicer.util.arrayFromTransformMatrix(transform, toWorld=True)
