"""Selecting points in the plot shows those subjects."""

from collections.abc import Callable
from typing import Any

import qt

from LatentImagingLib.Parameters import Parameters
from ManifoldVAELib import Charts, MapViews

_SIGNAL = "dataSelected(vtkStringArray*,vtkCollection*)"


class PlotPicker:
    def __init__(self, parameters: Parameters, onPicked: Callable[[list[str]], None]) -> None:
        self._onPicked = onPicked
        parameters.onChange(self._connect)  # The plot view comes with its node, at any time.

    def disconnect(self) -> None:
        if view := MapViews.plotView():
            view.disconnect(_SIGNAL, self._onSelected)

    def _connect(self) -> None:
        self.disconnect()
        if view := MapViews.plotView():
            view.connect(_SIGNAL, self._onSelected)

    def _onSelected(self, seriesIds: Any, selections: Any) -> None:
        # The arguments die with this call, and the layout must not change under the mouse event.
        if names := Charts.selectedNames(seriesIds, selections):
            qt.QTimer.singleShot(0, lambda: self._onPicked(names))
