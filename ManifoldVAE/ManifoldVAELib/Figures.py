"""The paper's figures as nodes. Each has one node, which the next figure of its kind redraws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib import Nodes
from manifold_vae.clinical.colouring import Group
from ManifoldVAELib import MapViews
from ManifoldVAELib.Charts import Series, setSeries

GRID, THUMBNAILS, MAP_TABLE, MAP_CHART, LOSS_CHART = (
    "Grid",
    "Thumbnails",
    "MapTable",
    "MapChart",
    "LossChart",
)
_BLUE, _ORANGE = (0.0, 0.45, 0.7), (0.9, 0.5, 0.0)


class Figures:
    def __init__(self, parameterNode: Any) -> None:
        self._parameterNode = parameterNode

    def node(self, role: str) -> Any:
        return self._parameterNode.GetNodeReference(role)

    def drawGrid(self, picture: np.ndarray) -> Any:
        return self._drawPicture(GRID, _("Latent grid"), MapViews.GRID_VIEW, picture)

    def drawMap(
        self, subjects: list[str], points: np.ndarray, codes: np.ndarray, thumbnails: np.ndarray
    ) -> None:
        self._drawPicture(THUMBNAILS, _("Map of slices"), MapViews.MAP_VIEW, thumbnails)
        columns = {"subject": subjects, "x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
        columns |= {f"z{index}": values.tolist() for index, values in enumerate(codes.T)}
        Nodes.setColumns(self._output(MAP_TABLE, "vtkMRMLTableNode", _("Map coordinates")), columns)
        self.colorMap(None, [])

    def hideMap(self) -> None:
        """Take the map off the screen, where it would seem to belong to a new model's grid."""
        MapViews.clearMap(self.node(MAP_CHART))

    def mappedSubjects(self) -> list[str]:
        table = self.node(MAP_TABLE)
        if table is None:
            raise InputError(_("There is no map to color yet."))
        column = table.GetColumnIndex("subject")
        return [table.GetCellText(row, column) for row in range(table.GetNumberOfRows())]

    def colorMap(self, column: str | None, groups: Sequence[Group]) -> None:
        subjects = np.array(self.mappedSubjects())
        x, y = (slicer.util.arrayFromTableColumn(self.node(MAP_TABLE), name) for name in "xy")
        groups = groups or [Group(_("Scans"), _BLUE, list(range(len(subjects))))]
        series = [
            Series(g.label, g.color, *(values[g.members].tolist() for values in (x, y, subjects)))
            for g in groups
        ]
        chart = self._output(MAP_CHART, "vtkMRMLPlotChartNode", _("t-SNE map"))
        setSeries(chart, series)
        chart.SetTitle(_("t-SNE map by {}").format(column) if column else _("t-SNE map"))
        chart.SetLegendVisibility(column is not None)
        MapViews.showChart(chart)

    def drawLoss(self, history: Sequence[dict[str, float]]) -> None:
        if len(history) < 2:  # VTK cannot draw a line through one point.
            return
        chart = self._output(LOSS_CHART, "vtkMRMLPlotChartNode", _("Training loss"))
        iterations, training, heldOut = (
            [values[name] for values in history] for name in ("iteration", "training", "held_out")
        )
        lines = [
            (_("Training"), _BLUE, iterations, training),
            (_("Held out"), _ORANGE, iterations, heldOut),
        ]
        setSeries(chart, [Series(*line) for line in lines])
        if len(history) == 2:  # Later points leave the user's choice of layout alone.
            chart.SetXAxisTitle(_("Iteration"))
            chart.SetYAxisTitle(_("Loss per pixel"))
            MapViews.showChart(chart)

    def _output(self, role: str, className: str, name: str) -> Any:
        if self.node(role) is None:
            self._parameterNode.SetNodeReferenceID(role, Nodes.addOutput(className, name).GetID())
        return self.node(role)

    def _drawPicture(self, role: str, name: str, viewName: str, picture: np.ndarray) -> Any:
        volume = self._output(role, "vtkMRMLScalarVolumeNode", name)
        volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(Nodes.LPS_TO_RAS))
        slicer.util.updateVolumeFromArray(volume, (255 * picture[None]).round().astype(np.uint8))
        volume.CreateDefaultDisplayNodes()
        Nodes.setWindow(volume, 0, 255)
        MapViews.showPicture(viewName, volume)
        return volume
