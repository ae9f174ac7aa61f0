"""The module's results in the scene. Each role has one node, which the next result redraws."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from LatentImagingLib import Nodes
from LatentImagingLib.Parameters import Parameters
from manifold_vae.maps.images import signed_colours
from manifold_vae.maps.plots import Plot
from ManifoldVAELib import Charts

# The roles of the parameter node's references, and the names of its notes. Scenes hold them.
SHEET, SHEET_TABLE, LOSS_CHART = "Sheet", "SheetTable", "LossChart"
GRID_MODEL, MAP_MODEL = "GridModel", "MapModel"
GRID, GRID_POINT, BRAIN, RENDERING = "Grid", "GridPoint", "Brain", "Rendering"
THUMBNAILS, MAP_TABLE, MAP_CHART, MAP_IMAGES = "Thumbnails", "MapTable", "MapChart", "MapImages"
SELECTION, SELECTION_TABLE = "Selection", "SelectionTable"
MORPH, MORPH_DIFFERENCE, MORPH_BROWSER = "Morph", "MorphDifference", "MorphBrowser"
NEW_SCAN, RECONSTRUCTION, RESIDUAL = "NewScan", "Reconstruction", "Residual"
PROJECTION, PREDICTION, COMPARISON = "Projection", "Prediction", "Comparison"
PREDICTION_CHART, MEASURES, RULE = "PredictionChart", "Measures", "Rule"
COMPARISON_PICTURE, COMPARISON_PLOTS = "ComparisonPicture", "ComparisonPlots"
_DIFFERENCE_COLORS = "DifferenceColors"


class Outputs:
    def __init__(self, parameterNode: Any) -> None:
        self._parameters = Parameters()
        self._parameters.node = parameterNode

    def node(self, role: str) -> Any:
        return self._parameters.reference(role)

    def setNode(self, role: str, node: Any) -> None:
        self._parameters.setReference(role, node)

    def note(self, role: str, default: Any = None) -> Any:
        """What is known of a result beside its node, such as its summary."""
        return self._parameters.get(f"{role}Note", default)

    def setNote(self, role: str, value: Any) -> None:
        self._parameters.set(f"{role}Note", value)

    def ensure(self, role: str, className: str, name: str) -> Any:
        if self.node(role) is None:
            self.setNode(role, Nodes.addOutput(className, name))
        return self.node(role)

    def remove(self, *roles: str) -> None:
        for role in roles:
            self._parameters.node.UnsetParameter(f"{role}Note")
            if node := self.node(role):
                if node.IsA("vtkMRMLPlotChartNode"):
                    Charts.removeSeries(node)
                slicer.mrmlScene.RemoveNode(node)

    def table(self, role: str, name: str, columns: Mapping[str, Sequence[Any]]) -> Any:
        node = self.ensure(role, "vtkMRMLTableNode", name)
        Nodes.setColumns(node, columns)
        node.SetLocked(True)
        return node

    def chart(self, role: str, name: str, plot: Plot) -> Any:
        Charts.setPlot(self.ensure(role, "vtkMRMLPlotChartNode", name), plot)
        return self.node(role)

    def picture(self, role: str, name: str, picture: np.ndarray) -> Any:
        """Bytes, grey or RGB, as an axial slice with pixels of 1 mm."""
        return self.volume(role, name, picture[None], np.eye(4), (0, 255))

    def brain(self, role: str, name: str, image: np.ndarray, toLps: np.ndarray) -> Any:
        return self.volume(role, name, np.array(image, ndmin=3), toLps, (0, 1))

    def difference(
        self, role: str, name: str, image: np.ndarray, toLps: np.ndarray, largest: float
    ) -> Any:
        node = self.volume(role, name, np.array(image, ndmin=3), toLps, (-largest, largest))
        node.GetDisplayNode().SetAndObserveColorNodeID(self._differenceColors().GetID())
        return node

    def volume(
        self, role: str, name: str, voxels: np.ndarray, toLps: np.ndarray, window: Sequence[float]
    ) -> Any:
        kind = "Vector" if voxels.ndim == 4 else "Scalar"
        node = self.ensure(role, f"vtkMRML{kind}VolumeNode", name)
        if kind == "Vector":
            node.SetVoxelVectorType(node.VoxelVectorTypeColorRGB)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(Nodes.LPS_TO_RAS @ toLps))
        node.CreateDefaultDisplayNodes()
        Nodes.setWindow(node, *window)  # First, or Slicer would make a histogram of the voxels.
        slicer.util.updateVolumeFromArray(node, voxels)
        return node

    def _differenceColors(self) -> Any:
        if self.node(_DIFFERENCE_COLORS) is None:
            colors = self.ensure(_DIFFERENCE_COLORS, "vtkMRMLColorTableNode", _("Brain difference"))
            Nodes.setColors(colors, signed_colours(np.linspace(-1, 1, 256)))
        return self.node(_DIFFERENCE_COLORS)
