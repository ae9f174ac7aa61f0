"""qMRMLNodeComboBox, which changes its own selection as nodes come and go."""

from typing import Any

from ..pythonqt.binding import QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit
from .node_list import NodeFilter, NodeList


def _of_filter(name: str) -> Any:
    def write(box: "qMRMLNodeComboBox", value: Any) -> None:
        setattr(box._filter, name, value)
        box._refilter()

    return property(lambda box: getattr(box._filter, name), write)


def _spell_it_out(_: Any) -> None:
    raise TypeError('Overloaded: use connect("currentNodeChanged(vtkMRMLNode*)", slot)')


@exposed(
    new="(QWidget*?)",
    properties="""nodeTypes:QStringList hideChildNodeTypes:QStringList showChildNodeTypes:bool
        showHidden:bool currentNodeID:QString noneEnabled:bool noneDisplay:QString addEnabled:bool
        removeEnabled:bool renameEnabled:bool editEnabled:bool selectNodeUponCreation:bool
        baseName:QString interactionNodeSingletonTag:QString""",
    methods="""setMRMLScene(vtkMRMLScene*) mrmlScene() currentNode() setCurrentNode(vtkMRMLNode*)
        setCurrentNodeID(QString) setCurrentNodeIndex(int) nodeCount() nodeFromIndex(int)
        addAttribute(QString,QString,QVariant?) removeAttribute(QString,QString)""",
    signals="""currentNodeChanged(vtkMRMLNode*) currentNodeChanged(bool)
        currentNodeIDChanged(QString) nodeAdded(vtkMRMLNode*) nodeAboutToBeRemoved(vtkMRMLNode*)""",
    extra={"currentNodeChanged": property(_spell_it_out)},
)
class qMRMLNodeComboBox(QtWidgets.QWidget):
    nodeTypes = _of_filter("nodeTypes")
    hideChildNodeTypes = _of_filter("hideChildNodeTypes")
    showChildNodeTypes = _of_filter("showChildNodeTypes")
    showHidden = _of_filter("showHidden")
    noneEnabled = False
    noneDisplay = "None"
    addEnabled = True
    removeEnabled = True
    renameEnabled = False
    editEnabled = False
    selectNodeUponCreation = True
    baseName = ""
    interactionNodeSingletonTag = "Singleton"

    def __init__(self, parent: Any = None) -> None:
        super().__init__(parent)
        self._filter = NodeFilter()
        self._list: NodeList | None = None
        self._ids: list[str] = []
        self._current = ""
        self._announced: tuple[str, int, str] | None = None
        self._face = QtWidgets.QComboBox()
        self._face.addItem("")
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._face)
        self.setEnabled(False)

    def mrmlScene(self) -> Any:
        return self._list.scene if self._list else None

    def setMRMLScene(self, scene: Any) -> None:
        if scene is self.mrmlScene():
            return
        if self._list:
            self._list.release()
            self._on_list_changed([])
        self._list = NodeList(scene, self._filter, self._on_list_changed) if scene else None
        if nodes := self._list:
            self.destroyed.connect(lambda: nodes.release())
            nodes.refilter()
        self._select(self._current or ("" if self.noneEnabled else next(iter(self._ids), "")))
        self.setEnabled(scene is not None)

    @property
    def currentNodeID(self) -> str:
        return self._current if self.currentNode() else ""

    @currentNodeID.setter
    def currentNodeID(self, node_id: str) -> None:
        self._select(node_id)

    def currentNode(self) -> Any:
        return self._node(self._current)

    def setCurrentNode(self, node: Any) -> None:
        self._select(node.GetID() if node else "")

    def setCurrentNodeID(self, node_id: str) -> None:
        self._select(node_id)

    def setCurrentNodeIndex(self, index: int) -> None:
        self.setCurrentNode(self.nodeFromIndex(index))

    def nodeCount(self) -> int:
        return len(self._ids)

    def nodeFromIndex(self, index: int) -> Any:
        return self._node(self._ids[index]) if 0 <= index < len(self._ids) else None

    def addAttribute(self, node_type: str, name: str, value: Any = None) -> None:
        if node_type in self.nodeTypes:
            self._filter.attributes[node_type] = name, value
            self._refilter()

    def removeAttribute(self, node_type: str, name: str) -> None:
        if self._filter.attributes.get(node_type, ("",))[0] == name:
            del self._filter.attributes[node_type]
            self._refilter()

    def _node(self, node_id: str) -> Any:
        return self._list.scene.GetNodeByID(node_id) if self._list and node_id else None

    def _refilter(self) -> None:
        if self._list:
            self._list.refilter()

    def _on_list_changed(self, ids: list[str]) -> None:
        before = self._ids
        self._emit_for_each("nodeAboutToBeRemoved", [i for i in before if i not in ids])
        self._ids = ids
        current = self._current
        has_menu = self.addEnabled or self.removeEnabled or self.renameEnabled or self.editEnabled
        if ids and current and current not in ids:
            # A neighbour takes over, even when None is on offer.
            current = ids[min(before.index(current), len(ids) - 1)]
        elif ids and not (before or self.noneEnabled or has_menu):
            # Qt selects the first row of a box that had no rows at all.
            current = ids[0]
        self._select(current)
        self._emit_for_each("nodeAdded", [i for i in ids if i not in before])

    def _emit_for_each(self, name: str, ids: list[str]) -> None:
        for node in filter(None, map(self._node, ids)):
            emit(self, f"{name}(vtkMRMLNode*)", node)

    def _select(self, node_id: str) -> None:
        self._current = node_id if node_id in self._ids else ""
        node = self.currentNode()
        self._face.setItemText(0, self._caption())
        # The signals follow the row and its text, so a rename or a shift also fires them.
        state = (node_id, self._ids.index(node_id), node.GetName()) if node else None
        if state != self._announced:
            self._announced = state
            emit(self, "currentNodeChanged(vtkMRMLNode*)", node)
            emit(self, "currentNodeChanged(bool)", node is not None)
            emit(self, "currentNodeIDChanged(QString)", node_id if node else "")

    def _caption(self) -> str:
        if node := self.currentNode():
            return node.GetName() or ""
        return self.noneDisplay if self.noneEnabled else "Select a node"
