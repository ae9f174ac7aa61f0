"""ctkCollapsibleButton: a title bar that hides the widgets of its layout."""

from typing import Any

from ..pythonqt.binding import QtGui, QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit

_BAR_HEIGHT = 24


@exposed(
    new="(QWidget*?) (QString,QWidget*?)",
    properties="collapsed:bool flat:bool collapsedHeight:int contentsFrameShape:QFrame::Shape",
    signals="contentsCollapsed(bool)",
)
class ctkCollapsibleButton(QtWidgets.QAbstractButton):
    flat = False
    collapsedHeight = 14
    contentsFrameShape = QtWidgets.QFrame.Shape.NoFrame

    def __init__(self, *args: Any) -> None:
        text, parents = (args[0], args[1:]) if args and isinstance(args[0], str) else ("", args)
        super().__init__(*parents)
        self.setText(text)
        # Hiding one inner widget leaves each child's own visibility as the module set it.
        self._contents = QtWidgets.QWidget()
        outer = QtWidgets.QVBoxLayout(self)
        outer.setContentsMargins(0, _BAR_HEIGHT, 0, 0)
        outer.addWidget(self._contents)
        self.setSizePolicy(QtWidgets.QSizePolicy.Policy.Minimum, self.sizePolicy().verticalPolicy())
        self.setCheckable(True)
        self.setChecked(True)
        self.toggled.connect(self._show_contents)

    @property
    def collapsed(self) -> bool:
        return not self.isChecked()

    @collapsed.setter
    def collapsed(self, collapsed: bool) -> None:
        self.setChecked(not collapsed)

    def layout(self) -> Any:
        return self._contents.layout()

    def setLayout(self, layout: Any) -> None:
        self._contents.setLayout(layout)

    def _show_contents(self, expanded: bool) -> None:
        self._contents.setVisible(expanded)
        emit(self, "contentsCollapsed(bool)", not expanded)

    def paintEvent(self, event: Any) -> None:
        painter = QtGui.QPainter(self)
        painter.fillRect(0, 0, self.width(), _BAR_HEIGHT, self.palette().midlight())
        arrow = "▸" if self.collapsed else "▾"
        painter.drawText(8, _BAR_HEIGHT - 8, f"{arrow} {self.text().replace('&&', '&')}")
        painter.end()
