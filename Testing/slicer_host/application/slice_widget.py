"""A slice view: the real slice logic and displayable managers, drawn off screen on demand."""

from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from ..pythonqt.binding import QtCore
from ..pythonqt.expose import exposed

DEFAULT_SIZE = (400, 400)
_OVERLAYS = ("vtkMRMLSegmentationsDisplayableManager2D", "vtkMRMLMarkupsDisplayableManager")


@exposed(
    methods="""sliceLogic() mrmlSliceNode() mrmlSliceCompositeNode() fitSliceToBackground()
        setSliceOrientation(QString)"""
)
class qMRMLSliceWidget(QtCore.QObject):
    def __init__(self, application_logic: Any, slice_node: Any) -> None:
        super().__init__()
        self._application_logic = application_logic
        self._window: Any = None
        self._logic = slicer.vtkMRMLSliceLogic()
        self._logic.SetMRMLApplicationLogic(application_logic)
        self._logic.SetMRMLScene(slice_node.GetScene())
        self._logic.SetSliceNode(slice_node)
        self._logic.ResizeSliceNode(*DEFAULT_SIZE)
        application_logic.GetSliceLogics().AddItem(self._logic)

    def sliceLogic(self) -> Any:
        return self._logic

    def mrmlSliceNode(self) -> Any:
        return self._logic.GetSliceNode()

    def mrmlSliceCompositeNode(self) -> Any:
        return self._logic.GetSliceCompositeNode()

    def fitSliceToBackground(self) -> None:
        """As an interaction, which linked views follow."""
        self._logic.StartSliceNodeInteraction(slicer.vtkMRMLSliceNode.ResetFieldOfViewFlag)
        self._logic.FitSliceToBackground()
        self.mrmlSliceNode().UpdateMatrices()
        self._logic.EndSliceNodeInteraction()

    def setSliceOrientation(self, orientation: str) -> None:
        self._logic.StartSliceNodeInteraction(slicer.vtkMRMLSliceNode.OrientationFlag)
        self.mrmlSliceNode().SetOrientation(orientation)
        self._logic.EndSliceNodeInteraction()

    def release(self) -> None:
        if self._window:
            self._managers.SetMRMLDisplayableNode(None)
            self._window.Finalize()
        self._application_logic.GetSliceLogics().RemoveItem(self._logic)
        self._logic.SetMRMLScene(None)

    def render(self, width: int, height: int) -> np.ndarray:
        """RGB, with row 0 at the top of the view."""
        if self._window is None:
            self._create_window()
        self._window.SetSize(width, height)
        self.mrmlSliceNode().Modified()  # After a scene loads, overlays wait for this to catch up.
        image = self._logic.GetImageDataConnection()
        self._image_actor.GetMapper().SetInputConnection(image)
        self._image_actor.SetVisibility(image is not None)
        self._window.Render()
        grabber = vtk.vtkWindowToImageFilter()
        grabber.SetInput(self._window)
        grabber.ReadFrontBufferOff()
        grabber.Update()
        pixels = vtk_to_numpy(grabber.GetOutput().GetPointData().GetScalars())
        return pixels.reshape(height, width, 3)[::-1].copy()

    def _create_window(self) -> None:
        mapper = vtk.vtkImageMapper()
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        self._image_actor = vtk.vtkActor2D()
        self._image_actor.SetMapper(mapper)
        self._image_actor.GetProperty().SetDisplayLocationToBackground()
        renderer = vtk.vtkRenderer()
        renderer.AddViewProp(self._image_actor)  # Before the overlays, or they come out opaque.
        self._window = vtk.vtkRenderWindow()
        self._window.SetOffScreenRendering(True)
        self._window.SetMultiSamples(0)
        self._window.AddRenderer(renderer)
        self._interactor = vtk.vtkGenericRenderWindowInteractor()
        self._interactor.SetRenderWindow(self._window)

        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(self._application_logic)
        for name in _OVERLAYS:
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self._managers = slicer.vtkMRMLDisplayableManagerGroup()
        self._managers.Initialize(factory, renderer)
        self._managers.SetMRMLDisplayableNode(self.mrmlSliceNode())
