"""The Segment Editor module, reduced to remembering what it was asked to edit."""

from typing import Any

import slicer

from ..pythonqt.binding import QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.proxy import wrap


@exposed(
    methods="""setSegmentationNode(vtkMRMLNode*) segmentationNode()
        setSourceVolumeNode(vtkMRMLNode*) sourceVolumeNode()
        setCurrentSegmentID(QString) currentSegmentID() setActiveEffectByName(QString)"""
)
class qMRMLSegmentEditorWidget(QtWidgets.QWidget):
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

    def segmentationNode(self) -> Any:
        return self._state().GetSegmentationNode()

    def setSourceVolumeNode(self, node: Any) -> None:
        if self.segmentationNode() is not None:  # The desktop ignores a volume that comes first.
            self._state().SetAndObserveSourceVolumeNode(node)

    def sourceVolumeNode(self) -> Any:
        return self._state().GetSourceVolumeNode()

    def setCurrentSegmentID(self, segment_id: str) -> None:
        self._state().SetSelectedSegmentID(segment_id)

    def currentSegmentID(self) -> str:
        return self._state().GetSelectedSegmentID() or ""

    def setActiveEffectByName(self, name: str) -> None:
        self._state().SetActiveEffectName(name)


class SegmentEditorWidget:
    def __init__(self, parent: Any) -> None:
        self.editor = wrap(qMRMLSegmentEditorWidget())

    def setup(self) -> None:
        pass

    def cleanup(self) -> None:
        pass

    def enter(self) -> None:
        if slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLSegmentationNode") is None:
            slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
