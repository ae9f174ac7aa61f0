"""Between segments and masks. A mask is boolean, and indexed (k, j, i) as its volume is."""

from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from LatentImagingLib import Nodes
from mammo_risk.tissue import Segment

Box = tuple[slice, ...]
_LABELMAP = "Binary labelmap"
_OVERLAY = "MammoRisk.Overlay"


def addSegmentation(name: str) -> Any:
    node = Nodes.addOutput("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.SetDisplayVisibility(False)  # Until it is known which views show its image.
    return markAsOverlay(node)


def markAsOverlay(node: Any) -> Any:
    node.SetAttribute(_OVERLAY, "true")
    return node


def allOverlays() -> list[Any]:
    """Those too whose image has been deleted."""
    nodes = slicer.util.getNodesByClass("vtkMRMLSegmentationNode")
    return [node for node in nodes if node.GetAttribute(_OVERLAY)]


def gridOf(node: Any) -> Any:
    """The geometry of the volume when the masks were written, as an image without voxels."""
    converter = slicer.vtkSegmentationConverter
    text = node.GetSegmentation().GetConversionParameter(
        converter.GetReferenceImageGeometryParameterName()
    )
    converter.DeserializeImageGeometry(text, grid := slicer.vtkOrientedImageData(), False)
    return grid


def volumeGrid(volume: Any) -> Any:
    grid = slicer.vtkOrientedImageData()
    grid.SetExtent(volume.GetImageData().GetExtent())
    grid.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(Nodes.ijkToRas(volume)))
    return grid


def readMask(node: Any, segmentId: str, volume: Any) -> np.ndarray:
    """Empty if the segment was deleted."""
    grid = gridOf(node)
    if grid.GetExtent() != volume.GetImageData().GetExtent():  # Segment Editor can oversample.
        grid = volumeGrid(volume)
    mask = np.zeros(grid.GetDimensions()[::-1], bool)
    labelmap = _labelmap(node, segmentId)
    if labelmap is None or labelmap.IsEmpty():
        return mask
    resampling = slicer.vtkOrientedImageDataResample
    if not resampling.DoGeometriesMatch(labelmap, grid):
        source, labelmap = labelmap, slicer.vtkOrientedImageData()
        if not resampling.ResampleOrientedImageToReferenceOrientedImage(source, grid, labelmap):
            return mask
    first, last = np.reshape(labelmap.GetExtent(), (3, 2))[::-1].T
    start = first.clip(0, mask.shape)
    stop = (last + 1).clip(start, mask.shape)
    voxels = _voxels(labelmap)[tuple(map(slice, start - first, stop - first))]
    label = node.GetSegmentation().GetSegment(segmentId).GetLabelValue()
    mask[tuple(map(slice, start, stop))] = voxels == label
    return mask


def writeMask(node: Any, kind: Segment, mask: np.ndarray, box: Box | None = None) -> np.ndarray:
    """Give a segment a layer of its own that spans `box`, by default the mask's extent.

    Returns that layer's voxels. Call `markModified` after changing them.
    """
    box = box or boxAround(mask)
    return writeLabels(node, {kind: 1}, mask[box], box).view(bool)


def writeLabels(node: Any, kinds: dict[Segment, int], labels: np.ndarray, box: Box) -> np.ndarray:
    """Put segments, each with its label, into one new layer. `labels` are those within `box`."""
    labelmap = gridOf(node)
    labelmap.SetExtent([end for span in box[::-1] for end in (span.start, span.stop - 1)])
    labelmap.AllocateScalars(vtk.VTK_UNSIGNED_CHAR, 1)
    voxels = _voxels(labelmap)
    voxels.view(labels.dtype)[:] = labels
    segmentation = node.GetSegmentation()
    for kind, label in kinds.items():
        segment = segmentation.GetSegment(kind.id) or _newSegment(kind)
        segment.SetLabelValue(label)
        segment.AddRepresentation(_LABELMAP, labelmap)
        if segmentation.GetSegment(kind.id):
            markModified(node, kind.id)
        else:
            segmentation.AddSegment(segment, kind.id)
    return voxels


def markModified(node: Any, segmentId: str) -> None:
    labelmap = _labelmap(node, segmentId)
    labelmap.GetPointData().GetScalars().Modified()
    labelmap.Modified()


def version(node: Any) -> tuple[int, ...]:
    """Differs after any edit, and between any two segmentations."""
    ids = node.GetSegmentation().GetSegmentIDs() if node else ()
    labelmaps = (_labelmap(node, segmentId) for segmentId in ids)
    return tuple(labelmap.GetMTime() for labelmap in labelmaps if labelmap)


def boxAround(mask: np.ndarray) -> Box:
    """One voxel if the mask is empty."""
    lines = (
        np.flatnonzero(mask.any(axis=others)) if size > 1 else np.zeros(1, int)
        for size, others in zip(mask.shape, ((1, 2), (0, 2), (0, 1)), strict=True)
    )
    return tuple(slice(int(at[0]), int(at[-1]) + 1) if at.size else slice(0, 1) for at in lines)


def _newSegment(kind: Segment) -> Any:
    segment = slicer.vtkSegment()
    segment.SetName(kind.name)
    segment.SetColor(*kind.color)
    segment.SetTerminology(kind.terminology)
    return segment


def _labelmap(node: Any, segmentId: str) -> Any:
    segment = node.GetSegmentation().GetSegment(segmentId)
    return segment.GetRepresentation(_LABELMAP) if segment else None


def _voxels(labelmap: Any) -> np.ndarray:
    scalars = vtk_to_numpy(labelmap.GetPointData().GetScalars())
    return scalars.reshape(labelmap.GetDimensions()[::-1])
