"""The console's part that analyzes images, and finds and shows the results."""

import functools
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from latent_common.errors import InputError, naming
from latent_common.messages import stored
from latent_common.progress import Progress
from LatentImagingLib import Nodes
from LatentImagingLib.Job import Call, Finishing, OnFinished, OnProgress, Steps
from LatentImagingLib.Worker import Worker
from mammo_risk.exam import Exam, prior_of
from MammoRiskLib import Database, Hanging, Inputs, Models, Results
from MammoRiskLib.HeatMaps import HEAT_MAPS
from MammoRiskLib.Result import Result, addResult

_TABLE = "Results"
_MOST_IMAGES = 64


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

        def steps() -> Steps:
            inputs = yield from _listed(Inputs.expanded(image))
            if len(inputs) > 1:
                raise InputError(_("These are several images. Use analyzeExam."))
            reply = yield self._analysisOf(Inputs.request(inputs[0]), settings)
            result = yield from _takeIn(inputs[0], None, reply)
            self._tidy()
            self.show(result.volume)
            return result

        settings = self._settings(spacingMm, densityModel, textureModel)
        return self.worker().runSteps(steps(), onFinished, onProgress)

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
        """Analyze and hang volumes, files, a folder, a database study or a subject hierarchy item.

        Returns `exam`, all `exams` if the images are of several, and the `refused` images.

        >>> exam = logic.analyzeExam(logic.images()).exam
        >>> exam.woman.pmd_percent, exam.breasts["L"].pmd_percent, exam.asymmetry_points
        """
        settings = self._settings(spacingMm, densityModel, textureModel)
        return self.worker().runSteps(self._examSteps(images, settings), onFinished, onProgress)

    def databaseStudies(self, search: str = "") -> list[Database.Study]:
        """The DICOM database's mammography studies, for `analyzeExam`, by patient name or id.

        Of more than 100 patients, those imported last are listed.

        >>> [logic.analyzeExam(study) for study in logic.databaseStudies("Doe")]
        """
        return Database.studies(search)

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

    def _examSteps(self, images: Any, settings: dict[str, Any]) -> Steps:
        inputs: list[tuple[Any, Any]] = []
        for image in (yield from _listed(Inputs.expanded(images))):
            inputs += [(file, image) for file in Inputs.stackedFiles(image)] or [(image, None)]
        if len(inputs) > _MOST_IMAGES:
            text = _("These are {} images, too many for an exam. Score a cohort.")
            raise InputError(text.format(len(inputs)))
        replies = []
        for index, (image, _stack) in enumerate(inputs):
            if index:  # The first image leaves at once, and the panel changes meanwhile.
                yield Progress(_("Analyzing"), index / len(inputs))
            try:
                request = Inputs.request(image)
            except InputError as error:
                replies.append({"refused": str(error)})
            else:
                replies.append((yield self._analysisOf(request, settings)))

        results, refused = [], []
        for (image, stack), reply in zip(inputs, replies, strict=True):
            try:
                with naming(image if isinstance(image, Path) else image.GetName()):
                    results.append((yield from _takeIn(image, stack, reply)))
            except InputError as error:
                refused.append(str(error))
            _markAsOneExam(results)
            if len(inputs) > 1:
                yield Finishing()
        exams = [exam for exam in self.exams() if set(results) & set(Results.resultsIn(exam))]
        if not exams:
            raise InputError("\n".join(refused) or str(Inputs.gone()))
        self._tidy()
        analyzed = Analyzed(exams, refused)
        self.show([*analyzed.exam.counted.values(), *analyzed.exam.views][0].key.volume)
        return analyzed

    def _analysisOf(self, request: dict[str, Any], settings: dict[str, Any]) -> Call:
        if "voxels" in request:
            request = request | {"voxels": self.worker().onTray(request["voxels"])}
        return Call("analyze_image", {"image": request, **settings})

    def _settings(
        self, spacingMm: float | None, densityModel: Any, textureModel: Any
    ) -> dict[str, Any]:
        return {
            "spacing_mm": spacingMm,
            "density_model": Models.DENSITY.fileOrBundled(densityModel, self.worker().folder),
            "texture_model": Models.TEXTURE.fileOrBundled(textureModel, self.worker().folder),
        }

    def _viewRequests(self, results: list[Result]) -> Steps:
        """A view at a step, since each is tens of megabytes."""
        views = []
        for result in results:
            yield None
            views.append(stored(Inputs.viewRequest(result), self.worker().folder))
        return views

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


def _listed(images: list[Any]) -> Steps:
    """With the files of a folder in its place."""
    if not images:
        raise InputError(_("Choose a mammogram first."))
    found: list[Any] = []
    for image in images:
        if isinstance(image, Path) and image.is_dir():
            found += map(Path, (yield Call("find_images", {"folder": image})))
        else:
            found.append(image)
    if not found:
        raise InputError(_("No image files were found."))
    return list(dict.fromkeys(found))


def _takeIn(image: Any, stack: Any, reply: dict[str, Any]) -> Steps:
    if "refused" in reply:
        raise InputError(reply["refused"])
    if isinstance(image, Path):
        image = Inputs.load(reply, stack)
        yield Finishing()
    volume = Inputs.stillAsAnalyzed(image, reply)
    if result := Results.resultOf(volume):
        result.update(reply)
    return result or addResult(volume, reply)


def _markAsOneExam(results: list[Result]) -> None:
    """Without tags, a position that comes twice suggests several women, so names then decide."""
    untagged = [each for each in results if each.volume and not each.automatic.origin.patient]
    repeats = len({result.automatic.origin.position for result in untagged}) < len(untagged)
    batch = uuid.uuid4().hex
    for result in untagged:
        result.set("Exam", batch + (str(hash(Inputs.likelyExam(result.volume))) if repeats else ""))
