"""Slicer plots of the map and of the training loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import slicer

from LatentImagingLib import Nodes
from manifold_vae.clinical.colouring import Color


@dataclass(frozen=True)
class Series:
    name: str
    color: Color
    x: Sequence[float]
    y: Sequence[float]
    labels: Sequence[str] | None = None
    """With labels the series is drawn as points that name themselves; without, as a line."""


def setSeries(chart: Any, series: Sequence[Series]) -> None:
    """Make the chart show exactly these, reusing its nodes and leaving no spare one behind."""
    while chart.GetNumberOfPlotSeriesNodes() > len(series):
        spare = chart.GetNthPlotSeriesNode(len(series))
        chart.RemoveNthPlotSeriesNodeID(len(series))
        if spare:
            slicer.mrmlScene.RemoveNode(spare.GetTableNode())
            slicer.mrmlScene.RemoveNode(spare)
    for index, wanted in enumerate(series):
        node = chart.GetNthPlotSeriesNode(index) or _addSeries(chart, index)
        isPoints = wanted.labels is not None
        labels = {"subject": wanted.labels} if wanted.labels else {}
        Nodes.setColumns(node.GetTableNode(), {"x": wanted.x, "y": wanted.y, **labels})
        with slicer.util.NodeModify(node):
            node.SetName(wanted.name)
            node.SetColor(*wanted.color)
            node.SetXColumnName("x")
            node.SetYColumnName("y")
            node.SetLabelColumnName("subject" if isPoints else "")
            node.SetLineStyle(node.LineStyleNone if isPoints else node.LineStyleSolid)
            node.SetMarkerStyle(node.MarkerStyleCircle if isPoints else node.MarkerStyleNone)
    # Slicer's plot view keeps its axes when a series' data changes, so they are set here.
    with slicer.util.NodeModify(chart):
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetXAxisRange(*_paddedRange([x for wanted in series for x in wanted.x]))
        chart.SetYAxisRange(*_paddedRange([y for wanted in series for y in wanted.y]))


def _paddedRange(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = 0.05 * (high - low) or 1
    return low - margin, high + margin


def _addSeries(chart: Any, index: int) -> Any:
    table = Nodes.addOutput("vtkMRMLTableNode", f"{chart.GetName()} series")
    Nodes.setColumns(table, {"x": [], "y": []})
    node = Nodes.addOutput("vtkMRMLPlotSeriesNode", "Series")
    node.SetPlotType(node.PlotTypeScatter)
    node.SetMarkerSize(9)
    node.SetAndObserveTableNodeID(table.GetID())
    chart.SetAndObserveNthPlotSeriesNodeID(index, node.GetID())
    return node
