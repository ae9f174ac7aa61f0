"""A list widget whose rows each have a tick."""

from collections.abc import Callable
from typing import Any

import qt

Row = tuple[str, str, bool]
"""A key, the text shown, and whether it is ticked."""


class TickList:
    def __init__(self, widget: Any, onTicked: Callable[[str, bool], None]) -> None:
        self._widget, self._onTicked = widget, onTicked
        self._rows: list[Row] = []
        self._isFilling = False
        widget.connect("itemChanged(QListWidgetItem*)", self._onChanged)

    def show(self, rows: list[Row]) -> None:
        if rows[: len(self._rows)] != self._rows:  # Loading a cohort only adds rows, one by one.
            self._rows = []
            self._widget.clear()
        first, self._rows, self._isFilling = len(self._rows), rows, True
        for index, (_key, text, ticked) in enumerate(rows[first:], first):
            self._widget.addItem(text)
            self._widget.item(index).setCheckState(qt.Qt.Checked if ticked else qt.Qt.Unchecked)
        self._isFilling = False

    def _onChanged(self, item: Any) -> None:
        if self._isFilling:
            return
        index, ticked = self._widget.row(item), item.checkState() == qt.Qt.Checked
        key, text, wasTicked = self._rows[index]
        if ticked != wasTicked:
            self._rows[index] = key, text, ticked  # So the list is not rebuilt under the click.
            self._onTicked(key, ticked)
