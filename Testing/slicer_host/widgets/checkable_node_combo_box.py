"""qMRMLCheckableNodeComboBox. A node that leaves the list loses its tick, with no signal."""

from typing import Any

from ..pythonqt.binding import QtCore
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit
from .node_combo_box import qMRMLNodeComboBox

_State = QtCore.Qt.CheckState


@exposed(
    new="(QWidget*?)",
    methods="""checkedNodes() uncheckedNodes() allChecked() noneChecked() checkState(vtkMRMLNode*)
        setCheckState(vtkMRMLNode*,Qt::CheckState) check(vtkMRMLNode*) uncheck(vtkMRMLNode*)""",
    signals="checkedNodesChanged()",
)
class qMRMLCheckableNodeComboBox(qMRMLNodeComboBox):
    addEnabled = False
    removeEnabled = False
    _checked: frozenset[str] = frozenset()

    def checkedNodes(self) -> list[Any]:
        return self._nodes(checked=True)

    def uncheckedNodes(self) -> list[Any]:
        return self._nodes(checked=False)

    def allChecked(self) -> bool:
        return not self.uncheckedNodes()

    def noneChecked(self) -> bool:
        return not self.checkedNodes()

    def checkState(self, node: Any) -> Any:
        return _State.Checked if node in self.checkedNodes() else _State.Unchecked

    def setCheckState(self, node: Any, state: Any) -> None:
        if node and node.GetID() in self._ids and state != self.checkState(node):
            self._checked ^= {node.GetID()}
            self._face.setItemText(0, self._caption())
            emit(self, "checkedNodesChanged()")

    def check(self, node: Any) -> None:
        self.setCheckState(node, _State.Checked)

    def uncheck(self, node: Any) -> None:
        self.setCheckState(node, _State.Unchecked)

    def _nodes(self, checked: bool) -> list[Any]:
        nodes = (self._node(i) for i in self._ids if (i in self._checked) == checked)
        return [node for node in nodes if node]

    def _on_list_changed(self, ids: list[str]) -> None:
        self._checked &= set(ids)
        super()._on_list_changed(ids)

    def _caption(self) -> str:
        if self.allChecked():
            return "All"
        return ", ".join(node.GetName() for node in self.checkedNodes()) or "None"
