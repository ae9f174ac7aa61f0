"""The parts of the panel that work on the map: morph, new scan, prediction, comparison, export."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qt
import slicer
from slicer.i18n import tr as _

from manifold_vae.exploring.selection import MOST_PICTURED
from manifold_vae.maps.cohort_map import scan_names
from ManifoldVAELib import Export, MapViews
from ManifoldVAELib import Outputs as O

if TYPE_CHECKING:
    from ManifoldVAELib.Widget import ManifoldVAEWidget

_SUMMARIES = {
    "morph": O.MORPH,
    "projection": O.PROJECTION,
    "prediction": O.PREDICTION,
    "comparison": O.COMPARISON,
}
_NEW_SCAN = "NewScanInput"


class ExploreSection:
    def __init__(self, panel: "ManifoldVAEWidget") -> None:
        self._panel, self._logic, self._ui = panel, panel.logic, panel.ui
        self._names: list[str] = []
        self._actions = {
            "back": lambda: self._logic.storedMap.show(),
            "morph": self._morph,
            "morphAlong": self._morphAlong,
            "project": lambda: self._run(self._logic.project, self._newScan()),
            "projectFile": self._projectFile,
            "predict": self._predict,
            "compare": self._compare,
        }
        for name, action in (self._actions | {"export": self._export}).items():
            getattr(self._ui, f"{name}Button").connect("clicked()", action)
        self._ends = {"MorphFrom": self._ui.fromComboBox, "MorphTo": self._ui.toComboBox}
        for name, box in self._ends.items():
            box.connect(
                "currentTextChanged(QString)", functools.partial(panel.parameters.set, name)
            )
        panel.parameters.onChange(self._show)
        panel.parameters.bindValue("change", self._ui.changeSpinBox)
        panel.parameters.bindNode(_NEW_SCAN, self._ui.newScanSelector)

    def select(self, names: list[str]) -> None:
        with self._panel.reportingErrors():
            self._logic.select(names, self._panel.colors.matchingTable())
            note = _(" The first {} are pictured.").format(MOST_PICTURED)
            self._ui.statusLabel.text = _("Selected {} scans.").format(len(names)) + (
                note if len(names) > MOST_PICTURED else ""
            )

    def _run(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        """The result's summary is a note in the scene, which `_show` displays."""
        self._panel.start(functools.partial(method, *arguments, **options), lambda result: None)

    def _newScan(self) -> Any:
        return self._panel.parameters.reference(_NEW_SCAN)

    def _column(self) -> tuple[Any, str | None]:
        return self._panel.colors.table(), self._panel.colors.column()

    def _morph(self) -> None:
        ends = self._ui.fromComboBox.currentText, self._ui.toComboBox.currentText
        self._run(self._logic.morph, *ends)

    def _morphAlong(self) -> None:
        start, change = self._ui.fromComboBox.currentText, self._ui.changeSpinBox.value
        self._run(self._logic.morphAlong, start, *self._column(), change)

    def _projectFile(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self._panel.parent, _("Project a scan")):
            self._run(self._logic.project, path)

    def _predict(self) -> None:
        panel, asClasses = self._panel, self._ui.classesCheckBox.checked
        if not self._ui.labelsCheckBox.checked:
            seed = self._ui.seedSpinBox.value
            self._run(self._logic.predict, *self._column(), asClasses=asClasses, seed=seed)
            return
        question = _("With labels, this trains six models: one for each fold, and one to keep.")
        if slicer.util.confirmOkCancelDisplay(question):
            arguments = *self._column(), panel.scans.ticked()
            begin = functools.partial(
                self._logic.trainAndPredict, *arguments, asClasses=asClasses, **panel.settings()
            )
            panel.start(begin, self._onTrained)

    def _onTrained(self, prediction: Any) -> None:
        panel, model = self._panel, self._logic.storedMap.model()
        panel.models.choose(model)
        panel.colors.apply()

        def backToThePrediction(grid: Any) -> None:
            MapViews.enter(MapViews.PREDICTING)
            MapViews.showChart(self._logic.figures.node(O.PREDICTION_CHART))

        panel.start(functools.partial(self._logic.grid, model), backToThePrediction)

    def _compare(self) -> None:
        ui = self._ui
        options = {"asClasses": ui.classesCheckBox.checked, "seed": ui.seedSpinBox.value}
        self._run(self._logic.compare, *self._column(), **options)

    def _export(self) -> None:
        folder = qt.QFileDialog.getExistingDirectory(self._panel.parent, _("Export to a folder"))
        if not folder:
            return
        with self._panel.reportingErrors():
            names = Export.results(self._logic.figures).file_names()
            taken = [name for name in names if Path(folder, name).exists()]
            question = _("The folder already holds {}. Replace them?").format(", ".join(taken))
            if not taken or slicer.util.confirmOkCancelDisplay(question):
                done = _("Wrote {} files to {}").format(len(names), folder)
                begin = functools.partial(self._logic.export, folder)
                self._panel.start(begin, lambda paths: self._ui.statusLabel.setText(done))

    def _show(self) -> None:
        ui, stored, isIdle = self._ui, self._logic.storedMap, self._panel.job is None
        names = scan_names(stored.subjects()) if stored.exists else []
        for default, (name, box) in enumerate(self._ends.items()):
            if names != self._names:
                box.clear()
                box.addItems(names)
            chosen = self._panel.parameters.get(name)
            box.currentIndex = names.index(chosen) if chosen in names else default
        self._names = names
        hasColumn = all(self._column())
        needs = {"morphAlong": hasColumn, "predict": hasColumn, "project": bool(self._newScan())}
        for name in self._actions:
            isReady = isIdle and stored.exists and needs.get(name, True)
            getattr(ui, f"{name}Button").enabled = isReady
        ui.exportButton.enabled = isIdle
        for name, role in _SUMMARIES.items():
            label = getattr(ui, f"{name}Label")
            label.text = self._logic.figures.note(role, "")
            label.visible = bool(label.text)
