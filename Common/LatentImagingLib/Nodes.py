"""Between MRML nodes and arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.tables import Table, as_typed, inert

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
_OUTPUT = "LatentImaging.Output"
SOURCE_FILE = "LatentImaging.SourceFile"
TABLE_DOUBT = "LatentImaging.Doubt"
DICOM_INSTANCES = "DICOM.instanceUIDs"


def addOutput(className: str, name: str) -> Any:
    return markAsOutput(slicer.mrmlScene.AddNewNodeByClass(className, uniqueName(name)))


def markAsOutput(node: Any) -> Any:
    """So that it is never taken for an input."""
    node.SetAttribute(_OUTPUT, "true")
    return node


def isOutput(node: Any) -> bool:
    return node.GetAttribute(_OUTPUT) is not None


def uniqueName(name: str) -> str:
    return slicer.mrmlScene.GenerateUniqueName(name)


def isScan(node: Any) -> bool:
    """An image in grey or RGB: no label map, tensor or diffusion volume, and no output of ours."""
    isImage = node.GetClassName() in ("vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode")
    return isImage and not isOutput(node)


def scanVoxels(node: Any) -> np.ndarray:
    """A view of the voxels, indexed (k, j, i[, colour])."""
    if not isScan(node):
        raise InputError(_("This is a label map or a result, not a scan."))
    if node.GetImageData() is None or not node.GetImageData().GetNumberOfPoints():
        raise InputError(_("The volume is empty."))
    return slicer.util.arrayFromVolume(node)


def ijkToRas(volume: Any) -> np.ndarray:
    volume.GetIJKToRASMatrix(matrix := vtk.vtkMatrix4x4())
    return slicer.util.arrayFromVTKMatrix(matrix)


def addVolume(
    voxels: np.ndarray, toRas: np.ndarray, name: str, window: Sequence[float] | None = None
) -> Any:
    """Without the `window`'s low and high, Slicer makes a histogram, which takes a while."""
    if window is None:
        return slicer.util.addVolumeFromArray(voxels, toRas, uniqueName(name))
    volume = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", uniqueName(name))
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(toRas))
    volume.CreateDefaultDisplayNodes()
    setWindow(volume, *window)
    slicer.util.updateVolumeFromArray(volume, voxels)
    return volume


def setWindow(volume: Any, low: float, high: float) -> None:
    volume.GetDisplayNode().AutoWindowLevelOff()
    volume.GetDisplayNode().SetWindowLevelMinMax(low, high)


def setColors(colorTable: Any, colors: Iterable[Sequence[float]]) -> None:
    """For the 256 levels of a volume's window."""
    colorTable.SetTypeToUser()
    colorTable.SetNumberOfColors(256)
    colorTable.GetLookupTable().SetTableRange(0, 255)
    with slicer.util.NodeModify(colorTable):
        for index, color in enumerate(colors):
            colorTable.SetColor(index, str(index), *color, 1.0)


def dicomDatabase() -> Any:
    """None unless it is open."""
    database = getattr(slicer, "dicomDatabase", None)
    return database if database and database.isOpen else None


def sourceFiles(volume: Any) -> list[Path]:
    """The files behind a volume, whether it came from the DICOM database or from a file dialog."""
    instances = (volume.GetAttribute(DICOM_INSTANCES) or "").split()
    database = dicomDatabase() if instances else None
    if database and database.fileForInstance(instances[0]):
        names = list(map(database.fileForInstance, instances))
    elif volume.GetAttribute(SOURCE_FILE):
        names = [volume.GetAttribute(SOURCE_FILE)]
    elif storage := volume.GetStorageNode():
        others = map(storage.GetNthFileName, range(storage.GetNumberOfFileNames()))
        names = [storage.GetFileName(), *others]
    else:
        names = []
    return list(dict.fromkeys(Path(name) for name in names if name))


def sourceFile(volume: Any) -> Path | None:
    return next(iter(sourceFiles(volume)), None)


def setColumns(tableNode: Any, columns: Mapping[str, Sequence[Any]]) -> None:
    """Replace a table's contents. A column that starts with a number is numeric.

    Text is made inert, since Slicer saves a table as it stands, for a spreadsheet to open.
    """
    table = vtk.vtkTable()
    for name, values in columns.items():
        isText = len(values) > 0 and isinstance(values[0], str)
        column = vtk.vtkStringArray() if isText else vtk.vtkDoubleArray()
        column.SetName(inert(name))
        for value in values:
            column.InsertNextValue(inert(value))
        table.AddColumn(column)
    with slicer.util.NodeModify(tableNode):
        tableNode.GetTable().ShallowCopy(table)
        tableNode.GetTable().Modified()
        tableNode.SetUseColumnTitleAsColumnHeader(True)


def tableFromNode(tableNode: Any) -> Table:
    columns = range(tableNode.GetNumberOfColumns())
    rows = [
        [as_typed(tableNode.GetCellText(row, column)) for column in columns]
        for row in range(tableNode.GetNumberOfRows())
    ]
    names = [as_typed(tableNode.GetColumnName(column)) for column in columns]
    table = Table.from_rows(tableNode.GetName(), [names, *rows])
    return replace(table, doubt=tableNode.GetAttribute(TABLE_DOUBT) or "")
