"""MammoRisk for scripts. The panel calls nothing else."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from latent_common.errors import InputError
from latent_common.model_card import ModelCard, read_header
from LatentImagingLib import Nodes, Views
from LatentImagingLib.Job import OnFinished, OnProgress
from LatentImagingLib.Worker import Worker
from mammo_risk import bundled
from MammoRiskLib.Result import HEAT_MAPS, Result, addResult, allResults

VIEW = "Red"
_TABLE = "Scores"


class Logic(ScriptedLoadableModuleLogic):
    """
    >>> from MammoRisk import MammoRiskLogic
    >>> logic = MammoRiskLogic()
    """

    @staticmethod
    @functools.cache
    def worker() -> Worker:
        return Worker("mammo_risk.tasks")

    def analyze(
        self,
        image: Any,
        *,
        spacingMm: float | None = None,
        densityModel: str | Path | None = None,
        textureModel: str | Path | None = None,
        onFinished: OnFinished = None,
        onProgress: OnProgress = None,
    ) -> Any:
        """Segment and score a volume node or a file, which is then loaded. Returns a `Result`.

        Blocks, unless `onFinished` is given: then it returns a `Job` and calls back with it.
        Bad input raises `InputError` and leaves the scene as it was.

        >>> result = logic.analyze(getNode("CBIS-DDSM LMLO"))
        >>> result.scores.pmd_percent, result.segmentation
        """
        arguments: dict[str, Any] = {
            "spacing_mm": spacingMm,
            "density_model": densityModel and Path(densityModel).absolute(),
            "texture_model": textureModel and Path(textureModel).absolute(),
        }
        if image is None:
            raise InputError(_("Choose a mammogram first."))
        intoScene: Callable[..., Result]
        if isinstance(image, str | Path):
            task, intoScene = "analyze_file", self._addFileAndResult
            image = arguments["path"] = Path(image).absolute()
        else:
            task, intoScene = "analyze_volume", self._addResult
            arguments["voxels"] = Nodes.scanVoxels(image)
            arguments["voxel_spacing_mm"] = image.GetSpacing()
            arguments["source"] = Nodes.sourceFile(image)
        return self.worker().run(
            task, arguments, functools.partial(intoScene, image), onFinished, onProgress
        )

    def result(self, volume: Any) -> Result | None:
        """The volume's latest result, also in a scene that was saved and opened again.

        >>> logic.result(getNode("CBIS-DDSM LMLO")).scores.texture_score
        """
        return Result.of(volume)

    def scoresTable(self) -> Any:
        """The table node with a row for each analysis, or None before the first.

        >>> logic.scoresTable().GetNumberOfRows()
        """
        return self.getParameterNode().GetNodeReference(_TABLE)

    def show(self, volume: Any, heatMap: str | None = None, fit: bool = True) -> None:
        """Show a mammogram with its own overlay only, or with its `dense` or `texture` heat map.

        >>> logic.show(result.volume, heatMap="dense")
        """
        if heatMap not in (None, *HEAT_MAPS):
            raise InputError(_("The heat map must be 'dense' or 'texture'."))
        latest = Result.of(volume)
        for result in allResults():
            result.segmentation.SetDisplayVisibility(result == latest)
        if fit:
            Views.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutOneUpRedSliceView)
            Views.showVolume(VIEW, volume)
        foreground = latest.heatMap(heatMap) if latest and heatMap else None
        if latest:
            latest.segmentation.GetDisplayNode().SetVisibility2DFill(foreground is None)
        if layers := Views.layersOf(VIEW):
            layers.SetForegroundVolumeID(foreground.GetID() if foreground else None)
            layers.SetForegroundOpacity(0.5)

    def modelCards(
        self, densityModel: str | Path | None = None, textureModel: str | Path | None = None
    ) -> tuple[ModelCard, ModelCard]:
        """What the density and the texture model were trained on, and how they scored.

        >>> print(*logic.modelCards(), sep="\\n\\n")
        """
        return (
            read_header(densityModel or bundled.DENSITY_MODEL, bundled.DENSITY_KIND).card,
            read_header(textureModel or bundled.TEXTURE_MODEL, bundled.TEXTURE_KIND).card,
        )

    def _addFileAndResult(self, path: Path, reply: dict[str, Any]) -> Result:
        name = Path(path.name.removesuffix(".gz")).stem
        volume = Nodes.addVolume(reply["voxels"], Nodes.LPS_TO_RAS @ reply["index_to_lps"], name)
        volume.SetAttribute(Nodes.SOURCE_FILE, str(path))
        return self._addResult(volume, reply)

    def _addResult(self, volume: Any, reply: dict[str, Any]) -> Result:
        image = volume.GetImageData() if slicer.mrmlScene.IsNodePresent(volume) else None
        if image is None or image.GetNumberOfPoints() != reply["labels"].size:
            raise InputError(_("The mammogram was deleted or replaced while it was analyzed."))
        result = addResult(volume, reply)
        self._addRow({"image": volume.GetName(), **result.scores.as_row()})
        self.show(volume)
        return result

    def _addRow(self, values: dict[str, object]) -> None:
        table = self.scoresTable()
        if table is None:
            table = Nodes.addOutput("vtkMRMLTableNode", _("MammoRisk scores"))
            table.SetUseColumnTitleAsColumnHeader(True)
            self.getParameterNode().SetNodeReferenceID(_TABLE, table.GetID())
        with slicer.util.NodeModify(table):
            for name in values:
                if table.GetColumnIndex(name) < 0:
                    table.AddColumn().SetName(name)
            row = table.AddEmptyRow()
            for name, value in values.items():
                table.SetCellText(
                    row, table.GetColumnIndex(name), "" if value is None else str(value)
                )
