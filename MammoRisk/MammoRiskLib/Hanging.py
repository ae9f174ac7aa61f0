"""Showing mammograms: an exam back to back, or one image, each under its own overlay only."""

import functools
from typing import Any

import numpy as np
import qt
import slicer
import vtk

from LatentImagingLib import Nodes, Views
from mammo_risk.exam import Exam
from MammoRiskLib import HeatMaps, Results, Segments
from MammoRiskLib.Registration import EXAM_VIEWS, LAYOUT, registerLayout
from MammoRiskLib.Result import Result

VIEW = "Red"
_MARGIN = 1.04
_FRAME = "MammoRisk.Frame"


def isHanging() -> bool:
    layoutManager = slicer.app.layoutManager()
    return layoutManager is not None and layoutManager.layout == LAYOUT


def showAlone(volume: Any) -> None:
    Views.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView, VIEW)
    Views.showVolume(VIEW, volume)
    layoutManager, voxels = slicer.app.layoutManager(), volume.GetImageData()
    if layoutManager and voxels and voxels.GetDataDimension() == 2:
        # Slicer turns a view to face a single slice only if that is the volume's third axis.
        widget, toRas = layoutManager.sliceWidget(VIEW), _ijkToWorld(volume)
        down, across = HeatMaps.planeAxes(volume)
        frame = _sliceToRas(toRas[:3, across], -toRas[:3, down], toRas[:3, 3])
        slicer.util.updateVTKMatrixFromArray(widget.mrmlSliceNode().GetSliceToRAS(), frame)
        widget.mrmlSliceNode().UpdateMatrices()
        widget.fitSliceToBackground()


def showExam(exam: Exam, chosen: Result) -> None:
    """`chosen` takes the place of a repeat of it; if it has no place, it is shown alone."""
    position = chosen.automatic.origin.position
    hung = {at: view.key for at, view in exam.hanging.items() if at in EXAM_VIEWS}
    if len(hung) < 2 or position not in hung or slicer.app.layoutManager() is None:
        showAlone(chosen.volume)
        return
    hung[position] = chosen
    registerLayout()
    Views.setLayout(LAYOUT)
    Views.showVolume(VIEW, chosen.volume)
    frames = {at: _frame(result, facesRight=at[0] == "L") for at, result in hung.items()}
    scales = {at: _magnification(result) for at, result in hung.items()}
    sizeMm = np.max([frames[at][1] / scales[at] for at in hung], axis=0)  # One scale for all.
    for at, name in EXAM_VIEWS.items():
        layers, view = Views.layersOf(name), _sliceNode(name)
        layers.SetBackgroundVolumeID(hung[at].volume.GetID() if at in hung else None)
        layers.SetLabelVolumeID(None)
        if at in hung:
            size = sizeMm * scales[at] * _MARGIN
            view.SetAttribute(_FRAME, " ".join(map(str, [*size, *frames[at][0].flat])))
            _Fitter.of(view).fit()


def showOverlays(heatMap: str | None = None) -> None:
    """All images lie at one place, so an overlay belongs only in the views that show its image."""
    viewsOf: dict[str, list[str]] = {}
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        background = slicer.mrmlScene.GetNodeByID(layers.GetBackgroundVolumeID() or "")
        if background and (view := _sliceNode(layers.GetLayoutName())):
            viewsOf.setdefault(background.GetID(), []).append(view.GetID())
            if view.GetAttribute(_FRAME):  # Also in a scene that was just opened.
                _Fitter.of(view)
        _setHeatMap(layers, Results.resultOf(background), heatMap)
    wanted = {}
    for result in Results.allResults():
        wanted[result.segmentation] = wanted[result.outline] = viewsOf.get(
            result.volume.GetID(), []
        )
        result.segmentation.GetDisplayNode().SetVisibility2DFill(heatMap is None)
    for node in Segments.allOverlays():
        display, views = node.GetDisplayNode(), wanted.get(node, [])
        shown = map(display.GetNthViewNodeID, range(display.GetNumberOfViewNodeIDs()))
        if set(shown) != set(views):  # Otherwise the user's choice to hide it stands.
            with slicer.util.NodeModify(display):
                display.RemoveAllViewNodeIDs()
                for view in views:
                    display.AddViewNodeID(view)
                display.SetVisibility(bool(views))


