"""The layout: the latent grid beside the map of slices, above a plot."""

from typing import Any

import slicer

from LatentImagingLib import Views

LAYOUT = 7120
GRID_VIEW, MAP_VIEW, PLOT_VIEW = "LatentGrid", "LatentMap", "LatentPlot"


def _sliceView(name: str, label: str) -> str:
    return f"""<item><view class="vtkMRMLSliceNode" singletontag="{name}">
      <property name="orientation" action="default">Axial</property>
      <property name="viewlabel" action="default">{label}</property>
      <property name="viewcolor" action="default">#8C8C8C</property>
    </view></item>"""


_DESCRIPTION = f"""<layout type="vertical" split="true">
  <item splitSize="600"><layout type="horizontal">
    {_sliceView(GRID_VIEW, "Grid")}{_sliceView(MAP_VIEW, "Map")}
  </layout></item>
  <item splitSize="400"><view class="vtkMRMLPlotViewNode" singletontag="{PLOT_VIEW}">
    <property name="viewlabel" action="default">P</property>
  </view></item>
</layout>"""


def registerLayout() -> None:
    if layoutManager := slicer.app.layoutManager():
        layouts = layoutManager.layoutLogic().GetLayoutNode()
        if not layouts.IsLayoutDescription(LAYOUT):
            layouts.AddLayoutDescription(LAYOUT, _DESCRIPTION)


def showPicture(viewName: str, volume: Any) -> None:
    _enterLayout()
    Views.showVolume(viewName, volume)
    if layers := Views.layersOf(viewName):
        layers.SetDoPropagateVolumeSelection(False)  # Loading a scan must not replace the figure.


def showChart(chart: Any) -> None:
    _enterLayout()
    if view := slicer.mrmlScene.GetSingletonNode(PLOT_VIEW, "vtkMRMLPlotViewNode"):
        view.SetPlotChartNodeID(chart.GetID())


def clearMap(chart: Any) -> None:
    if layers := Views.layersOf(MAP_VIEW):
        layers.SetBackgroundVolumeID(None)
    view = slicer.mrmlScene.GetSingletonNode(PLOT_VIEW, "vtkMRMLPlotViewNode")
    if view and view.GetPlotChartNode() is chart:
        view.SetPlotChartNodeID(None)


def _enterLayout() -> None:
    registerLayout()
    Views.setLayout(LAYOUT)
