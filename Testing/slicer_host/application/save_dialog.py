"""The Save dialog as it comes up: a scene file, and a file for each node that has changed."""

from pathlib import Path
from typing import Any

import slicer


def save_as_files(folder: Path) -> Path:
    scene = slicer.mrmlScene
    folder.mkdir(exist_ok=True)
    scene.SetRootDirectory(folder.as_posix())
    for node in filter(_is_listed, slicer.util.getNodesByClass("vtkMRMLStorableNode")):
        storage = node.GetStorageNode()
        if not storage.GetFileName():
            name = f"{node.GetName()}.{storage.GetDefaultWriteFileExtension()}"
            if (folder / name).exists():
                raise FileExistsError(f"The dialog would ask to overwrite {name}")
            storage.SetFileName((folder / name).as_posix())
        if node.GetModifiedSinceRead() and not storage.WriteData(node):
            raise OSError(f"Could not write {storage.GetFileName()}")
    path = folder / "scene.mrml"
    scene.SetURL(path.as_posix())
    if not scene.Commit():
        raise OSError(f"Could not write {path}")
    return path


def _is_listed(node: Any) -> bool:
    """The scene writes the hidden ones itself, into a folder beside its file."""
    is_wanted = node.GetSaveWithScene() and not node.GetHideFromEditors()
    return bool(is_wanted and node.AddDefaultStorageNode() and node.GetStorageNode())
