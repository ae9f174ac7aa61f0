"""The list of the contact sheet's scans, from which each can be left out."""

from LatentImagingLib.Panel import Panel
from ManifoldVAELib.LogicBase import LEFT_OUT
from ManifoldVAELib.Outputs import SHEET_TABLE
from ManifoldVAELib.Tables import columnsOf
from ManifoldVAELib.TickList import TickList


class SheetSection:
    def __init__(self, panel: Panel) -> None:
        self._logic, self._ui = panel.logic, panel.ui
        self._list = TickList(self._ui.sheetList, self._onTicked)
        self._ui.doubtfulButton.connect("clicked()", self._leaveOutDoubtful)
        panel.parameters.onChange(self._show)

    def leftOut(self) -> set[str]:
        return set(self._logic.figures.note(LEFT_OUT, []))

    def _scans(self) -> list[tuple[str, str, str]]:
        """Source, subject and doubts."""
        table = self._logic.figures.node(SHEET_TABLE)
        columns = columnsOf(table) if table else {}
        names = "file", "subject", "doubts"
        return list(zip(*(columns.get(name, []) for name in names), strict=False))

    def _doubtful(self) -> set[str]:
        return {source for source, _subject, doubts in self._scans() if doubts}

    def _leaveOutDoubtful(self) -> None:
        self._logic.leaveOut(sorted(self.leftOut() | self._doubtful()))

    def _onTicked(self, source: str, ticked: bool) -> None:
        self._logic.leaveOut(sorted(self.leftOut() ^ {source}))

    def _show(self) -> None:
        leftOut = self.leftOut()
        rows = [
            (source, f"{subject}: {doubts}" if doubts else subject, source not in leftOut)
            for source, subject, doubts in self._scans()
        ]
        self._list.show(rows)
        self._ui.sheetLabel.visible = self._ui.sheetList.visible = bool(rows)
        self._ui.doubtfulButton.visible = bool(self._doubtful() - leftOut)
