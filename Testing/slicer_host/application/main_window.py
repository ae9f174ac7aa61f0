"""The main window, which shows one module's panel at a time."""

from typing import Any

from .. import problems
from ..pythonqt.binding import QtCore, QtWidgets
from ..pythonqt.expose import exposed


@exposed(properties="selectedModule:const", methods="selectModule(QString)")
class qSlicerModuleSelectorToolBar(QtCore.QObject):
    selectedModule = ""

    def __init__(self, module_manager: Any, panel_layout: Any) -> None:
        super().__init__()
        self._module_manager = module_manager
        self._layout = panel_layout
        self._panel: Any = None

    def selectModule(self, name: str) -> None:
        module = self._module_manager.module(name)
        if not hasattr(module, "widgetRepresentation"):
            problems.report(f"The test host has no panel for a module named {name}")
        elif name != self.selectedModule:
            self.leave()
            self._panel, self.selectedModule = module.widgetRepresentation(), name
            self._layout.addWidget(self._panel)
            self._panel.show()
            self._panel.set_entered(True)

    def leave(self) -> None:
        if panel := self._panel:
            self._panel, self.selectedModule = None, ""
            panel.hide()
            self._layout.removeWidget(panel)
            panel.set_entered(False)


@exposed(methods="moduleSelector() statusBar()")
class qSlicerMainWindow(QtWidgets.QMainWindow):
    def __init__(self, module_manager: Any) -> None:
        super().__init__()
        self.setObjectName("qSlicerMainWindow")
        self.setCentralWidget(QtWidgets.QWidget())
        layout = QtWidgets.QVBoxLayout(self.centralWidget())
        self._selector = qSlicerModuleSelectorToolBar(module_manager, layout)
        self.resize(520, 900)
        self.show()

    def moduleSelector(self) -> qSlicerModuleSelectorToolBar:
        return self._selector
