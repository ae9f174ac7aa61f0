"""Between plots and Slicer's chart nodes."""

from collections.abc import Sequence
from typing import Any

import slicer

from latent_common.tables import as_typed
from LatentImagingLib import Nodes
from manifold_vae.maps.plots import Plot, Series
from ManifoldVAELib import MapViews
from ManifoldVAELib.Tables import columnsOf

_LABELS = "subject"


def setPlot(chart: Any, plot: Plot) -> None:
    """Make the chart show exactly this, reusing its nodes and leaving no spare one behind."""
    if view := MapViews.plotView():
        view.RemovePlotSelections()  # They are row numbers, which are about to lose their meaning.
    removeSeries(chart, len(plot.series))
    for index, series in enumerate(plot.series):
        _setSeries(chart.GetNthPlotSeriesNode(index) or _addSeries(chart, index), series)
    with slicer.util.NodeModify(chart):
        chart.SetTitle(plot.title)
        chart.SetXAxisTitle(plot.x_label)
        chart.SetYAxisTitle(plot.y_label)
        chart.SetLegendVisibility(len(plot.series) > 1)
        # Slicer's plot view keeps its axes when a series' data changes, so they are set here.
        chart.SetXAxisRangeAuto(False)
        chart.SetYAxisRangeAuto(False)
        chart.SetXAxisRange(*_paddedRange([x for series in plot.series for x in series.x]))
        chart.SetYAxisRange(*_paddedRange([y for series in plot.series for y in series.y]))


def plotOf(chart: Any) -> Plot:
    """With the titles and colours that the user may have changed in the Plots module."""
    series = []
    for node in map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes())):
        if node and node.GetTableNode():
            columns = columnsOf(node.GetTableNode())
            values = columns[node.GetXColumnName()], columns[node.GetYColumnName()]
            standsOut = node.GetMarkerStyle() == node.MarkerStyleDiamond
            series.append(
                Series(node.GetName(), node.GetColor(), *values, columns.get(_LABELS), standsOut)
            )
    return Plot(chart.GetTitle(), series, chart.GetXAxisTitle() or "", chart.GetYAxisTitle() or "")


def removeSeries(chart: Any, keep: int = 0) -> None:
    while chart.GetNumberOfPlotSeriesNodes() > keep:
        spare = chart.GetNthPlotSeriesNode(keep)
        chart.RemoveNthPlotSeriesNodeID(keep)
        if spare:
            slicer.mrmlScene.RemoveNode(spare.GetTableNode())
            slicer.mrmlScene.RemoveNode(spare)


def selectedNames(seriesIds: Any, selections: Any) -> list[str]:
    """From the arguments of a plot view's `dataSelected`: series ids, and row numbers for each."""
    names = []
    for index in range(seriesIds.GetNumberOfValues()):
        node = slicer.mrmlScene.GetNodeByID(seriesIds.GetValue(index))
        labels = node.GetTableNode().GetTable().GetColumnByName(_LABELS)
        if labels is not None and node.GetMarkerStyle() != node.MarkerStyleDiamond:
            rows = selections.GetItemAsObject(index)
            names += [labels.GetValue(rows.GetValue(i)) for i in range(rows.GetNumberOfValues())]
    return list(dict.fromkeys(map(as_typed, names)))


def _setSeries(node: Any, series: Series) -> None:
    isPoints = series.labels is not None
    columns: dict[str, Sequence[Any]] = {"x": series.x, "y": series.y}
    if series.labels:
        columns[_LABELS] = series.labels
    if len(series.x) == 1:  # At each repaint VTK would log an error for a line of one point.
        columns = {name: [*values] * 2 for name, values in columns.items()}
    Nodes.setColumns(node.GetTableNode(), columns)
    marker = node.MarkerStyleDiamond if series.stands_out else node.MarkerStyleCircle
    with slicer.util.NodeModify(node):
        node.SetName(series.name)
        node.SetColor(*series.color)
        node.SetXColumnName("x")
        node.SetYColumnName("y")
        node.SetLabelColumnName(_LABELS if isPoints else "")
        node.SetLineStyle(node.LineStyleNone if isPoints else node.LineStyleSolid)
        node.SetMarkerStyle(marker if isPoints else node.MarkerStyleNone)
        node.SetMarkerSize(18 if series.stands_out else 9)


def _paddedRange(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = 0.05 * (high - low) or 1
    return low - margin, high + margin


def _addSeries(chart: Any, index: int) -> Any:
    table = Nodes.addOutput("vtkMRMLTableNode", f"{chart.GetName()} series")
    Nodes.setColumns(table, {"x": [], "y": []})
    node = Nodes.addOutput("vtkMRMLPlotSeriesNode", "Series")
    node.SetPlotType(node.PlotTypeScatter)
    node.SetAndObserveTableNodeID(table.GetID())
    chart.SetAndObserveNthPlotSeriesNodeID(index, node.GetID())
    return node
