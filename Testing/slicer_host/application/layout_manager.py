"""Makes a widget for each slice or plot view that the real layout logic creates."""

from typing import Any

import slicer

from .. import problems
from ..pythonqt.binding import QtCore
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit
from .slice_widget import DEFAULT_SIZE, qMRMLSliceWidget

_FIRST_LAYOUT = slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
_FIRST_SLICE_VIEWS = ("Red", "Green", "Yellow")


@exposed(methods="RemovePlotSelections()", signals="dataSelected(vtkStringArray*,vtkCollection*)")
class qMRMLPlotView(QtCore.QObject):
    """A test selects points by emitting the signal: series ids, and the row numbers of each."""

    def RemovePlotSelections(self) -> None:
        pass


@exposed(methods="mrmlPlotViewNode() plotView()")
class qMRMLPlotWidget(QtCore.QObject):
    """Nothing draws plots without the desktop, so this only holds the node."""

    def __init__(self, node: Any) -> None:
        super().__init__()
        self._node = node
        self._view = qMRMLPlotView()

    def mrmlPlotViewNode(self) -> Any:
        return self._node

    def plotView(self) -> qMRMLPlotView:
        return self._view


@exposed(
    properties="layout:int plotViewCount:const",
    methods="""setLayout(int) layoutLogic() sliceViewNames() sliceWidget(QString) plotWidget(int)
        mrmlSliceLogics() resetSliceViews()""",
    signals="layoutChanged(int)",
)
class qSlicerLayoutManager(QtCore.QObject):
    def __init__(self, application_logic: Any) -> None:
        super().__init__()
        self._application_logic = application_logic
        self._scene = application_logic.GetMRMLScene()
        self._slices: dict[str, qMRMLSliceWidget] = {}
        self._plots: list[qMRMLPlotWidget] = []
        self._announced = _FIRST_LAYOUT
        # No 3-D view is drawn, but the nodes of what one would render are real.
        self._rendering = slicer.vtkSlicerVolumeRenderingLogic()
        self._rendering.SetMRMLScene(self._scene)
        self._logic = slicer.vtkMRMLLayoutLogic()
        self._logic.SetMRMLScene(self._scene)
        self._node = self._logic.GetLayoutNode()
        self._node.SetViewArrangement(_FIRST_LAYOUT)
        # After the layout logic, which makes the view nodes on the same events.
        self._node.AddObserver("ModifiedEvent", self._update, -10.0)
        self._scene.AddObserver(self._scene.EndBatchProcessEvent, self._update, -10.0)
        self._update()

    @property
    def layout(self) -> int:
        return self._node.GetViewArrangement()

    @layout.setter
    def layout(self, layout: int) -> None:
        self.setLayout(layout)

    def setLayout(self, layout: int) -> None:
        if layout == self.layout:
            return
        if not self._node.IsLayoutDescription(layout):
            problems.report(f"Layout {layout} has no description")
            layout = self._node.SlicerLayoutConventionalView
        self._node.RemoveAllMaximizedViewNodes()
        self._node.SetViewArrangement(layout)

    def layoutLogic(self) -> Any:
        return self._logic

    def sliceViewNames(self) -> list[str]:
        return list(self._slices)

    def sliceWidget(self, name: str) -> qMRMLSliceWidget | None:
        return self._slices.get(name)

    def mrmlSliceLogics(self) -> Any:
        return self._application_logic.GetSliceLogics()

    def resetSliceViews(self) -> None:
        for widget in self._slices.values():
            widget.fitSliceToBackground()

    @property
    def plotViewCount(self) -> int:
        return len(self._plots)

    def plotWidget(self, index: int) -> qMRMLPlotWidget | None:
        return self._plots[index] if 0 <= index < len(self._plots) else None

    def shows(self, view_node: Any) -> bool:
        return view_node in list(self._logic.GetViewNodes())

    def reset(self) -> None:
        """Back to the views of start-up. Closing the scene would keep the others."""
        self.setLayout(_FIRST_LAYOUT)
        for name in set(self._slices) - set(_FIRST_SLICE_VIEWS):
            widget = self._slices.pop(name)
            nodes = widget.mrmlSliceNode(), widget.mrmlSliceCompositeNode()
            widget.release()
            for node in nodes:
                self._scene.RemoveNode(node)
        while self._plots:
            self._scene.RemoveNode(self._plots.pop().mrmlPlotViewNode())
        for node in slicer.util.getNodesByClass("vtkMRMLTableViewNode"):
            self._scene.RemoveNode(node)
        for node in slicer.util.getNodesByClass("vtkMRMLViewNode"):
            if not self.shows(node):
                self._scene.RemoveNode(node)
        for widget in self._slices.values():
            widget.mrmlSliceNode().SetOrientationToDefault()
            widget.sliceLogic().ResizeSliceNode(*DEFAULT_SIZE)

    def _update(self, *_: Any) -> None:
        if self._scene.IsBatchProcessing():
            return
        plot_nodes = [plot.mrmlPlotViewNode() for plot in self._plots]
        for node in list(self._logic.GetViewNodes()):
            if node.IsA("vtkMRMLSliceNode") and node.GetLayoutName() not in self._slices:
                self._slices[node.GetLayoutName()] = qMRMLSliceWidget(self._application_logic, node)
            elif node.IsA("vtkMRMLPlotViewNode") and node not in plot_nodes:
                self._plots.append(qMRMLPlotWidget(node))
        if self.layout != self._announced:
            self._announced = self.layout
            emit(self, "layoutChanged(int)", self.layout)
