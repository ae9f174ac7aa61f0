"""What a test does to the application, in a user's terms."""

import atexit
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import slicer

from . import dialogs, pip_state, problems
from .application.save_dialog import save_as_files
from .application.slice_widget import DEFAULT_SIZE
from .application.startup import start_application
from .pythonqt import signals
from .pythonqt.binding import QtCore, QtWidgets
from .pythonqt.proxy import unwrap

T = TypeVar("T")
PathLike = str | os.PathLike[str]


class Host:
    """Made by `slicer_host.start()`. Each action raises HostError if a slot or observer raised."""

    def __init__(self) -> None:
        self.dialogs = dialogs.shown
        self.missing_packages = pip_state.missing
        self.installs = pip_state.installs
        self.unreachable_packages = pip_state.unreachable
        folder = tempfile.mkdtemp(prefix="slicer-host-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        sys.excepthook = _report_and(sys.excepthook)
        self._app = start_application(Path(folder))
        self._modules = self._app.moduleManager()
        self._selector = self._app.main_window.moduleSelector()
        atexit.register(self.quit)

    def load_module(self, path: PathLike) -> None:
        """Load a module file as start-up does. Loading it again does nothing."""
        path = Path(path).resolve()
        if self._modules.module(path.stem) is None:
            self._modules.load(path)
            signals.emit(self._app, "startupCompleted()")
            signals.slots_of(self._app, "startupCompleted()").clear()  # Each hears it once.
        problems.check()

    def open(self, name: str) -> Any:
        """Switch to a module and return its Python widget, which lives until `close`."""
        slicer.util.selectModule(name)
        self.process_events()
        return slicer.util.getModuleWidget(name)

    def close(self, name: str) -> None:
        """Run the widget's exit() and cleanup() and destroy it. The next `open` makes a new one."""
        if self._selector.selectedModule == name:
            self._selector.leave()
        self._modules.module(name).destroy_panel()
        self.process_events()

    def click(self, button: Any) -> None:
        if not button.enabled:
            raise problems.HostError(f"{button.name} is disabled")
        if not button.visible:
            raise problems.HostError(f"{button.name} is hidden, or in a collapsed section")
        button.click()
        self.process_events()

    def click_sample(self, name: str) -> None:
        """Press a sample's button in the Sample Data module."""
        import SampleData

        logic = SampleData.SampleDataLogic()
        if (source := logic.sourceForSampleName(name)) is None:
            raise problems.HostError(f"No sample is named {name}")
        (source.customDownloader or logic.downloadFromSource)(source)
        self.process_events()

    def process_events(self) -> None:
        QtWidgets.QApplication.processEvents()
        QtWidgets.QApplication.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)
        problems.check()

    def wait_until(self, predicate: Callable[[], T], timeout_s: float = 60) -> T:
        """Handle events until `predicate` returns something true, and return that."""
        deadline = time.monotonic() + timeout_s
        while True:
            self.process_events()
            if result := predicate():
                return result
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still waiting after {timeout_s} s. Dialogs: {self.dialogs}")
            time.sleep(0.005)

    def render_slice(
        self, view_name: str, size: int | tuple[int, int] = DEFAULT_SIZE
    ) -> np.ndarray:
        """The view as (height, width, 3) bytes. `size` is a side, or (width, height)."""
        layout = self._app.layout_manager
        widget = layout.sliceWidget(view_name)
        if widget is None or not layout.shows(widget.mrmlSliceNode()):
            raise problems.HostError(f"The current layout does not show {view_name}")
        width, height = (size, size) if isinstance(size, int) else size
        widget.sliceLogic().ResizeSliceNode(width, height)
        self.process_events()
        return widget.render(width, height)

    def screenshot(self, widget: Any, path: PathLike) -> None:
        """Save a picture of a Qt widget, such as a module widget's `parent`."""
        self.process_events()
        if not unwrap(widget).grab().save(os.fspath(path)):
            raise OSError(f"Could not write {path}")

    def save_as_files(self, folder: Path) -> Path:
        """Accept the Save dialog without making a bundle. Returns the scene file."""
        path = save_as_files(folder)
        self.process_events()
        return path

    def answer_confirm(self, accept: bool) -> None:
        """Queue the answer to the next question. One with no answer fails the test."""
        dialogs.confirm_answers.append(accept)

    def answer_file_dialog(self, *paths: PathLike) -> None:
        """Queue what is picked in the next file or folder dialog. No paths means Cancel."""
        dialogs.file_answers.append(tuple(map(os.fspath, paths)))

    def paint(self, mask: np.ndarray, erase: bool = False) -> None:
        """One stroke in Segment Editor's current segment. `mask` is on the source volume's grid."""
        self._segment_editor().stroke(mask, erase)
        self.process_events()

    def undo_stroke(self) -> None:
        self._segment_editor().editing_logic().Undo()
        self.process_events()

    def _segment_editor(self) -> Any:
        if self._selector.selectedModule != "SegmentEditor":
            raise problems.HostError("Segment Editor is not open")
        return unwrap(slicer.util.getModuleWidget("SegmentEditor").editor)

    def add_dicom_instance(self, uid: str, path: PathLike) -> None:
        unwrap(slicer.dicomDatabase).files[uid] = Path(path).as_posix()

    def import_dicom(self, *paths: PathLike) -> None:
        """As the DICOM module does: into the database, and not into the scene."""
        for path in paths:
            unwrap(slicer.dicomDatabase).insert(Path(path))

    @property
    def status_message(self) -> str:
        return self._app.main_window.statusBar().currentMessage()

    def set_mode(self, *, testing: bool = False, main_window: bool = True) -> None:
        """Act as if started with --testing or --no-main-window, until the next `reset`."""
        self._app.testing = testing
        self._app.has_main_window = main_window

    def reset(self) -> None:
        """Leave the open module, close the scene and forget what the last test arranged."""
        try:
            self.set_mode()
            self._selector.leave()
            slicer.mrmlScene.Clear(0)
            self._app.layout_manager.reset()
            self.process_events()
        finally:
            dialogs.reset()
            pip_state.reset()
            unwrap(slicer.dicomDatabase).files.clear()
            unwrap(slicer.dicomDatabase).rows.clear()
            self._app.main_window.statusBar().clearMessage()

    def quit(self) -> None:
        """Emit aboutToQuit and close every panel. Modules can be opened again afterwards."""
        signals.emit(self._app, "aboutToQuit()")
        for name, module in self._modules.modules.items():
            if getattr(module, "panel", None):
                self.close(name)
        problems.check()


def _report_and(previous_hook: Callable[..., Any]) -> Callable[..., None]:
    def hook(*exception: Any) -> None:
        if sys._getframe().f_back is not None:  # Otherwise it is ending the program anyway.
            problems.report_exception(*exception)
        previous_hook(*exception)

    return hook
