"""Brains that the model makes: at a place, along a path, or from a new scan."""

import json
from collections.abc import Sequence
from typing import Any

import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib.Job import Call, OnFinished, OnProgress, Steps
from manifold_vae.exploring.export import as_columns
from manifold_vae.exploring.results import Morph, Projection
from manifold_vae.maps.images import RESIDUAL_RANGE
from ManifoldVAELib import Inputs, MapViews, Models, MorphNodes, Rendering
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.LogicBase import LogicBase

STEPS = "ManifoldVAE.Steps"


class BrainLogic(LogicBase):
    def generate(
        self,
        steps: Sequence[float] = (),
        *,
        model: Any = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Show the brain so many standard deviations along the first, second, ... main axis.

        The model is by default the grid's. Returns a volume node, which the next call redraws.

        >>> volume = logic.generate([1.5, -1])
        """
        chosen = model or self.figures.node(O.GRID_MODEL)
        if chosen is None:
            raise InputError(_("Show a model's grid first."))
        steps = list(map(float, steps))

        def intoScene(reply: dict[str, Any]) -> Any:
            place, figures, isVolume = reply["place"], self.figures, reply["result"].ndim == 3
            volume = figures.brain(O.BRAIN, _("Generated"), reply["result"], place["to_lps"])
            volume.SetAttribute(STEPS, json.dumps(steps))
            MapViews.enter(MapViews.GENERATING_3D if isVolume else MapViews.GENERATING)
            # The grid's later frames leave the user's zoom and slice alone.
            if model or not MapViews.shows(MapViews.BRAIN, volume):
                MapViews.showVolume(MapViews.BRAIN, volume, place["plane"])
                if isVolume:
                    Rendering.show(figures, volume)
            return volume

        arguments = {"model": self._file(chosen), "steps": steps}
        return self._run("generate", arguments, intoScene, onFinished, onProgress)

    def morph(
        self, start: str, end: str, *, onFinished: OnFinished = None, onProgress: OnProgress = None
    ) -> Any:
        """Morph one subject of the map into another, as a sequence. Returns a `Morph`.

        >>> frames = logic.morph("generated-01", "generated-02").frames
        """
        arguments = self._onMap() | {"start": start, "end": end}
        return self.worker().runSteps(
            self._play("morph_between", arguments), onFinished, onProgress
        )

    def morphAlong(
        self,
        start: str,
        table: Any,
        column: str,
        change: float,
        *,
        idColumn: str | None = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Morph a subject as if a column were higher by `change`, within the cohort's range.

        >>> print(logic.morphAlong("generated-01", table, "axis 1", 2))
        """
        along = {"start": start, "column": self._column(table, column, idColumn), "change": change}
        arguments = self._onMap() | along
        return self.worker().runSteps(self._play("morph_along", arguments), onFinished, onProgress)

    def project(
        self, scan: Any, *, onFinished: OnFinished = None, onProgress: OnProgress = None
    ) -> Any:
        """Place a volume node or a file on the map, which stays as it is. Returns a `Projection`.

        The latest `predict` on this map is applied to it as well.

        >>> print(logic.project(logic.scans()[0]))
        """
        arguments = self._onMap() | {"rule": self.figures.note(O.RULE)}
        choice = Models.choiceOf(self.storedMap.model())
        arguments["inputs"] = Inputs.gather(scan, choice, [], self.worker().folder)
        return self._run("project", arguments, self._showNew, onFinished, onProgress)

    def _play(self, task: str, arguments: dict[str, Any]) -> Steps:
        reply = yield Call(task, arguments)
        morph, place = Morph(**reply["result"]), reply["place"]
        both = yield from MorphNodes.sequences(morph, place["to_lps"])
        yield None
        with slicer.util.NodeModify(self.getParameterNode()):
            MorphNodes.show(self.figures, morph, both, place["to_lps"], place["plane"])
        return morph

    def _showNew(self, reply: dict[str, Any]) -> Projection:
        made, figures, toLps = Projection(**reply["result"]), self.figures, reply["place"]["to_lps"]
        volumes = {
            MapViews.SCAN: figures.brain(O.NEW_SCAN, _("New scan"), made.image, toLps),
            MapViews.BRAIN: figures.brain(
                O.RECONSTRUCTION, _("Reconstruction"), made.reconstruction, toLps
            ),
            MapViews.DIFFERENCE: figures.difference(
                O.RESIDUAL, _("Residual"), made.residual, toLps, RESIDUAL_RANGE
            ),
        }
        MapViews.enter(MapViews.PROJECTING)
        for view, volume in volumes.items():
            MapViews.showVolume(view, volume, reply["place"]["plane"])
        MapViews.showTable(figures.table(O.PROJECTION, _("Projection"), as_columns([made.row()])))
        figures.setNote(O.PROJECTION, str(made))
        self.storedMap.markNewScan()
        MapViews.showChart(figures.node(O.MAP_CHART))
        return made
