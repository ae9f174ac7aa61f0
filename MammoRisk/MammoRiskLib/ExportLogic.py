"""The console's part that writes results out: reports, DICOM, and cohort tables."""

import contextlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.files import DRAFT_PREFIX, writing
from LatentImagingLib.Job import Call, OnFinished, OnProgress, Steps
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

        def steps() -> Steps:
            arguments = {
                "path": (draft := self.worker().outbox / "report.html"),
                "views": (yield from self._viewRequests(results)),
                "prior": [Inputs.viewRequest(result, withImage=False) for result in earlier],
                "cards": list(cards.values()),
                "title": Inputs.examTitle(exam),
            }
            yield Call("report", arguments)
            _deliver({draft: path})
            return path

        return self.worker().runSteps(steps(), onFinished, onProgress)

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
        folder = Path(folder).absolute()

        def steps() -> Steps:
            views = yield from self._viewRequests(Results.resultsIn(exam))
            drafts = yield Call("export", {"folder": self.worker().outbox, "views": views})
            return _deliver({draft: folder / draft.name for draft in map(Path, drafts)})

        return self.worker().runSteps(steps(), onFinished, onProgress)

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
            **self._settings(spacingMm, densityModel, textureModel),
        }

        def steps() -> Steps:
            try:
                reply = yield Call("score_cohort", arguments)
            except GeneratorExit:  # The worker was killed, perhaps as it wrote.
                for depth in ("", "*/"):
                    for draft in arguments["out"].glob(f"{depth}{DRAFT_PREFIX}*"):
                        shutil.rmtree(draft, ignore_errors=True)
                raise
            paths = {name: Path(reply[name]) for name in ("scores", "women", "review")}
            return SimpleNamespace(**reply | paths)

        return self.worker().runSteps(steps(), onFinished, onProgress)


def _deliver(destinations: dict[Path, Path]) -> list[Path]:
    """Copy files out of the worker's folder. None appears until all are written."""
    with contextlib.ExitStack() as stack:
        for file, destination in destinations.items():
            shutil.copyfile(file, stack.enter_context(writing(destination)))
    return list(destinations.values())
