"""Choosing, loading and saving models, and training one's own."""

import functools
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from MammoRiskLib import Models

_FINE_TUNE, _NEW_DENSITY, _TEXTURE = range(3)
_FILES = "Models (*.safetensors)"
_ROLES = {"density": "DensityModel", "texture": "TextureModel"}


class ModelSection:
    def __init__(self, panel: Any) -> None:
        self._panel, self._ui, self._parameters = panel, panel.ui, panel.parameters
        ui, parameters = panel.ui, panel.parameters
        for kind in _ROLES:
            self._connectModel(kind)
        parameters.bindValue("TrainingTask", ui.taskComboBox)
        parameters.bindValue("TrainOnScene", ui.sceneCheckBox)
        parameters.bindValue("TrainingSteps", ui.stepsSpinBox)
        parameters.bindPath("CaseList", ui.casesPath)
        parameters.bindPath("CaseFolder", ui.groupsPath)
        ui.trainButton.connect("clicked()", self._train)
        parameters.onChange(self._show)

    def chosen(self) -> dict[str, Any]:
        return {f"{kind}Model": self._parameters.reference(role) for kind, role in _ROLES.items()}

    def adoptFiles(self) -> None:
        """Scenes of version 0.1 name their models by path. A missing file is reported once."""
        for kind, role in _ROLES.items():
            if path := self._parameters.get(role):
                self._parameters.set(role, "")
                with self._panel.reportingErrors():
                    self._parameters.setReference(role, self._panel.logic.loadModel(path, kind))

    def _connectModel(self, kind: str) -> None:
        selector = getattr(self._ui, f"{kind}ModelSelector")
        selector.addAttribute("vtkMRMLTextNode", Models.BY_NAME[kind].attribute)
        self._parameters.bindNode(_ROLES[kind], selector)
        getattr(self._ui, f"{kind}LoadButton").connect("clicked()", lambda: self._load(kind))
        getattr(self._ui, f"{kind}SaveButton").connect("clicked()", lambda: self._save(kind))

    def _load(self, kind: str) -> None:
        panel = self._panel
        if path := qt.QFileDialog.getOpenFileName(panel.parent, _("Load a model"), "", _FILES):
            with panel.reportingErrors():
                self._parameters.setReference(_ROLES[kind], panel.logic.loadModel(path, kind))

    def _save(self, kind: str) -> None:
        panel, name = self._panel, f"{slicer.app.defaultScenePath}/{kind}.safetensors"
        if path := qt.QFileDialog.getSaveFileName(panel.parent, _("Save the model"), name, _FILES):
            with panel.reportingErrors():
                panel.logic.saveModel(self._parameters.reference(_ROLES[kind]), path)

    def _train(self) -> None:
        self._parameters.storePaths()
        logic, get = self._panel.logic, self._parameters.get
        task, density = get("TrainingTask", _FINE_TUNE), self.chosen()["densityModel"]
        cases = [get("CaseList")] if get("CaseList") else []
        if task == _TEXTURE:
            cases += [get("CaseFolder")] if get("CaseFolder") else []
            kind, train = "texture", functools.partial(logic.trainTexture, densityModel=density)
        else:
            cases += logic.correctedResults() if get("TrainOnScene", True) else []
            kind = "density"
            train = functools.partial(
                logic.trainDensity, fineTune=task == _FINE_TUNE, start=density
            )

        def onTrained(model: Any) -> None:
            self._parameters.setReference(_ROLES[kind], model)
            text = _("{0} is now in use; click Analyze to apply it.\n{1}")
            card = Models.BY_NAME[kind].header(model).card
            self._ui.statusLabel.text = text.format(model.GetName(), card.performance)

        self._panel.start(
            functools.partial(train, cases, steps=get("TrainingSteps") or None), onTrained
        )

    def _show(self) -> None:
        ui, logic, chosen = self._ui, self._panel.logic, self.chosen()
        task = self._parameters.get("TrainingTask", _FINE_TUNE)
        ui.trainingLabel.text = _needs(task)
        ui.groupsCaption.visible = ui.groupsPath.visible = task == _TEXTURE
        ui.sceneCheckBox.visible = task != _TEXTURE
        ui.sceneCheckBox.text = _("Use the views corrected in this scene ({})").format(
            len(logic.correctedResults())
        )
        ui.trainButton.enabled = self._panel.job is None
        ui.densitySaveButton.enabled = chosen["densityModel"] is not None
        ui.textureSaveButton.enabled = chosen["textureModel"] is not None
        ui.cardsLabel.text = "\n\n".join(map(str, logic.modelCards(**chosen)))


def _needs(task: int) -> str:
    if task == _TEXTURE:
        return _(
            "Takes 10 women or more of each kind: a case list with image, subject and case (1 or "
            "0), or a folder of DICOM files in the subfolders cases and controls."
        )
    sources = _("Masks come from this scene, or from a case list with image, subject and mask.")
    if task == _FINE_TUNE:
        return _("Takes minutes. With masks of 3 women or more it is tested too. {}").format(
            sources
        )
    return _("Takes long without a graphics card, and masks of dozens of women. {}").format(sources)
