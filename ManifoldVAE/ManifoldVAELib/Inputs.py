"""Gathering a cohort for the worker. Of a volume in atlas space only one slice travels."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import qt
import slicer
import vtk
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib import Nodes
from manifold_vae.scans.loaded import pack_scan
from manifold_vae.scans.slicing import SliceChoice

_LONGEST_STALL_S = 0.03


def gather(
    inputs: Iterable[Any] | str | Path, choice: SliceChoice, without: list[str]
) -> dict[str, list[Any]]:
    gathered: dict[str, list[Any]] = {"loaded": [], "paths": [], "refused": [], "without": without}
    painted = time.monotonic()
    for item in [inputs] if isinstance(inputs, str | Path | vtk.vtkObject) else inputs:
        if isinstance(item, str | Path):
            gathered["paths"].append(Path(item).absolute())
            continue
        try:
            gathered["loaded"].append(_pack(item, choice))
        except InputError as error:
            gathered["refused"].append(f"{item.GetName()}: {error}")
        if time.monotonic() - painted > _LONGEST_STALL_S:
            slicer.app.processEvents(qt.QEventLoop.ExcludeUserInputEvents)
            painted = time.monotonic()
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
