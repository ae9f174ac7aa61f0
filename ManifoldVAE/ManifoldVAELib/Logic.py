"""ManifoldVAE for scripts. The panel calls nothing else."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from latent_common.files import writing
from latent_common.statistics import as_rows
from LatentImagingLib.Job import OnFinished, OnProgress, Steps
from manifold_vae.exploring.export import as_columns
from manifold_vae.exploring.results import Comparison, Prediction
from ManifoldVAELib import Export, MapViews
from ManifoldVAELib import Outputs as O
from ManifoldVAELib.BrainLogic import BrainLogic
from ManifoldVAELib.MapLogic import MapLogic
from ManifoldVAELib.TrainingLogic import TrainingLogic


class ManifoldVAELogic(BrainLogic, MapLogic, TrainingLogic):
    """`inputs` are volume nodes, files or folders; by default, every scan in the scene.

    A `model` is a model node or a file; by default, a demonstration model. A `table` is a node or
    a file. Methods that take `onFinished` block without it; with it they return a `Job` and call
    back with that job. Bad input raises `InputError` and leaves the scene as it was.

    >>> from ManifoldVAE import ManifoldVAELogic
    >>> logic = ManifoldVAELogic()
    """

    def predict(
        self,
        table: Any,
        column: str,
        *,
        idColumn: str | None = None,
        asClasses: bool = False,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Predict a column from the map's codes, in folds by person. Returns a `Prediction`.

        >>> print(logic.predict(table, "axis 1"))
        """
        wanted = {"column": self._column(table, column, idColumn, asClasses), "seed": seed}
        arguments = self._onMap() | wanted
        return self._run("predict", arguments, self._showPrediction, onFinished, onProgress)

    def trainAndPredict(
        self,
        table: Any,
        column: str,
        inputs: Any = None,
        *,
        idColumn: str | None = None,
        asClasses: bool = False,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
        **settings: Any,
    ) -> Any:
        """As `predict`, with the labels in training: a model for each fold, and one to keep.

        `settings` are as for `train`. The last model and its map are put in the scene.

        >>> print(logic.trainAndPredict(table, "axis 1", latent=2, iterations=5))
        """
        wanted = {"column": self._column(table, column, idColumn, asClasses)}
        arguments = self._training(inputs, settings) | wanted

        def steps() -> Steps:
            reply = yield from self._ask("train_and_predict", arguments)
            self._storeMap(reply, (yield from self._addTrained(arguments)))
            return self._showPrediction(reply["prediction"])

        return self.worker().runSteps(steps(), onFinished, onProgress)

    def compare(
        self,
        table: Any = None,
        column: str | None = None,
        *,
        idColumn: str | None = None,
        asClasses: bool = False,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Set the map beside PCA, Isomap, LLE and Laplacian eigenmaps. Returns a `Comparison`.

        With a column, each method also predicts it.

        >>> print(logic.compare(table, "axis 1"))
        """

        def intoScene(reply: dict[str, Any]) -> Comparison:
            made, figures = Comparison.from_dict(reply["comparison"]), self.figures
            picture = figures.picture(O.COMPARISON_PICTURE, _("Compared maps"), reply["picture"])
            MapViews.enter(MapViews.LISTING)
            MapViews.showVolume(MapViews.SHEET, picture)
            MapViews.showTable(figures.table(O.COMPARISON, _("Comparison"), as_columns(made.rows)))
            figures.setNote(O.COMPARISON_PLOTS, reply["comparison"]["plots"])
            figures.setNote(O.COMPARISON, str(made))
            return made

        wanted = self._column(table, column, idColumn, asClasses) if table or column else None
        arguments = self._onMap(withImages=True) | {"column": wanted, "seed": seed}
        return self._run("compare", arguments, intoScene, onFinished, onProgress)

    def export(
        self, folder: str | Path, *, onFinished: OnFinished = None, onProgress: OnProgress = None
    ) -> Any:
        """Write the scene's results as CSV, PNG and PDF, replacing files of the same names.

        Returns the paths.

        >>> paths = logic.export(Path(slicer.app.temporaryPath, "figures"))
        """

        def deliver(files: list[str]) -> list[Path]:
            paths = [Path(folder, Path(file).name) for file in files]
            for file, path in zip(files, paths, strict=True):
                with writing(path) as draft:
                    shutil.copyfile(file, draft)
            return paths

        def steps() -> Steps:
            yield None  # The panel has just gathered them too, to ask about replacing files.
            arguments = {"results": Export.results(self.figures), "folder": self.worker().outbox}
            yield None  # Sending them takes as long again.
            return (yield from self._steps("export", arguments, deliver))

        return self.worker().runSteps(steps(), onFinished, onProgress)

    def _showPrediction(self, reply: dict[str, Any]) -> Prediction:
        made, figures = Prediction.from_dict(reply), self.figures
        figures.table(O.MEASURES, _("Prediction measures"), as_columns(as_rows(made.measures)))
        MapViews.enter(MapViews.PREDICTING)
        MapViews.showChart(figures.chart(O.PREDICTION_CHART, _("Prediction plot"), made.plot))
        MapViews.showTable(figures.table(O.PREDICTION, _("Predictions"), as_columns(made.rows)))
        figures.setNote(O.RULE, asdict(made.rule))
        figures.setNote(O.PREDICTION, str(made))
        return made
