"""The real scene, application logic and module logics."""

from pathlib import Path
from typing import Any

import slicer
import vtk

_LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Terminologies": "vtkSlicerTerminologiesModuleLogic",
    "SubjectHierarchy": "vtkSlicerSubjectHierarchyModuleLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
    "Markups": "vtkSlicerMarkupsLogic",
    "Tables": "vtkSlicerTablesLogic",
    "Plots": "vtkSlicerPlotsLogic",
    "Sequences": "vtkSlicerSequencesLogic",
    "Texts": "vtkSlicerTextsLogic",
    "Transforms": "vtkSlicerTransformLogic",
}


def create_scene(cache: Path) -> Any:
    scene = slicer.vtkMRMLScene()
    # Reading an .mrb unpacks it into this cache.
    cache_manager = slicer.vtkCacheManager()
    cache_manager.SetRemoteCacheDirectory(cache.as_posix())
    io_manager = slicer.vtkDataIOManager()
    io_manager.SetCacheManager(cache_manager)
    scene.SetCacheManager(cache_manager)
    scene.SetDataIOManager(io_manager)
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    return scene


def create_application_logic(scene: Any, temporary: Path) -> Any:
    logic = slicer.vtkSlicerApplicationLogic()
    logic.SetMRMLScene(scene)
    logic.SetTemporaryPath(temporary.as_posix())
    logic.SetSliceLogics(vtk.vtkCollection())
    logic.SetViewLogics(vtk.vtkCollection())
    return logic


def create_module_logics(application_logic: Any) -> dict[str, Any]:
    logics = {name: getattr(slicer, class_name)() for name, class_name in _LOGICS.items()}
    application_logic.SetColorLogic(logics["Colors"])
    vtk.vtkObject.GlobalWarningDisplayOff()  # The wheel has no colour or terminology files.
    for name, logic in logics.items():
        logic.SetMRMLApplicationLogic(application_logic)
        application_logic.SetModuleLogic(name, logic)
        logic.SetMRMLScene(application_logic.GetMRMLScene())
    vtk.vtkObject.GlobalWarningDisplayOn()
    return logics
