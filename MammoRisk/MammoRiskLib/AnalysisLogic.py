"""The console's part that analyzes images, and finds and shows the results."""

import functools
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from latent_common.errors import InputError
from LatentImagingLib import Nodes
from LatentImagingLib.Job import OnFinished, OnProgress
from LatentImagingLib.Worker import Worker
from mammo_risk.exam import Exam, prior_of
from MammoRiskLib import Hanging, Inputs, Models, Results
from MammoRiskLib.HeatMaps import HEAT_MAPS
from MammoRiskLib.Result import Result, addResult

_TABLE = "Results"


@dataclass(frozen=True)
class Analyzed:
    exams: list[Exam]
    """One for each patient and study among the images."""
    refused: list[str]

    @property
    def exam(self) -> Exam:
        """The latest."""
        return max(self.exams, key=lambda exam: exam.date)


class AnalysisLogic(ScriptedLoadableModuleLogic):
    @staticmethod
    @functools.cache
    def worker() -> Worker:
        return Worker("mammo_risk.tasks")

    def analyze(
        self,
        image: Any,
        *,
        spacingMm: float | None = None,
        densityModel: Any = None,
        textureModel: Any = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Segment and score a volume node or a file, which is then loaded. Returns a `Result`.

        Blocks, unless `onFinished` is given: then it returns a `Job` and calls back with it.
        Bad input raises `InputError` and leaves the scene as it was. A model is a node or a path.

        >>> result = logic.analyze(getNode("CBIS-DDSM LMLO"))
        >>> result.scores.pmd_percent, result.segmentation
        """
        images = Inputs.expanded(image)

        def intoScene(replies: list[dict[str, Any]]) -> Result:
            if len(replies) > 1:
                raise InputError(_("These are several images. Use analyzeExam."))
            result = _takeIn(images[0], None, replies[0])
            self._tidy()
            self.show(result.volume)
            return result

        settings = spacingMm, densityModel, textureModel
        return self._run(images, *settings, intoScene, onFinished, onProgress)

    def analyzeExam(
        self,
        images: Any,
        *,
        spacingMm: float | None = None,
        densityModel: Any = None,
        textureModel: Any = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Analyze and hang volumes, files, a folder, or a subject hierarchy item such as a study.

        Returns `exam`, all `exams` if the images are of several, and the `refused` images.

        >>> exam = logic.analyzeExam(logic.images()).exam
        >>> exam.woman.pmd_percent, exam.breasts["L"].pmd_percent, exam.asymmetry_points
        """
        inputs: list[tuple[Any, Any]] = []
        for image in Inputs.expanded(images):
            stacked = Inputs.stackedFiles(image)
            inputs += [(file, image) for file in stacked] or [(image, None)]

        def intoScene(replies: list[dict[str, Any]]) -> Analyzed:
            results, refused = [], []
            for reply in replies:
                image, stack = inputs[reply["index"]]
                try:
                    results.append(_takeIn(image, stack, reply))
                except InputError as error:
                    refused.append(f"{reply['name']}: {error}")
            if not results:
                raise InputError("\n".join(refused))
            _markAsOneExam(results)
            self._tidy()
            exams = [e for e in self.exams() if set(results) & set(Results.resultsIn(e))]
            analyzed = Analyzed(exams, refused)
            shown = [*analyzed.exam.counted.values(), *analyzed.exam.views][0]
            self.show(shown.key.volume)
            return analyzed

        settings = spacingMm, densityModel, textureModel
        return self._run(
            [image for image, _stack in inputs], *settings, intoScene, onFinished, onProgress
        )

    def images(self) -> list[Any]:
        """The scene's volumes that can be analyzed: no label maps, and no heat maps.

        >>> [volume.GetName() for volume in logic.images()]
        """
        return Inputs.scans()

    def result(self, volume: Any) -> Result | None:
        """The volume's result, also in a scene that was saved and opened again.

        >>> logic.result(getNode("CBIS-DDSM LMLO")).scores.texture_score
        """
        return Results.resultOf(volume)

    def exams(self) -> list[Exam]:
        """The scene's exams, with the corrections so far. Each view's `key` is its `Result`.

        >>> [view.key.volume.GetName() for view in logic.exams()[0].views]
        """
        return Results.allExams()

    def exam(self, volume: Any) -> Exam | None:
        """The exam that a volume belongs to, with the corrections so far.

        >>> logic.exam(result.volume).dense_estimate
        """
        return Results.examOf(self.result(volume), self.exams())

    def prior(self, exam: Exam) -> Exam | None:
        """The same patient's latest earlier exam among those analyzed in the scene.

        >>> if prior := logic.prior(exam): print(exam.change_from(prior).points)
        """
        return prior_of(exam, self.exams())

    def scoresTable(self) -> Any:
        """The table node with a row for each analyzed image, or None before the first.

        >>> logic.scoresTable().GetNumberOfRows()
        """
        self._tidy()
        return self.getParameterNode().GetNodeReference(_TABLE)

    def show(self, volume: Any, heatMap: str | None = None, fit: bool = True) -> None:
        """Show a mammogram among its exam's views, with overlays or `dense` or `texture` heat maps.

        Without `fit`, the layout and the zoom stay as they are.

        >>> logic.show(result.volume, heatMap="dense")
        """
        if heatMap not in (None, *HEAT_MAPS):
            raise InputError(_("The heat map must be 'dense' or 'texture'."))
        exam, result = self.exam(volume), self.result(volume)
        for each in Results.resultsIn(exam) if exam else ():
            each.followVolume()
        if fit and exam and result:
            Hanging.showExam(exam, result)
        elif fit:
            Hanging.showAlone(volume)
        Hanging.showOverlays(heatMap)

    def _run(
        self,
        images: list[Any],
        spacingMm: float | None,
        densityModel: Any,
        textureModel: Any,
        intoScene: Callable[[Any], Any],
        onFinished: OnFinished,
        onProgress: OnProgress,
    ) -> Any:
        if not images:
            raise InputError(_("Choose a mammogram first."))
        arguments = {
            "images": list(map(Inputs.request, images)),
            "spacing_mm": spacingMm,
            **self._modelFiles(densityModel, textureModel),
        }
        return self.worker().run("analyze_images", arguments, intoScene, onFinished, onProgress)

    def _modelFiles(self, densityModel: Any, textureModel: Any) -> dict[str, Any]:
        return {
            "density_model": Models.DENSITY.fileOrBundled(densityModel, self.worker().folder),
            "texture_model": Models.TEXTURE.fileOrBundled(textureModel, self.worker().folder),
        }

    def _tidy(self) -> None:
        """Bring what derives from the masks up to date: the fatty segments, and the table."""
        results = Results.allResults()
        for result in results:
            result.refillFatty()
        table = self.getParameterNode().GetNodeReference(_TABLE)
        if table is None and results:
            table = Nodes.addOutput("vtkMRMLTableNode", _("MammoRisk scores"))
            table.SetLocked(True)
            self.getParameterNode().SetNodeReferenceID(_TABLE, table.GetID())
        if table:
            Nodes.setColumns(table, Results.columns())


def _takeIn(image: Any, stack: Any, reply: dict[str, Any]) -> Result:
    if "refused" in reply:
        raise InputError(reply["refused"])
    volume = Inputs.volumeFor(image, reply, stack)
    if result := Results.resultOf(volume):
        result.update(reply)
    return result or addResult(volume, reply)


def _markAsOneExam(results: list[Result]) -> None:
    """Without tags, a position that comes twice suggests several women, so names then decide."""
    untagged = [result for result in results if not result.automatic.origin.patient]
    repeats = len({result.automatic.origin.position for result in untagged}) < len(untagged)
    batch = uuid.uuid4().hex
    for result in untagged:
        result.set("Exam", batch + (str(hash(Inputs.likelyExam(result.volume))) if repeats else ""))
