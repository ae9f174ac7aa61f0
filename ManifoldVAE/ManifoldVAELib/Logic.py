"""ManifoldVAE for scripts. The panel calls nothing else."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from latent_common.files import writing
from latent_common.model_card import ModelCard
from latent_common.progress import Progress
from latent_common.tables import Table, read_table
from LatentImagingLib import Dependencies, Nodes
from LatentImagingLib.Job import OnFinished, OnProgress
from LatentImagingLib.Worker import Worker
from manifold_vae.bundled import DEFAULT_LATENT, DEMONSTRATION_MODELS
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import Match, match_subjects
from manifold_vae.scans.slicing import SliceChoice
from ManifoldVAELib import Inputs, ModelNodes
from ManifoldVAELib.Figures import Figures


@dataclass(frozen=True)
class Training:
    model: Any
    """A node, saved with the scene."""
    refused: list[str]
    """Each input that was left out, with the reason."""


@dataclass(frozen=True)
class Embedding:
    subjects: list[str]
    codes: np.ndarray
    refused: list[str]
    points: np.ndarray | None = None
    """Each subject's place on the map, if one was made."""
    notes: list[str] = field(default_factory=list)


class Logic(ScriptedLoadableModuleLogic):
    """`inputs` are volume nodes, files or folders; by default, every scan in the scene.

    A `model` is a model node or a file; by default, a demonstration model. Methods that take
    `onFinished` block without it; with it they return a `Job` and call back with that job.
    Bad input raises `InputError` and leaves the scene as it was.

    >>> from ManifoldVAE import ManifoldVAELogic
    >>> logic = ManifoldVAELogic()
    """

    @staticmethod
    @functools.cache
    def worker() -> Worker:
        return Worker("manifold_vae.tasks")

    @property
    def figures(self) -> Figures:
        return Figures(self.getParameterNode())

    def scans(self) -> list[Any]:
        """The scene's volumes, without label maps and without this extension's outputs.

        >>> len(logic.scans())
        """
        return list(filter(Nodes.isScan, slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")))

    def train(
        self,
        inputs: Any = None,
        *,
        latent: int = DEFAULT_LATENT,
        recipe: str = "default",
        iterations: int | None = None,
        plane: str = "axial",
        position: float = 0.5,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Train a VAE while plotting its loss. Returns a `Training`.

        >>> model = logic.train(latent=2, iterations=100).model
        """
        choice = SliceChoice(plane, position)
        file = self.worker().folder / "trained.safetensors"
        settings = {"latent": latent, "recipe": recipe, "iterations": iterations, "seed": seed}
        arguments = {"inputs": self._gather(inputs, choice), "choice": choice, "out": file}
        history = []

        def plotLoss(progress: Progress) -> None:
            if progress.values:
                history.append(progress.values)
                self.figures.drawLoss(history)
            if onProgress:
                onProgress(progress)

        def intoScene(refused: list[str]) -> Training:
            return Training(ModelNodes.addModel(file, _("VAE, latent {}").format(latent)), refused)

        return self.worker().run("train", arguments | settings, intoScene, onFinished, plotLoss)

    def saveModel(self, model: Any, path: str | Path) -> None:
        """Write a model as a `.safetensors` file, replacing any file of that name.

        >>> logic.saveModel(model, slicer.app.temporaryPath + "/cohort.safetensors")
        """
        with writing(path) as draft:
            draft.write_bytes(ModelNodes.fileContents(model))

    def loadModel(self, path: str | Path) -> Any:
        """Bring a model file into the scene, and return its node.

        >>> model = logic.loadModel(slicer.app.temporaryPath + "/cohort.safetensors")
        """
        return ModelNodes.addModel(Path(path), Path(path).stem)

    def modelCard(self, model: Any) -> ModelCard:
        """What a model was trained on, and how it scored.

        >>> print(logic.modelCard(model))
        """
        return ModelNodes.headerOf(model).card

    def grid(
        self,
        model: Any = None,
        *,
        axes: tuple[int, int] = (1, 2),
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Show the 11 x 11 grid of generated brains, and return its volume node.

        >>> volume = logic.grid(model)
        """
        file = ModelNodes.asFile(model or DEMONSTRATION_MODELS[2], self.worker().folder)
        arguments = {"model": file, "axes": axes}
        return self.worker().run("grid", arguments, self.figures.drawGrid, onFinished, onProgress)

    def embed(
        self,
        inputs: Any = None,
        *,
        model: Any = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Each scan's posterior mean, as an `Embedding`. The scene is not changed.

        >>> codes = logic.embed(model=model).codes
        """
        arguments = self._withModel(inputs, model)
        return self.worker().run(
            "embed", arguments, lambda reply: Embedding(**reply), onFinished, onProgress
        )

    def map(
        self,
        inputs: Any = None,
        *,
        model: Any = None,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Show the t-SNE map as slices, as a plot and as a table. Returns an `Embedding`.

        >>> points = logic.map(model=model).points
        """

        def intoScene(reply: dict[str, Any]) -> Embedding:
            made = reply["map"]
            self.figures.drawMap(
                made["subjects"], made["points"], made["codes"], reply["thumbnails"]
            )
            return Embedding(**made, refused=reply["refused"])

        arguments = self._withModel(inputs, model) | {"seed": seed}
        return self.worker().run("make_map", arguments, intoScene, onFinished, onProgress)

    def clinicalTable(self, table: Any) -> Table:
        """Read a table node, or a CSV, TSV or xlsx file.

        >>> list(logic.clinicalTable(getNode("generated-brains*")).columns)
        """
        if isinstance(table, str | Path):
            Dependencies.ensureInstalled()
            return read_table(table)
        return Nodes.tableFromNode(table)

    def loadTable(self, path: str | Path) -> Any:
        """Bring a clinical table into the scene, also one that Slicer's own reader would garble.

        >>> node = logic.loadTable(Path(slicer.app.cachePath, "generated-brains.csv"))
        """
        table = self.clinicalTable(path)
        node = slicer.mrmlScene.AddNewNodeByClass(
            "vtkMRMLTableNode", Nodes.uniqueName(Path(path).stem)
        )
        Nodes.setColumns(node, table.columns)
        return node

    def colorMap(self, table: Any, column: str, idColumn: str | None = None) -> Match:
        """Color the map's plot by a column of a table node or file. Returns how rows matched.

        >>> print(logic.colorMap(getNode("generated-brains*"), "axis 1"))
        """
        match = match_subjects(self.figures.mappedSubjects(), self.clinicalTable(table), idColumn)
        self.figures.colorMap(column, colour_groups(match.values(column)))
        return match

    def _gather(self, inputs: Any, choice: SliceChoice) -> dict[str, list[Any]]:
        return Inputs.gather(self.scans() if inputs is None else inputs, choice)

    def _withModel(self, inputs: Any, model: Any) -> dict[str, Any]:
        model = model or DEMONSTRATION_MODELS[DEFAULT_LATENT]
        choice = SliceChoice(**ModelNodes.headerOf(model).settings["slice"])
        file = ModelNodes.asFile(model, self.worker().folder)
        return {"model": file, "inputs": self._gather(inputs, choice)}
