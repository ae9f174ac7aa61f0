"""The console's part that writes results out: reports, DICOM, and cohort tables."""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib.Job import OnFinished, OnProgress
from mammo_risk.exam import Exam
from MammoRiskLib import Inputs, Results
from MammoRiskLib.AnalysisLogic import AnalysisLogic


class ExportLogic(AnalysisLogic):
    def writeReport(
        self,
        exam: Exam,
        path: str | Path,
        prior: Exam | None = None,
        *,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Write the one-page HTML report, with the corrections so far. Returns its path.

        >>> logic.writeReport(exam, "report.html", logic.prior(exam))
        """
        path, results = Path(path).absolute(), Results.resultsIn(exam)
        earlier = Results.resultsIn(prior) if prior else []
        cards = {str(card): card for result in results for card in result.cards}
        arguments = {
            "path": path,
            "views": list(map(Inputs.viewRequest, results)),
            "prior": [Inputs.viewRequest(result, withImage=False) for result in earlier],
            "cards": list(cards.values()),
            "title": Inputs.examTitle(exam),
        }
        return self.worker().run("report", arguments, lambda reply: path, onFinished, onProgress)

    def exportDicom(
        self,
        exam: Exam,
        folder: str | Path,
        *,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Write each view's corrected masks as a DICOM Segmentation, and a structured report.

        They refer to the source images, whose files must be at hand. Returns the new files.

        >>> logic.exportDicom(logic.analyzeExam("dicom-study").exam, "for-the-archive")
        """
        views = list(map(Inputs.viewRequest, Results.resultsIn(exam)))
        arguments = {"folder": Path(folder).absolute(), "views": views}
        return self.worker().run(
            "export", arguments, lambda files: list(map(Path, files)), onFinished, onProgress
        )

    def scoreCohort(
        self,
        inputs: str | Path | Iterable[str | Path],
        out: str | Path,
        *,
        folderPerWoman: bool = False,
        spacingMm: float | None = None,
        densityModel: Any = None,
        textureModel: Any = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Score folder trees into `out` as `mammo-risk score` does, without loading them.

        Returns the counts `images`, `scored` and `reused`, the `refused` files, and the paths
        `scores`, `women` and `review`. A run that was cancelled resumes.

        >>> logic.scoreCohort("dicom-study", "cohort-results").scores
        """
        if not (inputs and out):
            raise InputError(_("Choose the folder of images and a folder for the results."))
        arguments = {
            "inputs": Inputs.expanded(inputs),
            "out": Path(out).absolute(),
            "folder_per_woman": folderPerWoman,
            "spacing_mm": spacingMm,
            **self._modelFiles(densityModel, textureModel),
        }

        def summary(reply: dict[str, Any]) -> SimpleNamespace:
            paths = {name: Path(reply[name]) for name in ("scores", "women", "review")}
            return SimpleNamespace(**reply | paths)

        return self.worker().run("score_cohort", arguments, summary, onFinished, onProgress)
