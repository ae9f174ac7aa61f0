"""Builds a .ui file through the proxies, so that it fails where Qt's loader would stay silent."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..pythonqt import convert
from ..pythonqt.binding import QtCore, QtWidgets
from ..pythonqt.proxy import class_named, unwrap
from .ui_values import enum_value, value_of

_MARGINS = ("leftMargin", "topMargin", "rightMargin", "bottomMargin")
_CONNECTION_PARTS = ("sender", "signal", "receiver", "slot")


def load_ui(path: str) -> Any:
    """Replaces `slicer.util.loadUI`."""
    if not isinstance(path, str):
        raise ValueError("loadUI hands its path to QFile, whose overloads need a str")
    try:
        document = ElementTree.parse(Path(path)).getroot()
        return _Builder().build(document)
    except (OSError, AttributeError, KeyError, ValueError, ElementTree.ParseError) as error:
        raise RuntimeError(f"Could not load UI file {path}: {error!r}") from error


def _properties(element: Element) -> dict[str, Any]:
    return {item.attrib["name"]: value_of(item) for item in element.findall("property")}


class _Builder:
    def __init__(self) -> None:
        self._named: dict[str, Any] = {}
        self._buddies: list[tuple[Any, str]] = []

    def build(self, document: Element) -> Any:
        (top,) = document.findall("widget")
        root = self._widget(top)
        for label, buddy in self._buddies:
            label.setBuddy(self._named[buddy])
        for connection in document.findall("connections/connection"):
            self._connect(*(connection.findtext(k, "") for k in _CONNECTION_PARTS))
        return root

    def _create(self, element: Element) -> Any:
        class_name, name = element.attrib["class"], element.get("name", "")
        created: Any = class_named("QFrame" if class_name == "Line" else class_name)()
        if name and self._named.setdefault(name, created) is not created:
            raise ValueError(f"Two objects are named {name}")
        created.objectName = name
        return created

    def _widget(self, element: Element) -> Any:
        widget = self._create(element)
        for item in element.findall("item"):
            widget.addItem(_properties(item)["text"])
        for name, value in _properties(element).items():
            if name == "geometry":
                widget.resize(value.width(), value.height())
            elif name == "buddy":
                self._buddies.append((widget, value))
            elif name == "orientation" and element.get("class") == "Line":
                widget.frameShape = widget.HLine if value == 1 else widget.VLine
            else:
                setattr(widget, name, value)
        if element.find("widget") is not None:
            raise ValueError(f"{widget.name} has a child that is in no layout")
        for layout in element.findall("layout"):
            widget.setLayout(self._layout(layout))
        return widget

    def _layout(self, element: Element) -> Any:
        layout = self._create(element)
        native = unwrap(layout)
        properties = _properties(element)
        margin = properties.pop("margin", -1)
        native.setContentsMargins(*(properties.pop(side, margin) for side in _MARGINS))
        for name, value in properties.items():
            setattr(layout, name, value)
        for item in element.findall("item"):
            self._place(native, item)
        for index, stretch in enumerate(filter(None, element.get("stretch", "").split(","))):
            native.setStretch(index, int(stretch))
        return layout

    def _place(self, layout: Any, item: Element) -> None:
        (child,) = item
        if child.tag == "spacer":
            kind, content = "Item", _spacer(child)
        elif child.tag == "layout":
            kind, content = "Layout", unwrap(self._layout(child))
        else:
            kind, content = "Widget", unwrap(self._widget(child))
        if isinstance(layout, QtWidgets.QBoxLayout):
            getattr(layout, f"add{kind}")(content)
            return
        row, column = int(item.attrib["row"]), int(item.attrib["column"])
        rows, columns = int(item.get("rowspan", 1)), int(item.get("colspan", 1))
        if isinstance(layout, QtWidgets.QGridLayout):
            getattr(layout, f"add{kind}")(content, row, column, rows, columns)
            return
        role = QtWidgets.QFormLayout.ItemRole(2 if columns > 1 else column)
        if row < layout.rowCount() and layout.itemAt(row, role):
            raise ValueError(f"Row {row}, column {column} of {layout.objectName()} is taken")
        getattr(layout, f"set{kind}")(row, role, content)

    def _connect(self, sender: str, signal: str, receiver: str, slot: str) -> None:
        types = convert.parameter_types(slot)
        if types != convert.parameter_types(signal)[: len(types)]:
            raise ValueError(f"{signal} does not fit {slot}")
        target = getattr(self._named[receiver], slot.partition("(")[0])
        if signal not in self._named[sender]._signals:
            raise ValueError(f"{sender} has no signal {signal}")
        self._named[sender].connect(signal, lambda *args: target(*args[: len(types)]))


def _spacer(element: Element) -> Any:
    properties = _properties(element)
    vertical = properties.pop("orientation", 0) == enum_value("Qt::Vertical")
    policy = QtWidgets.QSizePolicy.Policy
    along = policy(properties.pop("sizeType", enum_value("QSizePolicy::Expanding")))
    size = properties.pop("sizeHint", QtCore.QSize(0, 0))
    if properties:
        raise ValueError(f"A spacer has no {', '.join(properties)}")
    policies = (policy.Minimum, along) if vertical else (along, policy.Minimum)
    return QtWidgets.QSpacerItem(size.width(), size.height(), *policies)
