"""The grid, the map, and picking subjects from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib.Job import OnFinished, OnProgress
from manifold_vae.bundled import DEFAULT_LATENT, DEMONSTRATION_MODELS
from manifold_vae.clinical.colouring import colour_groups
from manifold_vae.clinical.matching import Match, match_subjects
from manifold_vae.exploring.selection import selected_columns, selected_picture
from manifold_vae.maps.cohort_map import CohortMap
from manifold_vae.maps.grid import grid_axes
from ManifoldVAELib import MapViews, Models
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.LogicBase import LogicBase


@dataclass(frozen=True)
class Embedding:
    subjects: list[str]
    codes: np.ndarray
    refused: list[str]
    doubts: list[str]
    points: np.ndarray | None = None
    """Each subject's place on the map, if one was made."""
    notes: list[str] = field(default_factory=list)


class MapLogic(LogicBase):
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
        model = model or DEMONSTRATION_MODELS[2]
        latent = Models.latentOf(model)
        spanned = [int(axis) for axis in grid_axes(latent, axes)]
        note = {"latent": latent, "axes": spanned}

        def intoScene(picture: np.ndarray) -> Any:
            self.figures.setNode(O.GRID_MODEL, Models.inScene(model))
            self.figures.remove(O.GRID_POINT, O.RENDERING, O.BRAIN)
            volume = self.figures.picture(O.GRID, _("Latent grid"), picture)
            self.figures.setNote(O.GRID, note)
            MapViews.enter(MapViews.MAPPING)
            MapViews.showVolume(MapViews.GRID, volume)
            return volume

        arguments = {"model": self._file(model), "axes": axes}
        return self._run("grid", arguments, intoScene, onFinished, onProgress)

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
        arguments = self._withModel(inputs, model or DEMONSTRATION_MODELS[DEFAULT_LATENT])
        return self._run(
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
        model = model or DEMONSTRATION_MODELS[DEFAULT_LATENT]
        arguments = self._withModel(inputs, model) | {"seed": seed}
        return self._run(
            "make_map", arguments, lambda made: self._storeMap(made, model), onFinished, onProgress
        )

    def colorMap(self, table: Any, column: str, idColumn: str | None = None) -> Match:
        """Color the map's plot by a column of a table node or file. Returns how rows matched.

        >>> print(logic.colorMap(table, "axis 1"))
        """
        match = match_subjects(self.storedMap.subjects(), self.clinicalTable(table), idColumn)
        self.storedMap.color(column, colour_groups(match.values(column)))
        if not MapViews.isEntered():
            MapViews.enter(MapViews.MAPPING)
        MapViews.showChart(self.figures.node(O.MAP_CHART))
        return match

    def select(
        self, subjects: Iterable[str], table: Any = None, idColumn: str | None = None
    ) -> dict[str, list[Any]]:
        """Show these subjects' slices and table rows, as selecting their points does.

        Returns the rows, as columns.

        >>> rows = logic.select(["generated-01", "generated-02"], table)
        """
        mapped = self.storedMap.read(withImages=True)
        names = [subjects] if isinstance(subjects, str) else list(subjects)
        if not names:
            raise InputError(_("Name at least one subject."))
        rows = mapped.rows_of(*names)
        match = table and match_subjects(mapped.subjects, self.clinicalTable(table), idColumn)
        columns = selected_columns(mapped, rows, match)
        picture = self.figures.picture(O.SELECTION, _("Selected"), selected_picture(mapped, rows))
        MapViews.enter(MapViews.SELECTING)
        MapViews.showVolume(MapViews.MAP, self.figures.node(O.THUMBNAILS))
        MapViews.showVolume(MapViews.SHEET, picture)
        MapViews.showTable(self.figures.table(O.SELECTION_TABLE, _("Selected rows"), columns))
        return columns

    def _withModel(self, inputs: Any, model: Any) -> dict[str, Any]:
        return {"inputs": self._gather(inputs, Models.choiceOf(model)), "model": self._file(model)}

    def _storeMap(self, reply: dict[str, Any], model: Any) -> Embedding:
        mapped = CohortMap(**reply["map"])
        self.storedMap.store(mapped, reply["thumbnails"], Models.inScene(model))
        remarks = reply["refused"], reply["doubts"]
        return Embedding(mapped.subjects, mapped.codes, *remarks, mapped.points, mapped.notes)
