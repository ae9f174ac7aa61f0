"""The part of the panel that chooses, loads and saves a model."""

from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from LatentImagingLib.Panel import Panel
from manifold_vae.bundled import DEMONSTRATION_MODELS
from ManifoldVAELib.Models import MODELS, asListed, isDemonstration, latentOf

_MODEL, _DEMONSTRATION = "Model", "DemonstrationLatent"
_SUFFIX = ".safetensors"


class ModelSection:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._ui, self._parameters = panel, panel.ui, panel.parameters
        self._listed: list[tuple[str, Any]] = []
        self._ui.modelComboBox.connect("currentIndexChanged(int)", self._onChosen)
        self._ui.loadButton.connect("clicked()", self._load)
        self._ui.saveButton.connect("clicked()", self._save)
        self._parameters.onChange(self._show)

    def current(self) -> Any:
        """A model node, or the file of a demonstration model."""
        node = self._parameters.reference(_MODEL)
        return node or DEMONSTRATION_MODELS[self._parameters.get(_DEMONSTRATION, 2)]

    def choose(self, node: Any) -> None:
        self._parameters.setReference(_MODEL, node)

    def _onChosen(self, index: int) -> None:
        if not self._parameters.editable:
            return
        with slicer.util.NodeModify(self._parameters.node):
            if index < len(DEMONSTRATION_MODELS):
                self._parameters.set(_DEMONSTRATION, list(DEMONSTRATION_MODELS)[index])
                self.choose(None)
            else:
                self.choose(self._listed[index][1])

    def _show(self) -> None:
        ui, current = self._ui, self.current()
        listed = [
            (_("Demonstration, latent {}").format(latent), file)
            for latent, file in DEMONSTRATION_MODELS.items()
        ]
        listed += [(node.GetName(), node) for node in MODELS.nodes() if asListed(node) is node]
        if listed != self._listed:
            self._listed = listed
            ui.modelComboBox.clear()
            ui.modelComboBox.addItems([name for name, _model in listed])
        ui.modelComboBox.currentIndex = [model for _name, model in listed].index(asListed(current))
        ui.cardLabel.text = str(self._panel.logic.modelCard(current))
        ui.demonstrationLabel.visible = isDemonstration(current)
        ui.rightAxisSpinBox.enabled = ui.upAxisSpinBox.enabled = latentOf(current) > 2

    def _load(self) -> None:
        parent = self._panel.parent
        if path := qt.QFileDialog.getOpenFileName(parent, _("Load a model"), "", f"*{_SUFFIX}"):
            with self._panel.reportingErrors():
                self.choose(self._panel.logic.loadModel(path))

    def _save(self) -> None:
        parent, suggestion = self._panel.parent, f"model{_SUFFIX}"
        path = qt.QFileDialog.getSaveFileName(
            parent, _("Save the model"), suggestion, f"*{_SUFFIX}"
        )
        if not path:
            return
        if not path.endswith(_SUFFIX):
            # The dialog asked about replacing the name as typed, not this one.
            path += _SUFFIX
            question = _("A model of that name exists. Replace it?")
            if Path(path).exists() and not slicer.util.confirmOkCancelDisplay(question):
                return
        with self._panel.reportingErrors():
            self._panel.logic.saveModel(self.current(), path)
            self._ui.statusLabel.text = _("Saved {}").format(path)
