"""The two posteriors, as small volumes that lie on their mammogram."""

import json
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _

from LatentImagingLib import Nodes
from mammo_risk.scores import HeatMap

HEAT_MAPS = ("dense", "texture")
_GRID = "MammoRisk.Grid"
# A texture posterior strays little from one half.
_WINDOWS = {"dense": (0.0, 1.0), "texture": (0.25, 0.75)}
_BLUE_TO_RED = [(0.1, 0.25, 0.85), (0.9, 0.9, 0.6), (0.9, 0.05, 0.05)]
_COLORS = "MammoRisk heat"


def isHeatMap(node: Any) -> bool:
    return node is not None and node.GetAttribute(_GRID) is not None


def planeAxes(volume: Any) -> tuple[int, int]:
    """Which of a single slice's (i, j, k) axes run down its rows and across its columns."""
    across, down = (axis for axis, n in enumerate(volume.GetImageData().GetDimensions()) if n > 1)
    return down, across


def write(node: Any, volume: Any, kind: str, heatMap: HeatMap) -> Any:
    """Fill `node`, or if that is None a new one."""
    shape = [1, 1, 1]
    for axis, count in zip(planeAxes(volume), heatMap.values.shape, strict=True):
        shape[2 - axis] = count
    if node:
        slicer.util.updateVolumeFromArray(node, heatMap.values.reshape(shape))
    else:
        name = _("{} dense posterior") if kind == "dense" else _("{} texture posterior")
        node = _add(heatMap.values.reshape(shape), name.format(volume.GetName()), kind)
    node.SetAttribute(_GRID, json.dumps([heatMap.first_pixel, heatMap.step]))
    place(node, volume)
    return node


def read(node: Any, volume: Any) -> HeatMap:
    if not node.GetAttribute(_GRID):  # Version 0.1 kept it in the node's geometry alone.
        toVolume = np.linalg.inv(Nodes.ijkToRas(volume)) @ Nodes.ijkToRas(node)
        down, across = planeAxes(volume)
        grid = [toVolume[[down, across], 3].tolist(), round(toVolume[down, down])]
        node.SetAttribute(_GRID, json.dumps(grid))
    (row, column), step = json.loads(node.GetAttribute(_GRID))
    return HeatMap(slicer.util.arrayFromVolume(node).squeeze(), (row, column), step)


def place(node: Any, volume: Any) -> None:
    heatMap, toVolume = read(node, volume), np.eye(4)
    for axis, first in zip(planeAxes(volume), heatMap.first_pixel, strict=True):
        toVolume[axis, axis], toVolume[axis, 3] = heatMap.step, first
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(Nodes.ijkToRas(volume) @ toVolume))
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())


def _add(values: np.ndarray, name: str, kind: str) -> Any:
    node = Nodes.markAsOutput(Nodes.addVolume(values, np.eye(4), name, _WINDOWS[kind]))
    display = node.GetDisplayNode()
    display.SetAndObserveColorNodeID(_heatColors().GetID())
    display.SetInterpolate(False)  # Blending with the -1 outside would draw a false rim.
    display.SetThreshold(-0.5, 2)
    display.ApplyThresholdOn()
    return node


def _heatColors() -> Any:
    if colors := slicer.mrmlScene.GetFirstNodeByName(_COLORS):
        return colors
    ramp = vtk.vtkColorTransferFunction()
    for index, color in enumerate(_BLUE_TO_RED):
        ramp.AddRGBPoint(255 * index / (len(_BLUE_TO_RED) - 1), *color)
    colors = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", _COLORS)
    Nodes.setColors(colors, map(ramp.GetColor, range(256)))
    return colors
