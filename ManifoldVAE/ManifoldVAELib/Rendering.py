"""A generated volume in the 3-D view."""

from typing import Any

from slicer.i18n import tr as _

from ManifoldVAELib import MapViews
from ManifoldVAELib.Outputs import RENDERING, Outputs

_STYLE = "RenderingStyle"
# By brightness: fluid is clear, and the cortex is the surface.
_OPACITIES = {0.0: 0.0, 0.35: 0.0, 0.6: 0.9, 1.0: 1.0}


def show(outputs: Outputs, volume: Any) -> None:
    """In place of the one before. The layout must have shown the view."""
    if (view := MapViews.node(MapViews.RENDERING)) is None:
        return
    outputs.remove(RENDERING)
    display = outputs.ensure(RENDERING, "vtkMRMLGPURayCastVolumeRenderingDisplayNode", "Rendering")
    display.SetAndObserveVolumePropertyNodeID((outputs.node(_STYLE) or _addStyle(outputs)).GetID())
    display.AddViewNodeID(view.GetID())
    display.SetVisibility(True)
    volume.AddAndObserveDisplayNodeID(display.GetID())
    view.SetBoxVisible(False)


def _addStyle(outputs: Outputs) -> Any:
    node = outputs.ensure(_STYLE, "vtkMRMLVolumePropertyNode", _("Brain rendering"))
    style = node.GetVolumeProperty()
    opacity, colors = style.GetScalarOpacity(), style.GetRGBTransferFunction()
    opacity.RemoveAllPoints()
    colors.RemoveAllPoints()
    for value, alpha in _OPACITIES.items():
        opacity.AddPoint(value, alpha)
        colors.AddRGBPoint(value, *[0.4 + 0.6 * value] * 3)
    style.SetInterpolationTypeToLinear()
    style.SetAmbient(0.25)
    style.ShadeOn()
    return node
