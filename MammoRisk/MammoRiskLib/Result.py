"""An analysis as nodes in the scene. Everything is in the nodes, so a saved scene keeps it."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk
from slicer.i18n import tr as _
from vtk.util.numpy_support import numpy_to_vtk

from LatentImagingLib import Nodes
from mammo_risk.scores import HeatMap, Scores
from mammo_risk.tissue import DENSE, SEGMENTS

HEAT_MAPS = ("dense", "texture")
_RESULT, _VOLUME, _SCORES = "MammoRisk.Result", "MammoRisk.Volume", "MammoRisk.Scores"
# A texture posterior strays little from one half.
_WINDOWS = {"dense": (0.0, 1.0), "texture": (0.25, 0.75)}
_BLUE_TO_RED = [(0.1, 0.25, 0.85), (0.9, 0.9, 0.6), (0.9, 0.05, 0.05)]
_COLORS = "MammoRisk heat"


@dataclass(frozen=True)
class Result:
    segmentation: Any
    """With the segments `fatty`, `dense` and `pectoral`, on the volume's own grid."""

    @classmethod
    def of(cls, volume: Any) -> "Result | None":
        """A volume's latest result."""
        segmentation = volume.GetNodeReference(_RESULT) if volume else None
        return cls(segmentation) if segmentation else None

    @property
    def volume(self) -> Any:
        return self.segmentation.GetNodeReference(_VOLUME)

    @property
    def scores(self) -> Scores:
        """As they were computed: they do not follow edits of the segmentation."""
        stored = json.loads(self.segmentation.GetAttribute(_SCORES))
        return Scores(**{**stored, "flags": tuple(stored["flags"])})

    def heatMap(self, kind: str) -> Any:
        """The volume of the `dense` or the `texture` posterior."""
        return self.segmentation.GetNodeReference(f"MammoRisk.{kind}")


def addResult(volume: Any, reply: dict[str, Any]) -> Result:
    """Make new nodes. An earlier result stays in the scene, since it may hold edits."""
    segmentation = _addSegmentation(volume, reply["labels"])
    segmentation.SetAttribute(_SCORES, json.dumps(reply["scores"]))
    segmentation.SetNodeReferenceID(_VOLUME, volume.GetID())
    for kind in HEAT_MAPS:
        heatMap = _addHeatMap(volume, kind, HeatMap(**reply["heat_maps"][kind]))
        segmentation.SetNodeReferenceID(f"MammoRisk.{kind}", heatMap.GetID())
    volume.SetNodeReferenceID(_RESULT, segmentation.GetID())
    return Result(segmentation)


def allResults() -> list[Result]:
    segmentations = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    return [Result(node) for node in segmentations if node.GetAttribute(_SCORES)]


def _addSegmentation(volume: Any, labels: np.ndarray) -> Any:
    labelmap = slicer.vtkOrientedImageData()
    labelmap.SetExtent(volume.GetImageData().GetExtent())
    labelmap.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(Nodes.ijkToRas(volume)))
    labelmap.GetPointData().SetScalars(numpy_to_vtk(labels.ravel(), deep=True))

    node = Nodes.addOutput("vtkMRMLSegmentationNode", _("{} tissue").format(volume.GetName()))
    node.CreateDefaultDisplayNodes()
    # Other modules' figures lie at the same place, in views of their own.
    for view in ("SliceNodeRed", "SliceNodeGreen", "SliceNodeYellow", "ViewNode1"):
        node.GetDisplayNode().AddViewNodeID(f"vtkMRML{view}")
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    for tissue in SEGMENTS:
        segment = slicer.vtkSegment()
        segment.SetName(tissue.name)
        segment.SetColor(*tissue.color)
        segment.SetTerminology(tissue.terminology)
        segment.SetLabelValue(tissue.label)
        segment.AddRepresentation("Binary labelmap", labelmap)
        node.GetSegmentation().AddSegment(segment, tissue.id)
        node.GetDisplayNode().SetSegmentOpacity2DFill(
            tissue.id, 0.6 if tissue.label == DENSE else 0
        )
    return node


def _addHeatMap(volume: Any, kind: str, heatMap: HeatMap) -> Any:
    # Rows and columns are whichever two of the volume's (i, j, k) axes are longer than one.
    sizes = volume.GetImageData().GetDimensions()
    across, down = (axis for axis in range(3) if sizes[axis] > 1)
    toVolume, shape = np.eye(4), [1, 1, 1]
    for axis, first, count in zip(
        (down, across), heatMap.first_pixel, heatMap.values.shape, strict=True
    ):
        toVolume[axis, axis], toVolume[axis, 3], shape[2 - axis] = heatMap.step, first, count
    name = _("{} dense posterior") if kind == "dense" else _("{} texture posterior")
    node = Nodes.addVolume(
        heatMap.values.reshape(shape),
        Nodes.ijkToRas(volume) @ toVolume,
        name.format(volume.GetName()),
    )
    node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    Nodes.setWindow(node, *_WINDOWS[kind])
    display = node.GetDisplayNode()
    display.SetAndObserveColorNodeID(_heatColors().GetID())
    display.SetInterpolate(False)  # Blending with the -1 outside would draw a false rim.
    display.SetThreshold(-0.5, 2)
    display.ApplyThresholdOn()
    return Nodes.markAsOutput(node)


def _heatColors() -> Any:
    if colors := slicer.mrmlScene.GetFirstNodeByName(_COLORS):
        return colors
    ramp = vtk.vtkColorTransferFunction()
    for index, color in enumerate(_BLUE_TO_RED):
        ramp.AddRGBPoint(255 * index / (len(_BLUE_TO_RED) - 1), *color)
    colors = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", _COLORS)
    colors.SetTypeToUser()
    colors.SetNumberOfColors(256)
    colors.GetLookupTable().SetTableRange(0, 255)
    for index in range(256):
        colors.SetColor(index, str(index), *ramp.GetColor(index), 1.0)
    return colors
