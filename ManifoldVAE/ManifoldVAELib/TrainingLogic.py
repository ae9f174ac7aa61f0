"""Checking the scans, training, and model files."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from latent_common.model_card import ModelCard
from latent_common.progress import Progress
from LatentImagingLib.Job import OnFinished, OnProgress, Steps
from manifold_vae.bundled import DEFAULT_LATENT
from manifold_vae.clinical.subjects import subject_ids
from manifold_vae.maps.plots import BLUE, ORANGE, Plot, Series
from manifold_vae.scans.slicing import SliceChoice
from ManifoldVAELib import MapViews, Models
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.LogicBase import LEFT_OUT, LogicBase
from ManifoldVAELib.Models import MODELS


@dataclass(frozen=True)
class Sheet:
    doubts: dict[str, str]
    """For each doubtful scan's source, the reasons."""
    sources: list[str]
    refused: list[str]


@dataclass(frozen=True)
class Training:
    model: Any
    """A node, saved with the scene."""
    refused: list[str]
    """Each input that was left out, with the reason."""
    doubts: list[str]
    """Each input that was used but deserves a look, with the reason."""


def trainingSettings(
    latent: int = DEFAULT_LATENT,
    recipe: str = "default",
    iterations: int | None = None,
    seed: int = 0,
    **where: Any,
) -> dict[str, Any]:
    how = {"latent": latent, "recipe": recipe, "iterations": iterations, "seed": seed}
    return {"choice": sliceChoice(**where), **how}


def sliceChoice(plane: str = "axial", position: float = 0.5, align: bool = True) -> SliceChoice:
    return SliceChoice(plane, position, "atlas" if align else "off")


class TrainingLogic(LogicBase):
    def contactSheet(
        self,
        inputs: Any = None,
        *,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
        **where: Any,
    ) -> Any:
        """Show the slices that training would use, doubtful ones first. Returns a `Sheet`.

        `where` is `plane`, `position` and `align`, as for `train`.

        >>> sheet = logic.contactSheet()
        """

        def intoScene(reply: dict[str, Any]) -> Sheet:
            figures, doubts = self.figures, reply["doubts"]
            # Those already left out stay listed, so that they can be brought back.
            listed = dict.fromkeys(figures.note(LEFT_OUT, []), "") | doubts
            subjectOf = dict(zip(listed, subject_ids(list(listed)), strict=True))
            sources = sorted(listed, key=lambda source: not listed[source])
            columns = {
                "subject": [subjectOf[source] for source in sources],
                "doubts": [listed[source] for source in sources],
                "file": sources,
            }
            MapViews.enter(MapViews.LISTING)
            picture = figures.picture(O.SHEET, _("Contact sheet"), reply["picture"])
            MapViews.showVolume(MapViews.SHEET, picture)
            MapViews.showTable(figures.table(O.SHEET_TABLE, _("Contact sheet list"), columns))
            self.getParameterNode().Modified()  # The panel lists the table's rows.
            return Sheet({s: d for s, d in doubts.items() if d}, list(doubts), reply["refused"])

        choice = sliceChoice(**where)
        arguments = {"inputs": self._gather(inputs, choice), "choice": choice}
        return self._run("sheet", arguments, intoScene, onFinished, onProgress)

    def leaveOut(self, sources: Iterable[str]) -> None:
        """Keep exactly these of a sheet's sources out of training and maps, from now on.

        >>> logic.leaveOut(sheet.doubts)
        """
        self.figures.setNote(LEFT_OUT, [sources] if isinstance(sources, str) else list(sources))

    def train(
        self,
        inputs: Any = None,
        *,
        table: Any = None,
        label: str | None = None,
        idColumn: str | None = None,
        asClasses: bool = False,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
        **settings: Any,
    ) -> Any:
        """Train a VAE while plotting its loss. Returns a `Training`.

        `settings` are `latent=120`, `recipe="default"`, `iterations=None`, `seed=0`,
        `plane="axial"` (or "coronal", "sagittal", "volume"), `position=0.5` and `align=True`.
        With a `table`, its column `label` shapes the codes; rows may lack a value.

        >>> model = logic.train(latent=2, iterations=100).model
        """
        column = self._column(table, label, idColumn, asClasses) if table or label else None
        arguments = self._training(inputs, settings) | {"column": column}
        history = []

        def plotLoss(progress: Progress) -> None:
            if progress.values:
                history.append(progress.values)
                self._drawLoss(history)
            if onProgress:
                onProgress(progress)

        def steps() -> Steps:
            try:
                reply = yield from self._ask("train", arguments)
                return Training((yield from self._addTrained(arguments)), **reply)
            except BaseException:  # Cancel too.
                if len(history) > 1 and not slicer.mrmlScene.IsClosing():
                    self.figures.remove(O.LOSS_CHART)
                    MapViews.showChart(self.figures.node(O.MAP_CHART))
                raise

        return self.worker().runSteps(steps(), onFinished, plotLoss)

    def saveModel(self, model: Any, path: str | Path) -> None:
        """Write a model as a `.safetensors` file, replacing any file of that name.

        >>> logic.saveModel(model, slicer.app.temporaryPath + "/cohort.safetensors")
        """
        MODELS.save(model, path)

    def loadModel(self, path: str | Path) -> Any:
        """Bring a model file into the scene, and return its node.

        >>> model = logic.loadModel(slicer.app.temporaryPath + "/cohort.safetensors")
        """
        return Models.load(Path(path))

    def modelCard(self, model: Any) -> ModelCard:
        """What a model was trained on, and how it scored.

        >>> print(logic.modelCard(model))
        """
        return MODELS.header(model).card

    def _training(self, inputs: Any, settings: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a task that trains."""
        settings = trainingSettings(**settings)
        inputs = self._gather(inputs, settings["choice"])
        file = self.worker().outbox / "trained.safetensors"
        return {"inputs": inputs, "settings": settings, "out": file}

    def _addTrained(self, arguments: dict[str, Any]) -> Steps:
        name = _("VAE, latent {}").format(arguments["settings"]["latent"])
        name += _(", labels") if arguments["column"] else ""
        return MODELS.addTrained(arguments["out"], name, self.worker().folder)

    def _drawLoss(self, history: list[dict[str, float]]) -> None:
        lines = []
        for key, name, color in (
            ("training", _("Training"), BLUE),
            ("held_out", _("Held out"), ORANGE),
        ):
            # The held-out line ends where those people join the training.
            points = [(row["iteration"], row[key]) for row in history if math.isfinite(row[key])]
            if len(points) > 1:  # VTK cannot draw a line through one point.
                iterations, losses = zip(*points, strict=True)
                lines.append(Series(name, color, iterations, losses))
        if not lines:
            return
        plot = Plot(_("Training loss"), lines, _("Iteration"), _("Loss per pixel"))
        chart = self.figures.chart(O.LOSS_CHART, plot.title, plot)
        if len(history) == 2:  # Later points leave the user's choice of layout alone.
            MapViews.enter(MapViews.MAPPING)
            MapViews.showChart(chart)
