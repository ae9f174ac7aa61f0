"""qMRMLWidget: passes the scene on to whatever is connected to it, and to nothing else."""

from typing import Any

from ..pythonqt.binding import QtWidgets
from ..pythonqt.expose import exposed
from ..pythonqt.signals import emit


@exposed(
    new="(QWidget*?)",
    methods="setMRMLScene(vtkMRMLScene*) mrmlScene()",
    signals="mrmlSceneChanged(vtkMRMLScene*)",
)
class qMRMLWidget(QtWidgets.QWidget):
    _scene: Any = None

    def mrmlScene(self) -> Any:
        return self._scene

    def setMRMLScene(self, scene: Any) -> None:
        if scene is not self._scene:
            self._scene = scene
            emit(self, "mrmlSceneChanged(vtkMRMLScene*)", scene)
