"""Showing volumes in slice views. Without a main window there are none, and nothing happens."""

from typing import Any

import qt
import slicer


def showVolume(viewName: str, volume: Any) -> None:
    """Show a single-slice volume face on, filling the view."""
    layoutManager = slicer.app.layoutManager()
    widget = layoutManager.sliceWidget(viewName) if layoutManager else None
    if widget is None:
        return
    layers = widget.mrmlSliceCompositeNode()
    layers.SetBackgroundVolumeID(volume.GetID())
    layers.SetForegroundVolumeID(None)
    layers.SetLabelVolumeID(None)
    widget.mrmlSliceNode().SetOrientationToAxial()
    widget.mrmlSliceNode().RotateToVolumePlane(volume)
    widget.fitSliceToBackground()


def layersOf(viewName: str) -> Any:
    return slicer.mrmlScene.GetSingletonNode(viewName, "vtkMRMLSliceCompositeNode")


def setLayout(layout: int, *fitted: str) -> None:
    """Qt resizes views later, which can crop what they show, so the `fitted` are fitted then."""
    layoutManager = slicer.app.layoutManager()
    if layoutManager and layoutManager.layout != layout:
        layoutManager.setLayout(layout)
        qt.QTimer.singleShot(0, lambda: _fit(fitted))


def _fit(viewNames: tuple[str, ...]) -> None:
    layoutManager = slicer.app.layoutManager()
    for viewName in viewNames:
        if widget := layoutManager and layoutManager.sliceWidget(viewName):
            widget.fitSliceToBackground()


def sliceViewItem(name: str, label: str) -> str:
    """A slice view, as a layout's description lists it."""
    return f"""<item><view class="vtkMRMLSliceNode" singletontag="{name}">
      <property name="orientation" action="default">Axial</property>
      <property name="viewlabel" action="default">{label}</property>
      <property name="viewcolor" action="default">#8C8C8C</property>
    </view></item>"""


def registerLayout(layout: int, description: str) -> None:
    if layoutManager := slicer.app.layoutManager():
        layouts = layoutManager.layoutLogic().GetLayoutNode()
        if not layouts.IsLayoutDescription(layout):
            layouts.AddLayoutDescription(layout, description)
