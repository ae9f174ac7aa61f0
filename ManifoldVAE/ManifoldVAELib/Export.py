"""Collecting the scene's results for writing."""

import slicer
from slicer.i18n import tr as _

from latent_common.errors import InputError
from manifold_vae.exploring.export import Results
from manifold_vae.maps.plates import projection_plate
from manifold_vae.maps.plots import Plot
from ManifoldVAELib import Charts, MorphNodes
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.Tables import columnsOf

_TABLES = {
    "map": O.MAP_TABLE,
    "selection": O.SELECTION_TABLE,
    "projection": O.PROJECTION,
    "prediction": O.PREDICTION,
    "measures": O.MEASURES,
    "comparison": O.COMPARISON,
}
_PICTURES = {"sheet": O.SHEET, "grid": O.GRID, "map": O.THUMBNAILS, "selection": O.SELECTION}
_CHARTS = {"map-plot": O.MAP_CHART, "prediction": O.PREDICTION_CHART, "loss": O.LOSS_CHART}


def results(outputs: O.Outputs) -> Results:
    tables, pictures, charts = (
        {name: node for name, role in roles.items() if (node := outputs.node(role))}
        for roles in (_TABLES, _PICTURES, _CHARTS)
    )
    found = Results(
        {name: columnsOf(node) for name, node in tables.items()},
        {name: slicer.util.arrayFromVolume(node)[0] for name, node in pictures.items()},
        {name: [Charts.plotOf(node)] for name, node in charts.items()},
    )
    if morph := MorphNodes.plate(outputs):
        found.plates["morph"] = morph
    if "projection" in tables and all(
        pair := list(map(outputs.node, (O.NEW_SCAN, O.RECONSTRUCTION)))
    ):
        (subject,), images = (
            found.tables["projection"]["subject"],
            map(slicer.util.arrayFromVolume, pair),
        )
        found.plates["new-scan"] = projection_plate(subject, *images)
    if plots := outputs.note(O.COMPARISON_PLOTS):
        found.figures["comparison"] = list(map(Plot.from_dict, plots))
    if not found.file_names():
        raise InputError(_("There is nothing to export yet. Click 'Show grid and map' first."))
    return found
