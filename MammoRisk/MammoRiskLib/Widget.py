"""The MammoRisk panel."""

import functools
from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib import Nodes, Views
from LatentImagingLib.Panel import Panel
from mammo_risk.scores import Scores
from MammoRiskLib.Logic import VIEW
from MammoRiskLib.Result import HEAT_MAPS, Result

_INPUT = "InputVolume"
_MODELS = {"densityModel": "DensityModel", "textureModel": "TextureModel"}


class Widget(Panel):
    def connectWidgets(self) -> None:
        ui, parameters = self.ui, self.parameters
        parameters.bindNode(_INPUT, ui.inputSelector)
        parameters.bindValue("SpacingMm", ui.spacingSpinBox)
        parameters.bindValue("Overlay", ui.overlayComboBox)
        for argument, name in _MODELS.items():
            parameters.bindPath(name, getattr(ui, f"{argument}Path"))
        parameters.onChange(self._showState)
        ui.analyzeButton.connect("clicked()", lambda: self._analyze(parameters.reference(_INPUT)))
        ui.openButton.connect("clicked()", self._open)
        ui.inputSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._showVolume)
        ui.overlayComboBox.connect("currentIndexChanged(int)", self._showOverlay)
        self._onScreen = None
        if layers := Views.layersOf(VIEW):
            self.addObserver(layers, vtk.vtkCommand.ModifiedEvent, self.onSceneEvent)

    def onSceneChanged(self) -> None:
        """Follow the image on screen, so that no image is seen under another's overlay."""
        layers = Views.layersOf(VIEW)
        shown = (
            slicer.mrmlScene.GetNodeByID(layers.GetBackgroundVolumeID() or "") if layers else None
        )
        if self.parent.isEntered and shown is not self._onScreen:
            self._onScreen = shown
            if shown and Nodes.isScan(shown) and shown is not self.parameters.reference(_INPUT):
                self.parameters.setReference(_INPUT, shown)
                self._showOverlay()
        if self.parameters.reference(_INPUT) is None:
            volumes = slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")
            self.parameters.setReference(_INPUT, next(filter(Nodes.isScan, volumes), None))
        super().onSceneChanged()

    def _open(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.parent, _("Open a mammogram")):
            self._analyze(path)

    def _analyze(self, image: Any) -> None:
        spacing = self.parameters.get("SpacingMm") or None
        begin = functools.partial(self.logic.analyze, image, spacingMm=spacing, **self._models())
        self.start(begin, self._onAnalyzed)

    def _onAnalyzed(self, result: Result) -> None:
        self.parameters.setReference(_INPUT, result.volume)
        self.parameters.show()
        self._showOverlay()

    def _models(self) -> dict[str, str | None]:
        self.parameters.storePaths()
        return {argument: self.parameters.get(name) or None for argument, name in _MODELS.items()}

    def _showVolume(self, volume: Any) -> None:
        if volume and Nodes.isScan(volume) and self.parameters.editable:
            self.logic.show(volume, self._heatMap())

    def _showOverlay(self) -> None:
        volume = self.parameters.reference(_INPUT)
        if volume and self.parameters.editable:
            self.logic.show(volume, self._heatMap(), fit=False)

    def _heatMap(self) -> str | None:
        return (None, *HEAT_MAPS)[self.ui.overlayComboBox.currentIndex]

    def _showState(self) -> None:
        ui, volume = self.ui, self.parameters.reference(_INPUT)
        result = self.logic.result(volume)
        ui.analyzeButton.enabled = volume is not None and self.job is None
        ui.openButton.enabled = self.job is None
        ui.resultsSection.visible = result is not None
        if result:
            self._showScores(result.scores)
        try:
            cards = self.logic.modelCards(*map(self.parameters.get, _MODELS.values()))
            ui.cardsLabel.text = "\n\n".join(map(str, cards))
        except InputError as error:
            ui.cardsLabel.text = str(error)

    def _showScores(self, scores: Scores) -> None:
        ui = self.ui
        ui.pmdLabel.text = f"{scores.pmd_percent:.1f} %"
        estimates = {
            "dense": _("Dense (ACR c or d), estimated from this view"),
            "not dense": _("Not dense (ACR a or b), estimated from this view"),
        }
        ui.estimateLabel.text = estimates.get(scores.dense_estimate or "", _("Not available"))
        ui.areasLabel.text = (
            _("Unknown without a pixel size")
            if scores.dense_cm2 is None
            else _("{0:.1f} cm² dense of {1:.1f} cm² (pixel size: {2})").format(
                scores.dense_cm2, scores.breast_cm2, scores.spacing_source
            )
        )
        ui.textureLabel.text = _(
            "{0:.3f}, at percentile {1:.0f} of the model's controls.\nThe model's AUC is {2}."
        ).format(scores.texture_score, scores.texture_percentile, scores.texture_model_auc)
        ui.flagsLabel.text = "\n".join(f"• {flag}" for flag in scores.flags)
        ui.flagsLabel.visible = bool(scores.flags)
