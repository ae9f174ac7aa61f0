"""The ManifoldVAE panel."""

import functools

import qt
from slicer.i18n import tr as _

from LatentImagingLib.Panel import Panel
from manifold_vae.bundled import RECIPE_NAMES
from manifold_vae.scans.slicing import PLANES
from ManifoldVAELib.ColorSection import ColorSection
from ManifoldVAELib.Logic import Embedding, Training
from ManifoldVAELib.ModelSection import ModelSection
from ManifoldVAELib.ScanList import ScanList

_SPIN_BOXES = ("latent", "iterations", "position", "seed", "rightAxis", "upAxis")
_MOST_REFUSALS_SHOWN = 5


class Widget(Panel):
    def connectWidgets(self) -> None:
        ui = self.ui
        self._isTraining = False
        self.scans = ScanList(ui.scanList, self.parameters, self.logic)
        self.models = ModelSection(self)
        self.colors = ColorSection(self)
        for name in _SPIN_BOXES:
            self.parameters.bindValue(name, getattr(ui, f"{name}SpinBox"))
        for name in ("recipe", "plane"):
            self.parameters.bindValue(name, getattr(ui, f"{name}ComboBox"))
        self.parameters.onChange(self._showState)
        ui.addFilesButton.connect("clicked()", self._addFiles)
        ui.addFolderButton.connect("clicked()", self._addFolder)
        ui.removeFilesButton.connect("clicked()", self.scans.removePaths)
        ui.trainButton.connect("clicked()", self._train)
        ui.stopButton.connect("clicked()", self._stop)
        ui.showButton.connect("clicked()", self._showFigures)

    def _addFiles(self) -> None:
        self.scans.addPaths(list(qt.QFileDialog.getOpenFileNames(self.parent, _("Add scans"))))

    def _addFolder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.parent, _("Add a folder of scans")):
            self.scans.addPaths([folder])

    def _train(self) -> None:
        ui = self.ui
        begin = functools.partial(
            self.logic.train,
            self.scans.ticked(),
            latent=ui.latentSpinBox.value,
            recipe=RECIPE_NAMES[ui.recipeComboBox.currentIndex],
            iterations=ui.iterationsSpinBox.value or None,
            plane=PLANES[ui.planeComboBox.currentIndex],
            position=ui.positionSpinBox.value / 100,
            seed=ui.seedSpinBox.value,
        )
        self._isTraining = True
        self.start(begin, self._onTrained)

    def _stop(self) -> None:
        if self.job:
            self.job.stop()

    def _onTrained(self, training: Training) -> None:
        self.models.choose(training.model)
        self._showFigures()

    def _showFigures(self) -> None:
        """The map comes first: if the scans are refused, the figures stay as they were."""
        self._isTraining = False
        model, seed = self.models.current(), self.ui.seedSpinBox.value
        if inputs := self.scans.ticked():
            begin = functools.partial(self.logic.map, inputs, model=model, seed=seed)
            self.start(begin, lambda embedding: self._onMapped(model, embedding))
        else:
            self.logic.figures.hideMap()
            self._showGrid(model, _("Load or add scans to see their map as well."))

    def _onMapped(self, model: object, embedding: Embedding) -> None:
        self.colors.apply()
        lines = [_("Mapped {} scans.").format(len(embedding.subjects)), *embedding.notes]
        if embedding.refused:
            lines.append(_("Left out: {}").format(len(embedding.refused)))
        self._showGrid(model, "\n".join(lines + embedding.refused[:_MOST_REFUSALS_SHOWN]))

    def _showGrid(self, model: object, status: str) -> None:
        axes = self.ui.rightAxisSpinBox.value, self.ui.upAxisSpinBox.value
        begin = functools.partial(self.logic.grid, model, axes=axes)
        self.start(begin, lambda grid: self.ui.statusLabel.setText(status))

    def _showState(self) -> None:
        ui, isIdle = self.ui, self.job is None
        ui.trainButton.enabled = isIdle and bool(self.scans.ticked())
        ui.showButton.enabled = isIdle
        ui.stopButton.visible = self._isTraining and not isIdle
