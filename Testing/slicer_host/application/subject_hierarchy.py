"""Gives data nodes their subject hierarchy items, which the desktop does in Qt code."""

from typing import Any

import slicer
import vtk

_DATA_CLASSES = (
    "vtkMRMLVolumeNode",
    "vtkMRMLSegmentationNode",
    "vtkMRMLModelNode",
    "vtkMRMLMarkupsNode",
    "vtkMRMLTransformNode",
    "vtkMRMLTableNode",
    "vtkMRMLPlotChartNode",
    "vtkMRMLTextNode",
)


def _add_item(scene: Any, node: Any) -> None:
    if any(map(node.IsA, _DATA_CLASSES)) and not node.GetHideFromEditors():
        hierarchy = scene.GetSubjectHierarchyNode()
        if not hierarchy.GetItemByDataNode(node):
            hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _on_added(scene: Any, event: str, node: Any) -> None:
    if not scene.IsImporting():
        _add_item(scene, node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _on_leaving(scene: Any, event: str, node: Any) -> None:
    if not scene.IsClosing() and any(map(node.IsA, _DATA_CLASSES)):
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)


def _on_replaced(scene: Any, event: str) -> None:
    slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene)
    for node in list(scene.GetNodes()):
        _add_item(scene, node)


def maintain(scene: Any) -> None:
    scene.AddObserver(scene.NodeAddedEvent, _on_added)
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _on_leaving)
    scene.AddObserver(scene.EndImportEvent, _on_replaced)
    scene.AddObserver(scene.EndCloseEvent, _on_replaced)
    _on_replaced(scene, "")
