"""The nodes of a scene that pass a combo box's filter, kept up to date as on the desktop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import vtk


@dataclass
class NodeFilter:
    nodeTypes: list[str] = field(default_factory=list)
    hideChildNodeTypes: list[str] = field(default_factory=list)
    showChildNodeTypes: bool = True
    showHidden: bool = False
    # One (name, value) for each node type. A value of None asks only that the attribute exists.
    attributes: dict[str, tuple[str, Any]] = field(default_factory=dict)

    def type_of(self, node: Any) -> str | None:
        """The first listed type that admits `node`."""
        for name in self.nodeTypes or ["vtkMRMLNode"]:
            if not self.showChildNodeTypes:
                if node.GetClassName() == name:
                    return name
            elif node.IsA(name) and not any(map(node.IsA, self.hideChildNodeTypes)):
                return name
        return None

    def accepts(self, node: Any) -> bool:
        node_type = self.type_of(node)
        if node_type is None or (node.GetHideFromEditors() and not self.showHidden):
            return False
        if node_type not in self.attributes:
            return True
        name, wanted = self.attributes[node_type]
        found = node.GetAttribute(name)
        return found is not None and (wanted is None or found == str(wanted))


class NodeList:
    """Calls `on_change(ids)` with the ids that are now listed, in the scene's order."""

    def __init__(self, scene: Any, wanted: NodeFilter, on_change: Callable[[list[str]], None]):
        self.scene = scene
        self._filter = wanted
        self._on_change = on_change
        self._ids: list[str] = []
        self._watched: dict[Any, tuple[int, str]] = {}  # node: (observer tag, last name)

        @vtk.calldata_type(vtk.VTK_OBJECT)
        def added(caller: Any, event: str, node: Any) -> None:
            if not scene.IsImporting() and self._watch(node):
                self._list(node, wanted.accepts(node))

        @vtk.calldata_type(vtk.VTK_OBJECT)
        def leaving(caller: Any, event: str, node: Any) -> None:
            if not scene.IsClosing() and node in self._watched:
                node.RemoveObserver(self._watched.pop(node)[0])
                self._list(node, False)

        self._tags = [
            scene.AddObserver(scene.NodeAddedEvent, added, 10.0),
            scene.AddObserver(scene.NodeAboutToBeRemovedEvent, leaving, -10.0),
            scene.AddObserver(scene.EndCloseEvent, self._rebuild),
            scene.AddObserver(scene.EndImportEvent, self._rebuild),
        ]

    def release(self) -> None:
        self._unwatch_all()
        while self._tags:
            self.scene.RemoveObserver(self._tags.pop())

    def refilter(self) -> None:
        self._unwatch_all()
        nodes = [node for node in list(self.scene.GetNodes()) if self._watch(node)]
        self._ids = [node.GetID() for node in nodes if self._filter.accepts(node)]
        self._on_change(self._ids)

    def _rebuild(self, *_: Any) -> None:
        """The desktop empties the list and fills it again, which loses the selection."""
        self._ids = []
        self._on_change([])
        self.refilter()

    def _watch(self, node: Any) -> bool:
        if node not in self._watched and self._filter.type_of(node):
            self._watched[node] = node.AddObserver("ModifiedEvent", self._modified), node.GetName()
        return node in self._watched

    def _unwatch_all(self) -> None:
        while self._watched:
            node, (tag, _) = self._watched.popitem()
            node.RemoveObserver(tag)

    def _modified(self, node: Any, event: str) -> None:
        """Hiding a node that is already listed does not by itself take it off the list."""
        tag, name = self._watched[node]
        self._watched[node] = tag, node.GetName()
        if node.GetName() != name or self._filter.type_of(node) in self._filter.attributes:
            self._list(node, self._filter.accepts(node))

    def _list(self, node: Any, listed: bool) -> None:
        ids = {*self._ids, node.GetID()} if listed else set(self._ids) - {node.GetID()}
        self._ids = [known.GetID() for known in self._watched if known.GetID() in ids]
        self._on_change(self._ids)
