"""Choosing a study straight from Slicer's DICOM database."""

from typing import Any

from slicer.i18n import tr as _

from MammoRiskLib import Database


class DatabaseSection:
    """The choice is this computer's and lasts until it is analyzed, so no scene keeps it."""

    def __init__(self, panel: Any) -> None:
        self._panel, self._ui = panel, panel.ui
        self._studies: list[Database.Study] | None = None
        panel.ui.patientLineEdit.connect("editingFinished()", self.search)
        panel.ui.databaseComboBox.connect(
            "currentIndexChanged(int)", lambda index: panel.parameters.show()
        )

    def chosen(self) -> Database.Study | None:
        index = self._ui.databaseComboBox.currentIndex
        return self._studies[index - 1] if self._studies and index > 0 else None

    def forgetChoice(self) -> None:
        self._ui.databaseComboBox.currentIndex = 0

    def search(self) -> None:
        ui = self._ui
        studies = self._panel.logic.databaseStudies(ui.patientLineEdit.text)
        if studies != self._studies:
            ui.databaseComboBox.clear()
            self._studies = studies
            prompt = _("Choose a study ({})") if studies else _("No mammography study found")
            ui.databaseComboBox.addItems([prompt.format(len(studies)), *map(str, studies)])
        hasPatients = Database.hasPatients()
        for widget in (ui.databaseCaption, ui.patientLineEdit, ui.databaseComboBox):
            widget.visible = hasPatients
