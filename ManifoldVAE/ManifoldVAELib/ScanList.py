"""The panel's list of volumes and files, each with a tick."""

from typing import Any

import slicer

from LatentImagingLib.Parameters import Parameters
from ManifoldVAELib.TickList import TickList

# Storing the volumes that are left out makes each newly loaded one count by default.
_LEFT_OUT = "LeftOut"
_FILES = "Files"


class ScanList:
    def __init__(self, listWidget: Any, parameters: Parameters, logic: Any) -> None:
        self._parameters, self._logic = parameters, logic
        self._list = TickList(listWidget, self._onTicked)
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
        self._list.show(rows)

    def _onTicked(self, key: str, ticked: bool) -> None:
        files, node = self._parameters.get(_FILES, {}), self._parameters.node
        if key in files:
            self._parameters.set(_FILES, files | {key: ticked})
            return
        leftOut = set(self._leftOut()) ^ {key}
        with slicer.util.NodeModify(node):
            node.RemoveNodeReferenceIDs(_LEFT_OUT)
            for volumeId in sorted(leftOut):
                node.AddNodeReferenceID(_LEFT_OUT, volumeId)
