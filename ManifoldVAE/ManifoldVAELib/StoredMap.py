"""A mapped cohort in the scene: a table, a plot, the thumbnails, and the images themselves."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.tables import as_typed
from manifold_vae.clinical.colouring import Group
from manifold_vae.maps.cohort_map import CohortMap, scan_names
from manifold_vae.maps.plots import Plot, map_plot, tsne_title, with_new_scans
from ManifoldVAELib import Charts, MapViews
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.Tables import columnsOf

_MADE_FROM_THE_MAP = (
    *(O.SELECTION, O.SELECTION_TABLE, O.NEW_SCAN, O.RECONSTRUCTION, O.RESIDUAL, O.PROJECTION),
    *(O.PREDICTION, O.PREDICTION_CHART, O.MEASURES, O.RULE),
    *(O.COMPARISON, O.COMPARISON_PICTURE, O.COMPARISON_PLOTS),
)


class StoredMap:
    def __init__(self, outputs: O.Outputs) -> None:
        self._outputs = outputs

    @property
    def exists(self) -> bool:
        return self._outputs.node(O.MAP_TABLE) is not None

    def store(self, mapped: CohortMap, thumbnails: np.ndarray, model: Any) -> None:
        """Results that came from another map go, so that none is taken for this one's."""
        outputs, images = self._outputs, mapped.images
        assert images is not None
        note = {"shape": list(images.shape), "checksum": zlib.crc32(mapped.points.tobytes())}
        if (note, model) != (outputs.note(O.MAP_TABLE), outputs.node(O.MAP_MODEL)):
            outputs.remove(*_MADE_FROM_THE_MAP)
        outputs.setNode(O.MAP_MODEL, model)
        stack = images.reshape(-1, *images.shape[-2:])
        outputs.volume(O.MAP_IMAGES, _("Mapped scans"), stack, np.eye(4), (0, 255))
        outputs.picture(O.THUMBNAILS, _("Map of slices"), thumbnails)
        outputs.table(O.MAP_TABLE, _("Map coordinates"), mapped.columns())
        outputs.setNote(O.MAP_TABLE, note)
        self.color(None, [])
        self.show()

    def show(self) -> None:
        """Back to the grid and the map."""
        MapViews.enter(MapViews.MAPPING)
        MapViews.showVolume(MapViews.MAP, self._outputs.node(O.THUMBNAILS))
        MapViews.showChart(self._outputs.node(O.MAP_CHART))

    def hide(self) -> None:
        """Take the map off the screen, where it would seem to belong to a new model's grid."""
        MapViews.showVolume(MapViews.MAP, None)
        MapViews.showChart(None)

    def subjects(self) -> list[str]:
        if not self.exists:
            raise InputError(_("There is no map yet. Click 'Show grid and map' first."))
        table = self._outputs.node(O.MAP_TABLE)
        column = table.GetColumnIndex("subject")
        return [as_typed(table.GetCellText(row, column)) for row in range(table.GetNumberOfRows())]

    def read(self, withImages: bool = False) -> CohortMap:
        count, stack = len(self.subjects()), self._outputs.node(O.MAP_IMAGES)
        shape = self._outputs.note(O.MAP_TABLE, {}).get("shape", [0])
        if shape[0] != count or (withImages and stack is None):
            raise InputError(
                _("This map was edited, or made by an earlier version. Make the map again.")
            )
        images = slicer.util.arrayFromVolume(stack).reshape(shape) if withImages else None
        return CohortMap.from_columns(columnsOf(self._outputs.node(O.MAP_TABLE)), images)

    def model(self) -> Any:
        if model := self._outputs.node(O.MAP_MODEL):
            return model
        raise InputError(_("The model that made this map was deleted. Make the map again."))

    def color(self, column: str | None, groups: Sequence[Group]) -> None:
        names, table = scan_names(self.subjects()), self._outputs.node(O.MAP_TABLE)
        points = np.column_stack([slicer.util.arrayFromTableColumn(table, name) for name in "xy"])
        self._draw(map_plot(tsne_title(column), points, names, groups))

    def markNewScan(self) -> None:
        if chart := self._outputs.node(O.MAP_CHART):
            self._draw(Charts.plotOf(chart))

    def _draw(self, plot: Plot) -> None:
        projection = self._outputs.node(O.PROJECTION)
        plot = with_new_scans(plot, projection and columnsOf(projection))
        self._outputs.chart(O.MAP_CHART, _("t-SNE map"), plot)
