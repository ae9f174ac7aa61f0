"""The only file that names the Qt binding."""

import enum
from collections.abc import Callable
from typing import Any

import shiboken6
from PySide6 import QtCore, QtGui, QtWidgets

__all__ = ["QtCore", "QtGui", "QtWidgets"]


def find(cpp_name: str) -> Any:
    """The binding's class or enum for a name such as `QLabel` or `Qt::CheckState`."""
    head, *rest = cpp_name.split("::")
    found = next(getattr(m, head) for m in (QtCore, QtGui, QtWidgets) if hasattr(m, head))
    for name in rest:
        found = getattr(found, name)
    return found


def is_alive(native: object) -> bool:
    return bool(shiboken6.isValid(native))


def is_enum(value: object) -> bool:
    return isinstance(value, enum.Enum)


def enum_number(value: Any) -> int:
    return int(value.value)


def enum_members(cpp_name: str) -> dict[str, int]:
    return {key: enum_number(value) for key, value in find(cpp_name).__members__.items()}


def connect(native: QtCore.QObject, signature: str, receiver: Callable[..., None]) -> None:
    QtCore.QObject.connect(native, QtCore.SIGNAL(signature), receiver)
