"""Sliders along the main axes and a point on the grid, which regenerate the brain live."""

import contextlib
import functools
import json
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib import Nodes
from LatentImagingLib.Job import Cancelled, Job
from LatentImagingLib.Panel import Panel
from manifold_vae.maps.grid import fraction_at, step_at
from ManifoldVAELib import MapViews
from ManifoldVAELib.BrainLogic import STEPS
from ManifoldVAELib.Outputs import BRAIN, GRID, GRID_MODEL, GRID_POINT

_SLIDERS = 5


class LiveSection:
    """One frame is made at a time, and of the moves made meanwhile only the last counts."""

    def __init__(self, panel: Panel) -> None:
        self._panel, self._ui = panel, panel.ui
        self._sliders = [getattr(self._ui, f"axis{axis + 1}Slider") for axis in range(_SLIDERS)]
        self._steps: list[float] = []
        self._frame: Job | None = None
        self._isStale = self._isMoving = False
        self._point: Any = None
        for axis, slider in enumerate(self._sliders):
            slider.connect("valueChanged(double)", functools.partial(self._onSlid, axis))
        self._ui.meanButton.connect("clicked()", self._showMean)
        panel.parameters.onChange(self._show)

    @property
    def isBusy(self) -> bool:
        return self._frame is not None

    def settle(self) -> None:
        """Free the worker for another job."""
        self._isStale = False
        if self._frame:
            with contextlib.suppress(Exception):  # `_onFrame` has reported it.
                self._frame.wait()

    def _grid(self) -> dict[str, Any] | None:
        figures = self._panel.logic.figures
        return figures.note(GRID) if figures.node(GRID) and figures.node(GRID_MODEL) else None

    def _showMean(self) -> None:
        self._move(dict.fromkeys(range(len(self._steps)), 0.0), placePoint=True)

    def _onSlid(self, axis: int, value: float) -> None:
        self._move({axis: value}, placePoint=True)

    def _onDragged(self, point: Any, event: Any) -> None:
        if (grid := self._grid()) and point.GetNumberOfControlPoints():
            place = [*point.GetNthControlPointPosition(0), 1]
            fractions = np.linalg.solve(self._fractionsToRas(), place)
            steps = {a - 1: step_at(f) for a, f in zip(grid["axes"], fractions, strict=False)}
            self._move(steps, placePoint=False)

    def _move(self, steps: dict[int, float], placePoint: bool) -> None:
        if self._isMoving or self._panel.job or not self._panel.parameters.editable:
            return
        self._isMoving = True  # The sliders and the point signal also when they follow each other.
        try:
            for axis, step in steps.items():
                self._steps[axis] = step
            self._placeSliders()
            if placePoint:
                self._placePoint()
        finally:
            self._isMoving = False
        self._isStale = True
        self._requestFrame()

    def _requestFrame(self) -> None:
        if self._isStale and not self._frame:
            self._isStale = False
            try:
                self._frame = self._panel.logic.generate(self._steps, onFinished=self._onFrame)
            except InputError as error:  # A dialog at each move of the mouse would be a trap.
                self._ui.statusLabel.text = str(error)

    def _onFrame(self, job: Job) -> None:
        self._frame = None
        if job.error is None:
            self._requestFrame()
        elif not isinstance(job.error, Cancelled):
            self._ui.statusLabel.text = str(job.error)

    def _fractionsToRas(self) -> np.ndarray:
        """From 0 to 1 across the grid, to the right and upwards."""
        volume = self._panel.logic.figures.node(GRID)
        width, height, _depth = volume.GetImageData().GetDimensions()
        toPixels = np.diag([width, -height, 1.0, 1.0])
        toPixels[:2, 3] = -0.5, height - 0.5
        return Nodes.ijkToRas(volume) @ toPixels

    def _placeSliders(self) -> None:
        for slider, step in zip(self._sliders, self._steps, strict=False):
            if abs(slider.value - step) > 0.005:
                slider.value = step

    def _placePoint(self) -> None:
        grid, figures = self._grid(), self._panel.logic.figures
        if grid is None:
            return
        right, up = [*(fraction_at(self._steps[axis - 1]) for axis in grid["axes"]), 0.5][:2]
        place = self._fractionsToRas() @ [right, up, 0, 1]
        point = figures.node(GRID_POINT) or self._addPoint()
        point.SetNthControlPointPosition(0, *place[:3])

    def _addPoint(self) -> Any:
        figures = self._panel.logic.figures
        point = figures.ensure(GRID_POINT, "vtkMRMLMarkupsFiducialNode", _("Point on the grid"))
        point.CreateDefaultDisplayNodes()
        display = point.GetDisplayNode()
        display.SetPointLabelsVisibility(False)
        display.SetSelectedColor(1, 0.55, 0.1)
        if view := MapViews.node(MapViews.GRID):
            display.AddViewNodeID(view.GetID())
        point.AddControlPoint(0, 0, 0)
        point.SetFixedNumberOfControlPoints(True)
        return point

    def _show(self) -> None:
        grid, figures = self._grid(), self._panel.logic.figures
        count = max(min(grid["latent"], _SLIDERS), *grid["axes"]) if grid else 0
        isIdle = self._panel.job is None
        self._ui.meanButton.enabled = isIdle and grid is not None
        for axis, slider in enumerate(self._sliders):
            slider.enabled = isIdle and axis < count
        if not (self._frame or self._isMoving):
            brain = figures.node(BRAIN)
            shown = json.loads(brain.GetAttribute(STEPS) or "[]") if brain else []
            self._steps = [*shown, *[0.0] * count][:count]
            self._placeSliders()
        if (point := figures.node(GRID_POINT)) is not self._point:
            self._panel.removeObservers(self._onDragged)
            self._point = point
            if point:
                self._panel.addObserver(point, point.PointModifiedEvent, self._onDragged)
