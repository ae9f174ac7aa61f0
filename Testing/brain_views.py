"""Reading and using the ManifoldVAE module's views, in the test host."""

import numpy as np
import vtk


def array(panel, role):
    import slicer

    return slicer.util.arrayFromVolume(panel.logic.figures.node(role)).copy()


def likeness(host, view, image):
    """How well a view shows this image, the same way up."""
    import slicer

    host.render_slice(view, image.shape[::-1])
    slicer.app.layoutManager().sliceWidget(view).fitSliceToBackground()
    rendered = host.render_slice(view, image.shape[::-1])[..., 0]
    return np.corrcoef(rendered.ravel(), image.ravel())[0, 1]


def shown_table(slicer):
    from ManifoldVAELib.Tables import columnsOf

    view = slicer.mrmlScene.GetSingletonNode("LatentTable", "vtkMRMLTableViewNode")
    return columnsOf(view.GetTableNode())


def select_points(host, slicer, rows_by_series):
    plot = slicer.app.layoutManager().plotWidget(0)
    chart = plot.mrmlPlotViewNode().GetPlotChartNode()
    ids, selections, names = vtk.vtkStringArray(), vtk.vtkCollection(), []
    for index, rows in rows_by_series.items():
        series = chart.GetNthPlotSeriesNode(index)
        ids.InsertNextValue(series.GetID())
        selections.AddItem(selection := vtk.vtkIdTypeArray())
        for row in rows:
            selection.InsertNextValue(row)
            names.append(series.GetTableNode().GetCellText(row, 2))
    plot.plotView().dataSelected(ids, selections)
    host.process_events()
    return sorted(names)
