"""The panel's list of volumes and files, each with a tick."""

from typing import Any

import qt
import slicer

from LatentImagingLib.Parameters import Parameters

# Storing the volumes that are left out makes each newly loaded one count by default.
_LEFT_OUT = "LeftOut"
_FILES = "Files"


class ScanList:
    def __init__(self, listWidget: Any, parameters: Parameters, logic: Any) -> None:
        self._widget, self._parameters, self._logic = listWidget, parameters, logic
        self._shown: list[tuple[str, str, bool]] = []
        listWidget.connect("itemChanged(QListWidgetItem*)", self._onTicked)
        parameters.onChange(self._show)

    def ticked(self) -> list[Any]:
        """Volume nodes and paths."""
        return [item for item, isTicked in self._entries() if isTicked]

    def addPaths(self, paths: list[str]) -> None:
        self._parameters.set(_FILES, self._parameters.get(_FILES, {}) | dict.fromkeys(paths, True))

    def removePaths(self) -> None:
        self._parameters.set(_FILES, {})

    def _leftOut(self) -> list[str]:
        node = self._parameters.node
        count = node.GetNumberOfNodeReferences(_LEFT_OUT)
        return [node.GetNthNodeReferenceID(_LEFT_OUT, index) for index in range(count)]

    def _entries(self) -> list[tuple[Any, bool]]:
        leftOut = set(self._leftOut())
        volumes = [(volume, volume.GetID() not in leftOut) for volume in self._logic.scans()]
        return volumes + list(self._parameters.get(_FILES, {}).items())

    def _show(self) -> None:
        rows = [
            (item, item, ticked)
            if isinstance(item, str)
            else (item.GetID(), item.GetName(), ticked)
            for item, ticked in self._entries()
        ]
        if rows == self._shown:
            return
        self._shown = rows
        self._widget.clear()
        for index, (_key, name, ticked) in enumerate(rows):
            self._widget.addItem(name)
            self._widget.item(index).setCheckState(qt.Qt.Checked if ticked else qt.Qt.Unchecked)

    def _onTicked(self, item: Any) -> None:
        if not self._parameters.editable:
            return
        row, ticked = self._widget.row(item), item.checkState() == qt.Qt.Checked
        key, name, wasTicked = self._shown[row]
        if ticked == wasTicked:
            return
        self._shown[row] = (key, name, ticked)  # So that the list is not rebuilt under the click.
        files, node = self._parameters.get(_FILES, {}), self._parameters.node
        if key in files:
            self._parameters.set(_FILES, files | {key: ticked})
            return
        leftOut = set(self._leftOut()) ^ {key}
        with slicer.util.NodeModify(node):
            node.RemoveNodeReferenceIDs(_LEFT_OUT)
            for volumeId in sorted(leftOut):
                node.AddNodeReferenceID(_LEFT_OUT, volumeId)
