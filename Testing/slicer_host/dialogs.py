"""Message boxes and file dialogs: recorded, and answered from queues that a test fills."""

import os
from collections import deque
from dataclasses import dataclass
from typing import Any

from . import problems
from .pythonqt import qt_widgets  # noqa: F401  (the base classes)
from .pythonqt.binding import QtGui, QtWidgets
from .pythonqt.expose import expose, static
from .pythonqt.proxy import class_named

_Box: Any = class_named("QMessageBox")
_KINDS = {_Box.Critical: "error", _Box.Warning: "warning", _Box.Question: "confirm"}


@dataclass(frozen=True)
class Dialog:
    kind: str  # error, warning, info, confirm, file, or opened (in another program)
    text: str
    details: str = ""


shown: list[Dialog] = []
confirm_answers: deque[bool] = deque()
file_answers: deque[tuple[str, ...]] = deque()


def reset() -> None:
    shown.clear()
    confirm_answers.clear()
    file_answers.clear()


def _next_answer(queue: deque[Any], refusal: Any) -> Any:
    if queue:
        return queue.popleft()
    problems.report(f"The test queued no answer for {shown[-1]}")
    return refusal


def message_box(text: str, parent: Any = None, **kwargs: Any) -> int:
    """Replaces `slicer.util.messageBox`, where all of its `...Display` functions end."""
    kind = _KINDS.get(kwargs.get("icon"), "info")
    shown.append(Dialog(kind, str(text), str(kwargs.get("detailedText", ""))))
    if kind != "confirm":
        return _Box.Ok
    offered = kwargs["standardButtons"]
    if _next_answer(confirm_answers, False):
        return offered & (_Box.Ok | _Box.Yes)
    return offered & (_Box.Cancel | _Box.No)


def ask_for_paths(parent: Any = None, caption: str = "", *rest: Any) -> tuple[str, ...]:
    shown.append(Dialog("file", caption, " ".join(map(str, rest))))
    # Qt's dialogs give forward slashes on every system.
    return tuple(path.replace(os.sep, "/") for path in _next_answer(file_answers, ()))


def ask_for_path(*args: Any) -> str:
    return next(iter(ask_for_paths(*args)), "")


_FILTERED = "(QWidget*?,QString?,QString?,QString?)"
expose(
    QtWidgets.QFileDialog,
    extra={
        "getOpenFileName": static(_FILTERED, ask_for_path),
        "getOpenFileNames": static(_FILTERED, ask_for_paths),
        "getSaveFileName": static(_FILTERED, ask_for_path),
        "getExistingDirectory": static("(QWidget*?,QString?,QString?)", ask_for_path),
    },
)


def _open_url(url: Any) -> bool:
    shown.append(Dialog("opened", url.toLocalFile()))
    return True


expose(QtGui.QDesktopServices, extra={"openUrl": static("openUrl(QUrl)", _open_url)})
