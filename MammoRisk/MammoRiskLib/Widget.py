"""The MammoRisk panel. Its sections are in files of their own."""

from typing import Any

import slicer
import vtk

from LatentImagingLib import Nodes, Views
from LatentImagingLib.Panel import Panel
from mammo_risk.exam import Exam
from MammoRiskLib import Hanging
from MammoRiskLib.CohortSection import CohortSection
from MammoRiskLib.CorrectionSection import CorrectionSection
from MammoRiskLib.DatabaseSection import DatabaseSection
from MammoRiskLib.HeatMaps import HEAT_MAPS
from MammoRiskLib.InputSection import InputSection
from MammoRiskLib.Logic import MammoRiskLogic
from MammoRiskLib.ModelSection import ModelSection
from MammoRiskLib.Result import Result
from MammoRiskLib.ResultsSection import ResultsSection

_VOLUME = "InputVolume"


class MammoRiskWidget(Panel):
    logicClass = MammoRiskLogic

    def connectWidgets(self) -> None:
        self.parameters.bindValue("SpacingMm", self.ui.spacingSpinBox)
        self.parameters.bindValue("Overlay", self.ui.overlayComboBox)
        self.ui.overlayComboBox.connect("currentIndexChanged(int)", self._showOverlays)
        self.inputs = InputSection(self)
        self.database = DatabaseSection(self)
        self.results = ResultsSection(self)
        self.corrections = CorrectionSection(self)
        self.cohort = CohortSection(self)
        self.models = ModelSection(self)
        self._onScreen = None

    @property
    def volume(self) -> Any:
        """The view that is being read. Its exam is the one in the panel."""
        return self.parameters.reference(_VOLUME)

    @property
    def result(self) -> Result | None:
        return self.logic.result(self.volume)

    @property
    def exam(self) -> Exam | None:
        return self.logic.exam(self.volume)

    def choose(self, volume: Any, fit: bool = True) -> None:
        self.parameters.setReference(_VOLUME, volume)
        self.logic.show(volume, self._heatMap(), fit)
        self._onScreen = self._inRedView()

    def settings(self) -> dict[str, Any]:
        """For the Logic methods that score images."""
        return {"spacingMm": self.parameters.get("SpacingMm") or None, **self.models.chosen()}

    def enter(self) -> None:
        super().enter()
        self.database.search()
        self.corrections.onEnter()

    def cleanup(self) -> None:
        self.corrections.cleanup()
        super().cleanup()

    def onSceneChanged(self) -> None:
        """Follow the image on screen, so that no image is seen beside another's numbers."""
        shown = self._inRedView()
        if self.parent.isEntered and shown is not self._onScreen:
            self._onScreen = shown
            if shown and Nodes.isScan(shown) and shown is not self.volume:
                self.inputs.forgetTicks()
                self.choose(shown, fit=Hanging.isHanging())
        if self.volume is None:
            self.parameters.setReference(_VOLUME, next(iter(self.logic.images()), None))
        for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
            if not self.hasObserver(layers, vtk.vtkCommand.ModifiedEvent, self.onSceneEvent):
                self.addObserver(layers, vtk.vtkCommand.ModifiedEvent, self.onSceneEvent)
        self.models.adoptFiles()
        self.corrections.watchResults()
        self._showOverlays()
        super().onSceneChanged()

    def _showOverlays(self) -> None:
        if self.parameters.editable:
            Hanging.showOverlays(self._heatMap())

    def _heatMap(self) -> str | None:
        return (None, *HEAT_MAPS)[self.parameters.get("Overlay", 0)]

    def _inRedView(self) -> Any:
        layers = Views.layersOf(Hanging.VIEW)
        return layers and slicer.mrmlScene.GetNodeByID(layers.GetBackgroundVolumeID() or "")
