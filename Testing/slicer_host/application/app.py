"""`slicer.app`."""

from pathlib import Path
from typing import Any

from ..pythonqt.binding import QtCore, QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.qt_widgets import APPLICATION_STATICS
from .io_manager import qSlicerCoreIOManager
from .layout_manager import qSlicerLayoutManager
from .main_window import qSlicerMainWindow
from .modules import qSlicerModuleManager


@exposed(properties="noMainWindow:const")
class qSlicerCommandOptions(QtCore.QObject):
    noMainWindow = False


@exposed(
    properties="""temporaryPath:const cachePath:const defaultScenePath:const applicationName:const
        majorVersion:const minorVersion:const""",
    methods="""testingEnabled() applicationLogic() layoutManager() moduleManager() coreIOManager()
        commandOptions() topLevelWidgets() pauseRender() resumeRender()""",
    signals="startupCompleted() aboutToQuit()",
    extra=APPLICATION_STATICS,
)
class qSlicerApplication(QtCore.QObject):
    applicationName = "Slicer"
    majorVersion = 5
    minorVersion = 12
    testing = False
    has_main_window = True

    def __init__(self, logic: Any, temporary: Path, cache: Path) -> None:
        super().__init__()
        self.temporaryPath = self.defaultScenePath = temporary.as_posix()
        self.cachePath = cache.as_posix()
        self._logic = logic
        self._options = qSlicerCommandOptions()
        self._io_manager = qSlicerCoreIOManager()
        self._module_manager = qSlicerModuleManager()
        self.layout_manager = qSlicerLayoutManager(logic)
        self.main_window = qSlicerMainWindow(self._module_manager)

    def testingEnabled(self) -> bool:
        return self.testing

    def applicationLogic(self) -> Any:
        return self._logic

    def layoutManager(self) -> qSlicerLayoutManager | None:
        return self.layout_manager if self.has_main_window else None

    def moduleManager(self) -> qSlicerModuleManager:
        return self._module_manager

    def coreIOManager(self) -> qSlicerCoreIOManager:
        return self._io_manager

    def commandOptions(self) -> qSlicerCommandOptions:
        self._options.noMainWindow = not self.has_main_window
        return self._options

    def topLevelWidgets(self) -> list[QtWidgets.QWidget]:
        return [self.main_window] if self.has_main_window else []

    def pauseRender(self) -> None:
        """Views draw only when a test asks."""

    def resumeRender(self) -> None:
        """Views draw only when a test asks."""
