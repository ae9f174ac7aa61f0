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
from latent_common.progress import Progress
from LatentImagingLib import Nodes
from LatentImagingLib.Job import Call, Steps
from manifold_vae.scans.loaded import pack_scan
from manifold_vae.scans.slicing import SliceChoice

_WHOLE_AT_ONCE = 8


def gather(
    inputs: Iterable[Any] | str | Path, choice: SliceChoice, without: list[str], folder: Path
) -> Steps:
    """A volume at a step, each written to the worker's `folder` at once."""
    items = [inputs] if isinstance(inputs, str | Path | vtk.vtkObject) else list(inputs)
    paths = [Path(item).absolute() for item in items if isinstance(item, str | Path)]
    volumes = [item for item in items if not isinstance(item, str | Path)]
    loaded, whole, refused = [], [], []
    for index, volume in enumerate(volumes):
        yield Progress(_("Reading"), index / len(volumes))
        try:
            scan = _pack(volume, choice)
        except InputError as error:
            refused.append(f"{volume.GetName()}: {error}")
            continue
        if scan["source"] not in without:
            loaded.append(scan := stored(scan, folder))
            whole += [scan] if "volume" in scan else []
        # A cohort of whole scans would fit in neither the folder nor the worker's memory.
        if len(whole) == _WHOLE_AT_ONCE:
            cuts = yield Call("cut", {"scans": whole, "choice": choice})
            for scan, cut in zip(whole, cuts, strict=True):
                del scan["volume"]
                scan |= stored(cut, folder)
            whole = []
    return {"loaded": loaded, "paths": paths, "refused": refused, "without": without}


def _pack(volume: Any, choice: SliceChoice) -> dict[str, Any]:
    if volume.GetScene() is None:
        raise InputError(_("The volume was deleted."))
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
