"""The objects in `slicer.modules`, and the life cycle of a scripted module's panel."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

import slicer

from ..pythonqt.binding import QtCore, QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.proxy import wrap
from ..widgets.mrml_widget import qMRMLWidget


@exposed(properties="isEntered:const", methods="self()")
class qSlicerScriptedLoadableModuleWidget(qMRMLWidget):
    isEntered = False
    python_widget: Any = None

    def self(self) -> Any:
        return self.python_widget

    def set_entered(self, entered: bool) -> None:
        self.isEntered = entered
        if hook := getattr(self.python_widget, "enter" if entered else "exit", None):
            hook()


@exposed(properties="name:const", methods="logic()")
class qSlicerLoadableModule(QtCore.QObject):
    def __init__(self, name: str, logic: Any) -> None:
        super().__init__()
        self.name = name
        self._logic = logic

    def logic(self) -> Any:
        return self._logic


@exposed(methods="showSequenceBrowser(vtkMRMLSequenceBrowserNode*)")
class qSlicerSequencesModule(qSlicerLoadableModule):
    """It has no toolbar here, and only remembers which browser the toolbar would play."""

    browser: Any = None

    def showSequenceBrowser(self, browser: Any) -> bool:
        self.browser = browser
        return True


def loadable_module(name: str, logic: Any) -> qSlicerLoadableModule:
    return (qSlicerSequencesModule if name == "Sequences" else qSlicerLoadableModule)(name, logic)


@exposed(
    properties="""path:const title:QString categories:QStringList dependencies:QStringList
        contributors:QStringList helpText:QString acknowledgementText:QString hidden:bool
        icon:QIcon""",
    methods="widgetRepresentation()",
)
class qSlicerScriptedLoadableModule(qSlicerLoadableModule):
    """Its `logic()` is an empty C++ logic, not the module's Python one."""

    title = helpText = acknowledgementText = ""
    categories = dependencies = contributors = ()
    hidden = False
    icon = None

    def __init__(self, name: str, path: str, widget_class: type) -> None:
        super().__init__(name, slicer.vtkSlicerScriptedLoadableModuleLogic())
        self.path = path
        self.panel: qSlicerScriptedLoadableModuleWidget | None = None
        self._widget_class = widget_class

    def widgetRepresentation(self) -> qSlicerScriptedLoadableModuleWidget:
        if self.panel is None:
            panel = qSlicerScriptedLoadableModuleWidget()
            QtWidgets.QVBoxLayout(panel)
            panel.python_widget = self._widget_class(wrap(panel))
            setattr(slicer.modules, f"{self.name}Widget", panel.python_widget)
            panel.python_widget.setup()
            panel.setMRMLScene(slicer.mrmlScene)
            self.panel = panel
        return self.panel

    def destroy_panel(self) -> None:
        if panel := self.panel:
            self.panel = None
            panel.python_widget.cleanup()
            panel.deleteLater()


@exposed(methods="module(QString)")
class qSlicerModuleManager(QtCore.QObject):
    def __init__(self) -> None:
        super().__init__()
        self.modules: dict[str, Any] = {}

    def module(self, name: str) -> Any:
        return self.modules.get(name)

    def add(self, module: qSlicerLoadableModule) -> None:
        self.modules[module.name] = module
        setattr(slicer.modules, module.name.lower(), wrap(module))

    def load(self, path: Path) -> None:
        name = path.stem
        sys.path.append(str(path.parent))
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise ImportError(f"{path} is not a Python file")
        source = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(source)
        widget_class = getattr(source, f"{name}Widget")
        module = qSlicerScriptedLoadableModule(name, path.as_posix(), widget_class)
        # As on the desktop, a module is not yet in slicer.modules while it is constructed.
        setattr(slicer.modules, f"{name}Instance", getattr(source, name)(wrap(module)))
        self.add(module)
