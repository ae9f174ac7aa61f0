"""The Segment Editor module, with no effects of its own. Strokes go through Slicer's real logic."""

from typing import Any

import numpy as np
import slicer
from vtk.util.numpy_support import vtk_to_numpy

from ..pythonqt.binding import QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.proxy import wrap


@exposed(
    methods="""setSegmentationNode(vtkMRMLNode*) segmentationNode()
        setSourceVolumeNode(vtkMRMLNode*) sourceVolumeNode()
        setCurrentSegmentID(QString) currentSegmentID() setActiveEffectByName(QString)"""
)
class qMRMLSegmentEditorWidget(QtWidgets.QWidget):
    _edited: Any = None
    _logic: Any = None

    def _state(self) -> Any:
        """The desktop keeps its choices in this node too, so closing the scene clears them."""
        node = slicer.mrmlScene.GetSingletonNode("SegmentEditor", "vtkMRMLSegmentEditorNode")
        if node is None:
            node = slicer.vtkMRMLSegmentEditorNode()
            node.SetSingletonTag("SegmentEditor")
            slicer.mrmlScene.AddNode(node)
        return node

    def setSegmentationNode(self, node: Any) -> None:
        self._state().SetAndObserveSegmentationNode(node)
        if node:
            role = node.GetReferenceImageGeometryReferenceRole()
            self.setSourceVolumeNode(node.GetNodeReference(role))

    def segmentationNode(self) -> Any:
        return self._state().GetSegmentationNode()

    def setSourceVolumeNode(self, node: Any) -> None:
        segmentation = self.segmentationNode()
        # The desktop ignores a volume that comes first.
        if segmentation is None or node is self.sourceVolumeNode():
            return
        self._state().SetAndObserveSourceVolumeNode(node)
        # And it shows a new one in each view in which the segmentation may be shown.
        display = segmentation.GetDisplayNode()
        for logic in slicer.app.applicationLogic().GetSliceLogics() if node and display else ():
            if display.IsDisplayableInView(logic.GetSliceNode().GetID()):
                logic.GetSliceCompositeNode().SetBackgroundVolumeID(node.GetID())

    def sourceVolumeNode(self) -> Any:
        return self._state().GetSourceVolumeNode()

    def setCurrentSegmentID(self, segment_id: str) -> None:
        self._state().SetSelectedSegmentID(segment_id)

    def currentSegmentID(self) -> str:
        return self._state().GetSelectedSegmentID() or ""

    def setActiveEffectByName(self, name: str) -> None:
        self._state().SetActiveEffectName(name)

    def stroke(self, mask: np.ndarray, erase: bool) -> None:
        logic = self.editing_logic()
        logic.ResetModifierLabelmapToDefault()
        brush = logic.GetModifierLabelmap()
        vtk_to_numpy(brush.GetPointData().GetScalars())[:] = mask.ravel()
        brush.Modified()
        logic.SaveStateForUndo()
        mode = logic.ModificationModeRemove if erase else logic.ModificationModeAdd
        logic.ModifySegmentByLabelmap(
            self.segmentationNode(), self.currentSegmentID(), brush, mode, True, False
        )

    def editing_logic(self) -> Any:
        """A new one for each segmentation, as the desktop starts a new history for each."""
        if self._edited is not self.segmentationNode():
            self._edited, self._logic = (
                self.segmentationNode(),
                slicer.vtkSlicerSegmentEditorLogic(),
            )
            self._logic.SetMRMLScene(slicer.mrmlScene)
            self._logic.SetSegmentEditorNode(self._state())
            history = slicer.vtkSegmentationHistory()
            history.SetSegmentation(self._edited.GetSegmentation())
            self._logic.SetSegmentationHistory(history)
        self._logic.UpdateReferenceGeometryImage()
        return self._logic


class SegmentEditorWidget:
    def __init__(self, parent: Any) -> None:
        self.editor = wrap(qMRMLSegmentEditorWidget())

    def setup(self) -> None:
        pass

    def cleanup(self) -> None:
        pass

    def enter(self) -> None:
        if self.editor.segmentationNode() is None:
            scene, kind = slicer.mrmlScene, "vtkMRMLSegmentationNode"
            first = scene.GetFirstNodeByClass(kind) or scene.AddNewNodeByClass(kind)
            self.editor.setSegmentationNode(first)
