"""Turns slicer-core's `slicer` package into what a module finds on the desktop."""

import importlib
import os
import sys
import types
from pathlib import Path

import slicer

from .. import dialogs, launcher
from ..pythonqt.binding import QtWidgets
from ..pythonqt.proxy import class_named, wrap
from ..widgets import checkable_node_combo_box, ui_loader  # noqa: F401  (exposes its classes)
from . import scene, subject_hierarchy
from .app import qSlicerApplication
from .dicom_database import ctkDICOMDatabase
from .modules import loadable_module, qSlicerScriptedLoadableModule
from .segment_editor import SegmentEditorWidget

_DESKTOP = Path(__file__).parents[1] / "desktop"
_CLASSES = (
    "qMRMLWidget",
    "qMRMLNodeComboBox",
    "qMRMLCheckableNodeComboBox",
    "qSlicerScriptedLoadableModule",
    "qSlicerScriptedLoadableModuleWidget",
)


def _prepare_namespace() -> None:
    # The wheel copies slicer.util's names into slicer, and the desktop does not.
    for name, value in vars(slicer.util).items():
        if not name.startswith("_") and getattr(slicer, name, slicer) is value:
            delattr(slicer, name)
    vars(slicer.util).pop("LazyImport", None)
    slicer.util.loadUI = ui_loader.load_ui
    slicer.util.messageBox = dialogs.message_box
    slicer.modules = types.ModuleType("slicer.modules")
    for name in _CLASSES:
        setattr(slicer, name, class_named(name))
    # Left unimported, so that a module which forgets `import slicer.packaging` fails here too.
    slicer.__path__.append(str(_DESKTOP / "slicer_submodules"))
    sys.path.append(str(_DESKTOP))
    importlib.import_module("ctk")  # .ui files need its classes even if no module imports it.


def start_application(folder: Path) -> qSlicerApplication:
    """`folder` receives the temporary files, the cache and the launcher."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if QtWidgets.QApplication.instance() is None:
        QtWidgets.QApplication([]).setStyle("Fusion")
    temporary, cache = folder / "temporary", folder / "cache"
    temporary.mkdir()
    cache.mkdir()
    launcher.put_on_path(folder / "bin")
    _prepare_namespace()

    slicer.mrmlScene = scene.create_scene(cache)
    application_logic = scene.create_application_logic(slicer.mrmlScene, temporary)
    logics = scene.create_module_logics(application_logic)
    subject_hierarchy.maintain(slicer.mrmlScene)
    app = qSlicerApplication(application_logic, temporary, cache)
    slicer.app = wrap(app)
    slicer.dicomDatabase = wrap(ctkDICOMDatabase())
    for name, logic in logics.items():
        app.moduleManager().add(loadable_module(name, logic))
    app.moduleManager().add(qSlicerScriptedLoadableModule("SegmentEditor", "", SegmentEditorWidget))
    return app
