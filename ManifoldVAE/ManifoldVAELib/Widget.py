"""The ManifoldVAE panel."""

import functools
from collections.abc import Callable
from typing import Any

import qt
import scipy.ndimage  # noqa: F401  (as the panel opens, or it would hold up the first job)
from slicer.i18n import tr as _

from LatentImagingLib.Job import Job
from LatentImagingLib.Panel import Panel
from manifold_vae.bundled import RECIPE_NAMES
from manifold_vae.scans.slicing import PLANES, VOLUME
from ManifoldVAELib.ColorSection import ColorSection
from ManifoldVAELib.ExploreSection import ExploreSection
from ManifoldVAELib.LiveSection import LiveSection
from ManifoldVAELib.Logic import ManifoldVAELogic
from ManifoldVAELib.MapLogic import Embedding
from ManifoldVAELib.ModelSection import ModelSection
from ManifoldVAELib.Outputs import GRID_MODEL
from ManifoldVAELib.PlotPicker import PlotPicker
from ManifoldVAELib.ScanList import ScanList
from ManifoldVAELib.SheetSection import SheetSection
from ManifoldVAELib.TrainingLogic import Sheet, Training

_CONTROLS = {
    "SpinBox": ("latent", "iterations", "position", "seed", "rightAxis", "upAxis"),
    "ComboBox": ("recipe", "plane"),
    "CheckBox": ("align", "labels", "classes"),
}
_MOST_REMARKS_SHOWN = 5


class ManifoldVAEWidget(Panel):
    logicClass = ManifoldVAELogic

    def connectWidgets(self) -> None:
        ui = self.ui
        self._isTraining = False
        for kind, names in _CONTROLS.items():
            for name in names:
                self.parameters.bindValue(name, getattr(ui, name + kind))
        self.scans = ScanList(ui.scanList, self.parameters, self.logic)
        self.sheet = SheetSection(self)
        self.models = ModelSection(self)
        self.colors = ColorSection(self)
        self.live = LiveSection(self)
        self.exploring = ExploreSection(self)
        self._picker = PlotPicker(self.parameters, self.exploring.select)
        self.parameters.onChange(self._showState)
        ui.addFilesButton.connect("clicked()", self._addFiles)
        ui.addFolderButton.connect("clicked()", self._addFolder)
        ui.removeFilesButton.connect("clicked()", self.scans.removePaths)
        ui.sheetButton.connect("clicked()", self._showSheet)
        ui.trainButton.connect("clicked()", self._train)
        ui.stopButton.connect("clicked()", self._stop)
        ui.showButton.connect("clicked()", self._showFigures)

    def cleanup(self) -> None:
        self._picker.disconnect()
        Panel.cleanup(self)

    def start(self, begin: Callable[..., Job], then: Callable[[Any], None]) -> None:
        self.live.settle()
        self._isTraining = then == self._onTrained
        Panel.start(self, begin, then)

    def settings(self) -> dict[str, Any]:
        """For training."""
        ui = self.ui
        return {
            "latent": ui.latentSpinBox.value,
            "recipe": RECIPE_NAMES[ui.recipeComboBox.currentIndex],
            "iterations": ui.iterationsSpinBox.value or None,
            "seed": ui.seedSpinBox.value,
            **self._where(),
        }

    def _where(self) -> dict[str, Any]:
        return {
            "plane": PLANES[self.ui.planeComboBox.currentIndex],
            "position": self.ui.positionSpinBox.value / 100,
            "align": self.ui.alignCheckBox.checked,
        }

    def _addFiles(self) -> None:
        self.scans.addPaths(list(qt.QFileDialog.getOpenFileNames(self.parent, _("Add scans"))))

    def _addFolder(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.parent, _("Add a folder of scans")):
            self.scans.addPaths([folder])

    def _showSheet(self) -> None:
        begin = functools.partial(self.logic.contactSheet, self.scans.ticked(), **self._where())
        self.start(begin, self._onSheet)

    def _onSheet(self, sheet: Sheet) -> None:
        found = _("{} scans, {} of them doubtful.").format(len(sheet.sources), len(sheet.doubts))
        self.ui.statusLabel.text = "\n".join([found, *_remarks(_("Refused"), sheet.refused)])

    def _train(self) -> None:
        settings = self.settings()
        if self.ui.labelsCheckBox.checked and self.colors.column():
            settings |= {"table": self.colors.table(), "label": self.colors.column()}
            settings["asClasses"] = self.ui.classesCheckBox.checked
        begin = functools.partial(self.logic.train, self.scans.ticked(), **settings)
        self.start(begin, self._onTrained)

    def _stop(self) -> None:
        if self.job:
            self.job.stop()

    def _onTrained(self, training: Training) -> None:
        self.models.choose(training.model)
        self._showFigures()

    def _showFigures(self) -> None:
        """The map comes first: if the scans are refused, the figures stay as they were."""
        model, seed = self.models.current(), self.ui.seedSpinBox.value
        if inputs := self.scans.ticked():
            begin = functools.partial(self.logic.map, inputs, model=model, seed=seed)
            self.start(begin, lambda embedding: self._onMapped(model, embedding))
        else:
            self.logic.storedMap.hide()
            self._showGrid(model, _("Load or add scans to see their map as well."))

    def _onMapped(self, model: object, embedding: Embedding) -> None:
        self.colors.apply()
        lines = [_("Mapped {} scans.").format(len(embedding.subjects)), *embedding.notes]
        lines += _remarks(_("Left out"), embedding.refused)
        lines += _remarks(_("Doubtful"), embedding.doubts)
        self._showGrid(model, "\n".join(lines))

    def _showGrid(self, model: object, status: str) -> None:
        axes = self.ui.rightAxisSpinBox.value, self.ui.upAxisSpinBox.value

        def onShown(grid: Any) -> None:
            if self.models.current() == model:  # The scene will reopen with its own copy chosen.
                self.models.choose(self.logic.figures.node(GRID_MODEL))
            self.ui.statusLabel.text = status

        self.start(functools.partial(self.logic.grid, model, axes=axes), onShown)

    def _showState(self) -> None:
        ui, isIdle = self.ui, self.job is None
        ui.trainButton.enabled = ui.sheetButton.enabled = isIdle and bool(self.scans.ticked())
        ui.emptyLabel.visible = not ui.scanList.count
        ui.showButton.enabled = isIdle
        ui.stopButton.visible = self._isTraining and not isIdle
        ui.positionSpinBox.enabled = PLANES[ui.planeComboBox.currentIndex] != VOLUME
        ui.labelsCheckBox.enabled = self.colors.column() is not None


def _remarks(heading: str, remarks: list[str]) -> list[str]:
    return [f"{heading}: {len(remarks)}", *remarks[:_MOST_REMARKS_SHOWN]] if remarks else []
