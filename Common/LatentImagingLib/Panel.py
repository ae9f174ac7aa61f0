"""What the two panels have in common: state in the parameter node, and one job at a time."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any

import qt
import slicer
import vtk
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget
from slicer.util import VTKObservationMixin

from latent_common.errors import InputError
from latent_common.progress import Progress
from LatentImagingLib.Dependencies import InstallFailed
from LatentImagingLib.Job import Cancelled, Job
from LatentImagingLib.Parameters import Parameters


class Panel(ScriptedLoadableModuleWidget, VTKObservationMixin):
    """The .ui file must have `progressBar`, `cancelButton` and `statusLabel`."""

    logicClass: type

    def __init__(self, parent: Any = None) -> None:
        # Without a parent the base class calls setup() at once, so these come first.
        VTKObservationMixin.__init__(self)
        self.parameters = Parameters()
        self.job: Job | None = None
        ScriptedLoadableModuleWidget.__init__(self, parent)

    def connectWidgets(self) -> None:
        raise NotImplementedError

    def onSceneChanged(self) -> None:
        """Called soon after nodes come or go."""
        self.parameters.show()

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        root = slicer.util.loadUI(self.resourcePath(f"UI/{self.moduleName}.ui"))
        self.layout.addWidget(root)
        self.ui = slicer.util.childWidgetVariables(root)
        root.setMRMLScene(slicer.mrmlScene)
        self.logic = self.logicClass()

        # A timer, so that loading 400 volumes updates the panel once.
        self._sceneTimer = qt.QTimer()
        self._sceneTimer.setSingleShot(True)
        self._sceneTimer.connect("timeout()", self._followScene)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._onSceneClosing)
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            self.addObserver(scene, event, self.onSceneEvent)
        self.ui.cancelButton.connect("clicked()", self._onCancel)
        self.parameters.onChange(self._showJob)
        self.connectWidgets()
        self._followScene()

    def enter(self) -> None:
        self._sceneTimer.start(0)
        self.logic.worker().warmUp()

    def cleanup(self) -> None:
        self._cancel()
        self._sceneTimer.stop()
        self.removeObservers()
        self.parameters.node = None

    def start(self, begin: Callable[..., Job], then: Callable[[Any], None]) -> None:
        """Run a Logic method without blocking, and hand its result to `then`."""

        def onFinished(job: Job) -> None:
            self.job = None
            self.parameters.show()
            self.ui.statusLabel.text = _("Cancelled.") if isinstance(job.error, Cancelled) else ""
            with self.reportingErrors(), contextlib.suppress(Cancelled):
                then(job.wait())

        with self.reportingErrors():
            self.job = begin(onFinished=onFinished, onProgress=self._onProgress)
            self.ui.progressBar.setRange(0, 0)
            self.ui.statusLabel.text = _("Working...")
            self.parameters.show()

    @contextlib.contextmanager
    def reportingErrors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(error, InputError):
                logging.exception("%s failed", self.moduleName)
            self.ui.statusLabel.text = str(error)
            if not isinstance(error, InstallFailed):
                slicer.util.errorDisplay(str(error), textFormat=qt.Qt.PlainText)

    def _onCancel(self) -> None:
        self._cancel()
        self.logic.worker().warmUp()

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def _showJob(self) -> None:
        self.ui.progressBar.visible = self.ui.cancelButton.visible = self.job is not None

    def _onProgress(self, progress: Progress) -> None:
        self.ui.progressBar.setRange(0, 100)
        self.ui.progressBar.value = round(100 * progress.fraction)
        self.ui.statusLabel.text = str(progress)

    def onSceneEvent(self, caller: Any, event: Any) -> None:
        self._sceneTimer.start(0)

    def _onSceneClosing(self, caller: Any, event: Any) -> None:
        self._observe(None)
        self._cancel()
        self.ui.statusLabel.text = ""

    def _followScene(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self._observe(self.logic.getParameterNode())
        self.onSceneChanged()

    def _observe(self, node: Any) -> None:
        if node is not self.parameters.node:
            self.removeObservers(self._onParametersModified)
            self.parameters.node = node
            if node:
                self.addObserver(node, vtk.vtkCommand.ModifiedEvent, self._onParametersModified)

    def _onParametersModified(self, caller: Any, event: Any) -> None:
        if self.job:  # Its results change many parameters, and one update will do.
            self._sceneTimer.start(0)
        elif not slicer.mrmlScene.IsBatchProcessing():
            self.parameters.show()
