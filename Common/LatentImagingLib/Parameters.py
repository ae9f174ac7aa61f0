"""Keeping a panel's widgets and its parameter node equal."""

import json
from collections.abc import Callable
from typing import Any

import slicer

# For each kind of widget: the property that holds its value, and the signal of a change.
_VALUES = {
    "QSpinBox": ("value", "valueChanged(int)"),
    "QDoubleSpinBox": ("value", "valueChanged(double)"),
    "QComboBox": ("currentIndex", "currentIndexChanged(int)"),
    "QCheckBox": ("checked", "toggled(bool)"),
}


class Parameters:
    """A panel's state. Widgets start with the values in the .ui file, which are the defaults."""

    def __init__(self) -> None:
        self.node: Any = None
        self._showing = False
        self._updates: list[Callable[[], None]] = []
        self._paths: dict[str, Any] = {}

    def get(self, name: str, default: Any = None) -> Any:
        stored = self.node.GetParameter(name) if self.node else ""
        return json.loads(stored) if stored else default

    def set(self, name: str, value: Any) -> None:
        if self.editable:
            self.node.SetParameter(name, json.dumps(value))

    def reference(self, role: str) -> Any:
        return self.node.GetNodeReference(role) if self.node else None

    def setReference(self, role: str, node: Any) -> None:
        if self.editable:
            self.node.SetNodeReferenceID(role, node.GetID() if node else None)

    @property
    def editable(self) -> bool:
        """False while widgets change by themselves: when being filled, or as a scene loads."""
        return (
            self.node is not None and not self._showing and not slicer.mrmlScene.IsBatchProcessing()
        )

    def bindValue(self, name: str, widget: Any) -> None:
        attribute, signal = _VALUES[widget.className()]
        default = getattr(widget, attribute)
        widget.connect(signal, lambda value: self.set(name, value))

        def update() -> None:
            if getattr(widget, attribute) != (value := self.get(name, default)):
                setattr(widget, attribute, value)

        self.onChange(update)

    def bindNode(self, role: str, selector: Any) -> None:
        selector.connect(
            "currentNodeChanged(vtkMRMLNode*)", lambda node: self.setReference(role, node)
        )
        self.onChange(lambda: selector.setCurrentNode(self.reference(role)))

    def bindPath(self, name: str, edit: Any) -> None:
        self._paths[name] = edit
        edit.connect("currentPathChanged(QString)", lambda path: self.set(name, path))
        shown = [""]

        def update() -> None:
            # Only a change of the parameter may overwrite what the user is typing.
            if shown != [path := self.get(name, "")]:
                shown[:] = [path]
                if edit.currentPath != path:
                    edit.setCurrentPath(path)

        self.onChange(update)

    def storePaths(self) -> None:
        """A path edit signals nothing when it is cleared, so call this before using its value."""
        for name, edit in self._paths.items():
            self.set(name, edit.currentPath)

    def onChange(self, update: Callable[[], None]) -> None:
        """Have `update` bring widgets up to date. What they signal meanwhile is not stored."""
        self._updates.append(update)

    def show(self, only: Callable[[], None] | None = None) -> None:
        if self.node is None or self._showing:
            return
        self._showing = True
        try:
            for update in [only] if only else self._updates:
                update()
        finally:
            self._showing = False
