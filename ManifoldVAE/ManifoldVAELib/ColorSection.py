"""The part of the panel that chooses a clinical column, and colors the map by it."""

from typing import Any

import qt
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.tables import as_typed
from LatentImagingLib import Nodes
from LatentImagingLib.Panel import Panel

_TABLE, _COLUMN, _MATCH, _IS_COLORED = "ClinicalTable", "ColorColumn", "MatchSummary", "IsColored"


class ColorSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._ui, self._parameters = panel, panel.ui, panel.parameters
        self._columns: list[str] = []
        self._parameters.bindNode(_TABLE, self._ui.tableSelector)
        self._ui.tableSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._onTableChosen)
        self._ui.tableButton.connect("clicked()", self._open)
        self._ui.columnComboBox.connect("currentIndexChanged(int)", self._onColumnChosen)
        self._parameters.onChange(self._show)

    def table(self) -> Any:
        return self._parameters.reference(_TABLE)

    def matchingTable(self) -> Any:
        """The table, if it has rows for the map's scans."""
        return self.table() if self._parameters.get(_IS_COLORED) else None

    def apply(self) -> None:
        """Color the map, if there is one, as the parameters say."""
        logic, table, column = self._panel.logic, self.table(), self.column()
        if not self._parameters.editable or not logic.storedMap.exists:
            return
        summary, isColored = "", False
        if table and column:
            try:
                match = logic.colorMap(table, column)
                summary, isColored = str(match), True
            except InputError as error:
                summary = str(error)
        if not isColored:
            logic.storedMap.color(None, [])
        self._parameters.set(_MATCH, summary)
        self._parameters.set(_IS_COLORED, isColored)

    def column(self) -> str | None:
        """The chosen column; failing that, age, or the first after the ids."""
        chosen = self._parameters.get(_COLUMN)
        ages = [name for name in self._columns if name.casefold() == "age"]
        return chosen if chosen in self._columns else next(iter(ages + self._columns[1:]), None)

    def _open(self) -> None:
        kinds = _("Tables") + " (*.csv *.tsv *.txt *.xlsx)"
        if path := qt.QFileDialog.getOpenFileName(self._panel.parent, _("Open a table"), "", kinds):
            with self._panel.reportingErrors():
                self._parameters.setReference(_TABLE, self._panel.logic.loadTable(path))
                self.apply()

    def _onTableChosen(self, table: Any) -> None:
        self.apply()

    def _onColumnChosen(self, index: int) -> None:
        if self._parameters.editable and index >= 0:
            self._parameters.set(_COLUMN, self._columns[index])
            self.apply()

    def _show(self) -> None:
        table = self.table()
        count = table.GetNumberOfColumns() if table else 0
        names = (as_typed(table.GetColumnName(index)).strip() for index in range(count))
        columns = list(filter(None, names))
        if columns != self._columns:
            self._columns = columns
            self._ui.columnComboBox.clear()
            self._ui.columnComboBox.addItems(columns)
        column = self.column()
        self._ui.columnComboBox.currentIndex = columns.index(column) if column else -1
        doubt = table.GetAttribute(Nodes.TABLE_DOUBT) if table else None  # A match repeats it.
        self._ui.matchLabel.text = self._parameters.get(_MATCH) or doubt or ""
