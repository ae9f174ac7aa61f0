"""What the real `slicer.util.load...` and `save...` functions call."""

from pathlib import Path
from typing import Any

import slicer

from ..pythonqt.binding import QtCore
from ..pythonqt.expose import exposed
from .volume_reader import read_volume


def _read_table(path: Path, name: str, properties: dict[str, Any]) -> Any:
    unique = slicer.mrmlScene.GetUniqueNameByString(name)
    return slicer.modules.tables.logic().AddTable(path.as_posix(), unique)


def _read_segmentation(path: Path, name: str, properties: dict[str, Any]) -> Any:
    logic = slicer.modules.segmentations.logic()
    return logic.LoadSegmentationFromFile(path.as_posix(), True, name)


_READERS = {
    "VolumeFile": read_volume,
    "TableFile": _read_table,
    "SegmentationFile": _read_segmentation,
}


def _path(properties: dict[str, Any]) -> Path:
    name = properties["fileName"]
    if not isinstance(name, str):
        raise TypeError("Inside a dict, PythonQt does not turn a Path into a string")
    return Path(name).absolute()


@exposed(
    methods="""loadNodes(QString,QVariantMap,vtkCollection*?,vtkMRMLMessageCollection*?)
        saveNodes(QString,QVariantMap,vtkMRMLMessageCollection*?) fileWriterFileType(vtkObject*)"""
)
class qSlicerCoreIOManager(QtCore.QObject):
    def loadNodes(
        self, file_type: str, properties: dict[str, Any], loaded: Any = None, messages: Any = None
    ) -> bool:
        path = _path(properties)
        if not path.is_file():
            return False
        if file_type == "SceneFile":
            clear = bool(properties.get("clear", False))
            if path.suffix == ".mrml":
                slicer.mrmlScene.SetURL(path.as_posix())
                return bool(slicer.mrmlScene.Connect() if clear else slicer.mrmlScene.Import())
            return bool(slicer.mrmlScene.ReadFromMRB(path.as_posix(), clear, messages))
        name = properties.get("name", path.name.partition(".")[0])
        node = _READERS[file_type](path, name, properties)
        if node is not None and loaded is not None:
            loaded.AddItem(node)
        return node is not None

    def fileWriterFileType(self, node: Any) -> str:
        return "NodeFile"

    def saveNodes(self, file_type: str, properties: dict[str, Any], messages: Any = None) -> bool:
        path = _path(properties)
        if file_type == "SceneFile":
            if path.suffix != ".mrb":
                raise NotImplementedError("The test host saves scenes only as .mrb")
            return bool(slicer.mrmlScene.WriteToMRB(path.as_posix(), None, messages))
        node = slicer.mrmlScene.GetNodeByID(properties["nodeID"])
        if not node.AddDefaultStorageNode():
            return False
        storage = node.GetStorageNode()
        storage.SetFileName(path.as_posix())
        return bool(storage.WriteData(node))
