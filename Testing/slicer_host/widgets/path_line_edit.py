"""ctkPathLineEdit: a path with a browse button. It keeps no history between widgets."""

import re
from typing import Any

from .. import dialogs
from ..pythonqt.binding import QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit

_FILTERS = {
    "Dirs": 0x1,
    "Files": 0x2,
    "Drives": 0x4,
    "NoSymLinks": 0x8,
    "AllEntries": 0x7,
    "Readable": 0x10,
    "Writable": 0x20,
    "Executable": 0x40,
    "PermissionMask": 0x70,
    "Hidden": 0x100,
    "AllDirs": 0x400,
    "NoDot": 0x2000,
    "NoDotDot": 0x4000,
}


@exposed(
    new="(QWidget*?)",
    properties="""currentPath:QString filters:int nameFilters:QStringList label:QString
        settingKey:QString showBrowseButton:bool showHistoryButton:bool
        minimumContentsLength:int sizeAdjustPolicy:int""",
    methods="setCurrentPath(QString) browse() addCurrentPathToHistory()",
    signals="currentPathChanged(QString) validInputChanged(bool)",
    extra=_FILTERS | {"AdjustToContents": 0, "AdjustToMinimumContentsLength": 2},
)
class ctkPathLineEdit(QtWidgets.QWidget):
    filters = 0x6057  # AllEntries, Readable, Executable, NoDot and NoDotDot
    nameFilters: tuple[str, ...] = ()
    label = ""
    settingKey = ""
    showBrowseButton = True
    showHistoryButton = True
    minimumContentsLength = 0
    sizeAdjustPolicy = 1
    _valid = False

    def __init__(self, parent: Any = None) -> None:
        super().__init__(parent)
        self._edit = QtWidgets.QLineEdit()
        self._edit.textChanged.connect(self._announce)
        button = QtWidgets.QToolButton()
        button.setText("...")
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._edit)
        layout.addWidget(button)

    @property
    def currentPath(self) -> str:
        return self._edit.text()

    @currentPath.setter
    def currentPath(self, path: str) -> None:
        self._edit.setText(path)

    def setCurrentPath(self, path: str) -> None:
        self.currentPath = path

    def browse(self) -> None:
        if path := dialogs.ask_for_path(self, self.label, *self.nameFilters):
            self.currentPath = path

    def addCurrentPathToHistory(self) -> None:
        pass

    def _accepts(self, path: str) -> bool:
        """CTK compares case, and reads `*.nii.gz` as `*.nii` and `*` as nothing."""
        endings = tuple(re.findall(r"\*(\.\w+)", " ".join(self.nameFilters)))
        return path.endswith(endings) if endings else bool(path)

    def _announce(self, path: str) -> None:
        was_valid, self._valid = self._valid, self._accepts(path)
        if self._valid:
            emit(self, "currentPathChanged(QString)", path)
        if self._valid != was_valid:
            emit(self, "validInputChanged(bool)", self._valid)
