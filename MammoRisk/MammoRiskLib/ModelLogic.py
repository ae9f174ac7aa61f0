"""The console's part for users' own models. They are nodes, and are saved with the scene."""

from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from latent_common.errors import InputError
from latent_common.model_card import ModelCard
from LatentImagingLib.Job import Call, OnFinished, OnProgress, Steps
from mammo_risk.bundled import RECIPE_NAMES
from MammoRiskLib import Inputs, Models, Results
from MammoRiskLib.AnalysisLogic import AnalysisLogic
from MammoRiskLib.Result import Result


class ModelLogic(AnalysisLogic):
    def correctedResults(self) -> list[Result]:
        """The results that a reader has changed.

        >>> logic.setThreshold(result, 0.8)
        >>> logic.correctedResults() == [result]
        """
        return [result for result in Results.allResults() if result.isCorrected]

    def trainDensity(
        self,
        cases: Any = None,
        *,
        fineTune: bool = True,
        start: Any = None,
        recipe: str = "default",
        steps: int | None = None,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Fine-tune `start`, by default the bundled model, or train a new one. Returns its node.

        `cases` are results, case lists, or both; by default the corrected results. The model's
        card gets an evaluation on held-out women. A few `steps` make a trial run.

        >>> model = logic.trainDensity(steps=2)
        >>> logic.analyze(result.volume, densityModel=model)
        """
        cases = self.correctedResults() if cases is None else cases
        cases = [cases] if isinstance(cases, str | Path | Result) else list(cases)
        if not cases:
            raise InputError(_("Correct some results first, or choose a case list with masks."))
        arguments = {
            "lists": [Path(case).absolute() for case in cases if not isinstance(case, Result)],
            "views": [case for case in cases if isinstance(case, Result)],
            "start": Models.DENSITY.fileOrBundled(start, self.worker().folder)
            if fineTune
            else None,
            "recipe": recipe,
            "steps": steps,
            "seed": seed,
        }
        name = _("Fine-tuned density model") if fineTune else _("Density model")
        return self._train("train_density", arguments, Models.DENSITY, name, onFinished, onProgress)

    def trainTexture(
        self,
        cases: Any,
        *,
        densityModel: Any = None,
        recipe: str = "default",
        steps: int | None = None,
        seed: int = 0,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Train a texture model on case lists or folders. Returns its node.

        A folder has DICOM files in `cases` and `controls`.
        The card gets the AUC on held-out women. A few `steps` make a trial run.

        >>> logic.trainTexture("cases.csv", steps=2)
        """
        if not cases:
            raise InputError(_("Choose a case list, or a folder of cases and controls."))
        arguments = {
            "lists": Inputs.expanded(cases),
            "density_model": Models.DENSITY.fileOrBundled(densityModel, self.worker().folder),
            "recipe": recipe,
            "steps": steps,
            "seed": seed,
        }
        name = _("Texture model")
        return self._train("train_texture", arguments, Models.TEXTURE, name, onFinished, onProgress)

    def modelCards(
        self, densityModel: Any = None, textureModel: Any = None
    ) -> tuple[ModelCard, ModelCard]:
        """What the density and the texture model were trained on, and how they scored.

        >>> print(*logic.modelCards(densityModel=model), sep="\\n\\n")
        """
        return (
            Models.DENSITY.header(densityModel or Models.DENSITY.bundledFile).card,
            Models.TEXTURE.header(textureModel or Models.TEXTURE.bundledFile).card,
        )

    def saveModel(self, model: Any, path: str | Path) -> None:
        """Write a model as a file, which the command line can use too.

        >>> logic.saveModel(model, "our-density.safetensors")
        """
        Models.Models.save(model, path)

    def loadModel(self, path: str | Path, kind: str = "density") -> Any:
        """Put a `density` or a `texture` model file into the scene, and return its node.

        >>> logic.loadModel("our-density.safetensors")
        """
        if kind not in Models.BY_NAME:
            raise InputError(_("The kind of model must be 'density' or 'texture'."))
        return Models.BY_NAME[kind].add(Path(path), Path(path).stem)

    def _train(
        self,
        task: str,
        arguments: dict[str, Any],
        models: Models.Models,
        name: str,
        onFinished: OnFinished,
        onProgress: OnProgress,
    ) -> Any:
        if arguments["recipe"] not in RECIPE_NAMES:
            raise InputError(_("The recipe must be 'default' or 'paper'."))
        file = self.worker().outbox / "trained.safetensors"

        def steps() -> Steps:
            if results := arguments.get("views"):
                subjects = Inputs.subjectsOf(results)
                arguments["views"] = yield from self._viewRequests(results)
                for view, subject in zip(arguments["views"], subjects, strict=True):
                    view["subject"] = subject
            yield Call(task, {**arguments, "out": file})
            return models.add(file, name)

        return self.worker().runSteps(steps(), onFinished, onProgress)