def _setHeatMap(layers: Any, result: Result | None, kind: str | None) -> None:
    wanted = result.heatMap(kind) if result and kind else None
    shown = slicer.mrmlScene.GetNodeByID(layers.GetForegroundVolumeID() or "")
    if wanted is not shown and (wanted or HeatMaps.isHeatMap(shown)):
        layers.SetForegroundVolumeID(wanted.GetID() if wanted else None)
        layers.SetForegroundOpacity(0.5)


def _sliceNode(name: str) -> Any:
    return slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")


def _frame(result: Result, facesRight: bool) -> tuple[np.ndarray, np.ndarray]:
    """A slice-to-RAS matrix about the chest wall's middle, and the breast's depth and height."""
    volume, wall = result.volume, result.automatic.origin.chest_wall
    toRas = _ijkToWorld(volume)
    along, outwards = HeatMaps.planeAxes(volume)[:: -1 if wall in ("top", "bottom") else 1]
    sign = -1 if wall in ("right", "bottom") else 1

    first, last = np.array([(span.start, span.stop) for span in result.box()[::-1]]).T - 0.5
    middle = (first + last) / 2
    middle[outwards] = (first if sign > 0 else last)[outwards]
    right = toRas[:3, outwards] * (sign if facesRight else -sign)
    sizeMm = (last - first) * np.linalg.norm(toRas[:3, :3], axis=0)
    frame = _sliceToRas(right, -toRas[:3, along], toRas[:3] @ [*middle, 1])
    return frame, sizeMm[[outwards, along]]


def _magnification(result: Result) -> float:
    """Of the volume over life size. Slicer's reader gives many mammograms pixels of 1 mm."""
    if (trueMm := result.automatic.spacing_mm) is None:
        return 1.0
    shownMm = np.take(result.volume.GetSpacing(), HeatMaps.planeAxes(result.volume))
    return float(np.sqrt(shownMm.prod() / np.prod(trueMm)))


def _ijkToWorld(volume: Any) -> np.ndarray:
    slicer.vtkMRMLTransformNode.GetMatrixTransformBetweenNodes(
        volume.GetParentTransformNode(), None, toWorld := vtk.vtkMatrix4x4()
    )
    return slicer.util.arrayFromVTKMatrix(toWorld) @ Nodes.ijkToRas(volume)


def _sliceToRas(right: np.ndarray, up: np.ndarray, centre: np.ndarray) -> np.ndarray:
    normal = np.cross(right, up)
    axes = np.column_stack([right, np.cross(normal, right), normal])
    frame = np.eye(4)
    frame[:3] = np.column_stack([axes / np.linalg.norm(axes, axis=0), centre])
    return frame


class _Fitter:
    """Keeps the chest wall at its edge of a view. Slicer keeps the centre as a view is resized."""

    def __init__(self, view: Any) -> None:
        self._view = view
        view.AddObserver(vtk.vtkCommand.ModifiedEvent, self._onModified)
        self.fit()

    @staticmethod
    @functools.cache
    def of(view: Any) -> "_Fitter":
        return _Fitter(view)

    def fit(self) -> None:
        view = self._view
        self._pixels = width, height, _ = view.GetDimensions()
        if not view.GetAttribute(_FRAME):
            return
        numbers = np.array(view.GetAttribute(_FRAME).split(), float)
        mmPerPixel = max(numbers[:2] / (max(width, 1), max(height, 1)))
        frame = numbers[2:].reshape(4, 4)
        side = 1 if view.GetLayoutName().startswith("MammoL") else -1
        frame[:, 3] += frame[:, 0] * side * width * mmPerPixel / 2
        with slicer.util.NodeModify(view):
            slicer.util.updateVTKMatrixFromArray(view.GetSliceToRAS(), frame)
            view.SetXYZOrigin(0, 0, 0)
            view.SetFieldOfView(width * mmPerPixel, height * mmPerPixel, view.GetFieldOfView()[2])
            view.UpdateMatrices()

    def _onModified(self, view: Any, event: str) -> None:
        if view.GetDimensions() != self._pixels:
            qt.QTimer.singleShot(0, self.fit)  # Within this event the node ignores new matrices.
