"""Loads a volume as the desktop's reader does."""

import re
import tempfile
from pathlib import Path
from typing import Any

import slicer

# The wheel has no readers for these.
_PICTURES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}
_FLAGS = {
    "labelmap": "LabelMap",
    "center": "CenterImage",
    "singleFile": "SingleFile",
    "autoWindowLevel": "AutoWindowLevel",
    "discardOrientation": "DiscardOrientation",
}


def _refuse_series(path: Path) -> None:
    pattern = re.sub(r"\d+", r"\\d+", re.escape(path.name))
    if sum(bool(re.fullmatch(pattern, other.name)) for other in path.parent.iterdir()) > 1:
        raise RuntimeError(
            f"The desktop may stack {path.name} with its numbered neighbours: "
            "pass {'singleFile': True}"
        )


def _read_picture(logic: Any, path: Path, name: str, options: int) -> Any:
    import SimpleITK as sitk

    if not options & logic.SingleFile:
        _refuse_series(path)
    with tempfile.TemporaryDirectory() as folder:
        converted = str(Path(folder) / "picture.nrrd")
        try:
            sitk.WriteImage(sitk.ReadImage(str(path)), converted)
        except RuntimeError:
            return None
        node = logic.AddArchetypeVolume(converted, name, options)
    if node:
        node.GetStorageNode().ResetFileNameList()
        node.GetStorageNode().SetFileName(path.as_posix())
    return node


def read_volume(path: Path, name: str, properties: dict[str, Any]) -> Any:
    logic = slicer.modules.volumes.logic()
    options = sum(getattr(logic, flag) for key, flag in _FLAGS.items() if properties.get(key))
    if path.suffix.lower() in _PICTURES:
        node = _read_picture(logic, path, name, options)
    else:
        node = logic.AddArchetypeVolume(path.as_posix(), name, options)
    if node and properties.get("show", True):
        application_logic = logic.GetApplicationLogic()
        selection = application_logic.GetSelectionNode()
        if node.IsA("vtkMRMLLabelMapVolumeNode"):
            selection.SetActiveLabelVolumeID(node.GetID())
        else:
            selection.SetActiveVolumeID(node.GetID())
        application_logic.PropagateVolumeSelection()
    return node
