"""An exam's numbers, its prior, and the buttons that write them out."""

import functools
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from mammo_risk import summary
from mammo_risk.exam import Exam
from MammoRiskLib import Inputs, Results

_PRIOR = "MammoRisk.Prior"
_AUTOMATIC_COLUMN, _AREA_COLUMNS = 2, (3, 4)


class ResultsSection:
    def __init__(self, panel: Any) -> None:
        self._panel, self._ui = panel, panel.ui
        self._priors: list[tuple[str, Any]] = []
        table = panel.ui.viewTable
        table.columnCount = len(summary.VIEW_COLUMNS)
        table.setHorizontalHeaderLabels(list(summary.VIEW_COLUMNS))
        table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.horizontalHeader().stretchLastSection = True
        table.verticalHeader().setSectionResizeMode(qt.QHeaderView.ResizeToContents)
        table.verticalHeader().hide()
        table.connect("itemSelectionChanged()", self._onRow)
        panel.ui.priorComboBox.connect("currentIndexChanged(int)", self._onPrior)
        panel.ui.reportButton.connect("clicked()", self._saveReport)
        panel.ui.exportButton.connect("clicked()", self._exportDicom)
        panel.parameters.onChange(self.show)

    def prior(self, exam: Exam) -> Exam | None:
        """The one that the reader chose for this exam, else the patient's latest."""
        volumes = (view.key.segmentation.GetNodeReference(_PRIOR) for view in exam.views)
        if chosen := self._panel.logic.exam(next(filter(None, volumes), None)):
            return chosen if _canBePrior(chosen, exam) else None
        return self._panel.logic.prior(exam)

    def show(self) -> None:
        ui, exam = self._ui, self._panel.exam
        ui.resultsSection.visible = exam is not None
        if exam is None:
            return
        prior = self.prior(exam)
        ui.pmdLabel.text = summary.density_text(exam)
        ui.estimateLabel.text = summary.estimate_text(exam)
        ui.breastsLabel.text = summary.breasts_text(exam)
        ui.asymmetryLabel.text = summary.asymmetry_text(exam)
        ui.changeLabel.text = summary.change_text(exam, prior)
        ui.textureLabel.text = summary.texture_text(exam)
        ui.flagsLabel.text = "\n".join(f"• {line}" for line in summary.flag_lines(exam))
        self._showViews(exam)
        self._showPriors(exam, prior)
        ui.reportButton.enabled = self._panel.job is None
        isDicom = all(view.origin.instance for view in exam.views)
        ui.exportButton.enabled = self._panel.job is None and isDicom

    def _showViews(self, exam: Exam) -> None:
        table, views = self._ui.viewTable, summary.in_hanging_order(exam)
        table.rowCount = len(views)
        for row, view in enumerate(views):
            automatic = view.key.automatic if view.key.isCorrected else None
            for column, text in enumerate(summary.view_row(exam, view, automatic)):
                if item := table.item(row, column):
                    item.setText(text)
                else:
                    table.setItem(row, column, qt.QTableWidgetItem(text))
            if view.key.volume is self._panel.volume and table.currentRow() != row:
                table.selectRow(row)
        table.setColumnHidden(_AUTOMATIC_COLUMN, not any(view.key.isCorrected for view in views))
        for column in _AREA_COLUMNS:
            table.setColumnHidden(column, all(view.scores.breast_cm2 is None for view in views))
        header = table.horizontalHeader().sizeHint.height()
        table.minimumHeight = table.maximumHeight = header + table.verticalHeader().length() + 4

    def _showPriors(self, exam: Exam, prior: Exam | None) -> None:
        ui = self._ui
        others = [other for other in self._panel.logic.exams() if _canBePrior(other, exam)]
        priors = [(Inputs.examTitle(other), other.views[0].key.volume) for other in others]
        if priors != self._priors or not ui.priorComboBox.count:
            self._priors = priors
            ui.priorComboBox.clear()
            ui.priorComboBox.addItems(
                [_("The latest by its tags"), *(title for title, _v in priors)]
            )
        volumes = [volume for _title, volume in priors]
        ui.priorComboBox.currentIndex = 1 + volumes.index(prior.views[0].key.volume) if prior else 0
        ui.priorCaption.visible = ui.priorComboBox.visible = bool(priors)
        ui.changeCaption.visible = ui.changeLabel.visible = prior is not None

    def _onRow(self) -> None:
        panel, row = self._panel, self._ui.viewTable.currentRow()
        if panel.parameters.editable and panel.exam and row >= 0:
            panel.choose(summary.in_hanging_order(panel.exam)[row].key.volume)

    def _onPrior(self, index: int) -> None:
        if self._panel.parameters.editable and self._panel.exam:
            volumeId = self._priors[index - 1][1].GetID() if index > 0 else None
            for result in Results.resultsIn(self._panel.exam):
                result.segmentation.SetNodeReferenceID(_PRIOR, volumeId)
            self._panel.parameters.show()

    def _saveReport(self) -> None:
        panel, exam = self._panel, self._panel.exam
        offered = f"{slicer.app.defaultScenePath}/density-report.html"
        if path := qt.QFileDialog.getSaveFileName(
            panel.parent, _("Save the report"), offered, "HTML (*.html)"
        ):
            begin = functools.partial(panel.logic.writeReport, exam, path, self.prior(exam))
            panel.start(begin, self._onReport)

    def _onReport(self, path: Path) -> None:
        self._ui.statusLabel.text = _("Saved {}").format(path)
        qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(path)))

    def _exportDicom(self) -> None:
        panel = self._panel
        if folder := qt.QFileDialog.getExistingDirectory(panel.parent, _("Export DICOM to")):

            def onExported(files: list[Path]) -> None:
                self._ui.statusLabel.text = _("Wrote {} files to {}").format(len(files), folder)

            panel.start(functools.partial(panel.logic.exportDicom, panel.exam, folder), onExported)


def _canBePrior(other: Exam, exam: Exam) -> bool:
    isLater = "" < exam.date < other.date
    return other.patient == exam.patient and not isLater and other.views[0].key != exam.views[0].key
