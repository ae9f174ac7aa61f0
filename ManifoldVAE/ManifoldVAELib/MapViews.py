"""The views, and a layout of them for each activity. Without a main window nothing happens."""

import itertools
from typing import Any

import slicer

from LatentImagingLib import Views

GRID, MAP, SHEET = "LatentGrid", "LatentMap", "LatentSheet"
SCAN, BRAIN, DIFFERENCE = "LatentScan", "LatentBrain", "LatentDifference"
PLOT, TABLE, RENDERING = "LatentPlot", "LatentTable", "LatentRendering"
_CLASSES = {
    PLOT: "vtkMRMLPlotViewNode",
    TABLE: "vtkMRMLTableViewNode",
    RENDERING: "vtkMRMLViewNode",
}
# A click on the grid's point makes the views of its group jump there, which is off any brain.
_GROUPS = {GRID: 7120, MAP: 7121, SHEET: 7122, SCAN: 7123, BRAIN: 7123, DIFFERENCE: 7123}

# Saved scenes refer to layouts by these numbers.
MAPPING, SELECTING, GENERATING, MORPHING, PROJECTING, PREDICTING, LISTING = range(7120, 7127)
GENERATING_3D, MORPHING_3D = 7127, 7128
_ROWS = {
    MAPPING: [[GRID, MAP], [PLOT]],
    SELECTING: [[MAP, SHEET], [PLOT, TABLE]],
    GENERATING: [[GRID, BRAIN]],
    MORPHING: [[BRAIN, DIFFERENCE]],
    PROJECTING: [[SCAN, BRAIN, DIFFERENCE], [PLOT, TABLE]],
    PREDICTING: [[PLOT, TABLE]],
    LISTING: [[SHEET], [TABLE]],
    GENERATING_3D: [[BRAIN, RENDERING], [GRID]],
    MORPHING_3D: [[BRAIN, DIFFERENCE, RENDERING]],
}


def registerLayouts() -> None:
    for layout, rows in _ROWS.items():
        items = "".join(
            f"""<item splitSize="{size}"><layout type="horizontal">{"".join(map(_item, row))}
            </layout></item>"""
            for row, size in zip(rows, (600, 400), strict=False)
        )
        Views.registerLayout(layout, f'<layout type="vertical" split="true">{items}</layout>')


def _item(view: str) -> str:
    label = view.removeprefix("Latent")
    if view not in _CLASSES:
        return Views.sliceViewItem(view, label)
    return f"""<item><view class="{_CLASSES[view]}" singletontag="{view}">
      <property name="viewlabel" action="default">{label[0]}</property>
    </view></item>"""


def enter(layout: int) -> None:
    """Comes first: a view exists only once a layout has shown it."""
    layoutManager = slicer.app.layoutManager()
    if layoutManager and layoutManager.layout != layout:
        registerLayouts()
        Views.setLayout(layout, *itertools.chain(*_ROWS[layout]))


def isEntered() -> bool:
    layoutManager = slicer.app.layoutManager()
    return bool(layoutManager) and layoutManager.layout in _ROWS


def node(view: str) -> Any:
    return slicer.mrmlScene.GetSingletonNode(view, _CLASSES.get(view, "vtkMRMLSliceNode"))


def shows(view: str, volume: Any) -> bool:
    layers = Views.layersOf(view)
    return layers is not None and layers.GetBackgroundVolumeID() == volume.GetID()


def showVolume(view: str, volume: Any, plane: str = "axial") -> None:
    layoutManager = slicer.app.layoutManager()
    if widget := layoutManager and layoutManager.sliceWidget(view):
        layers = widget.mrmlSliceCompositeNode()
        layers.SetBackgroundVolumeID(volume.GetID() if volume else None)
        layers.SetDoPropagateVolumeSelection(False)  # Loading a scan must not replace the figure.
        widget.mrmlSliceNode().SetViewGroup(_GROUPS[view])
        layers.SetLinkedControl(True)  # So that a brain and its difference scroll together.
        widget.setSliceOrientation(plane.capitalize())
        widget.fitSliceToBackground()


def showChart(chart: Any) -> None:
    if view := node(PLOT):
        view.SetPlotChartNodeID(chart.GetID() if chart else None)
        view.SetInteractionMode(view.InteractionModeSelectPoints)


def showTable(table: Any) -> None:
    if view := node(TABLE):
        view.SetTableNodeID(table.GetID())


def plotView() -> Any:
    """The Qt widget that draws our plot, if a layout has shown it."""
    layoutManager = slicer.app.layoutManager()
    widgets = (
        map(layoutManager.plotWidget, range(layoutManager.plotViewCount)) if layoutManager else []
    )
    return next((w.plotView() for w in widgets if w.mrmlPlotViewNode() is node(PLOT)), None)
