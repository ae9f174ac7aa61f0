"""What the parts of the Logic share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleLogic

from latent_common.errors import InputError
from latent_common.tables import Table, read_table
from LatentImagingLib import Dependencies, Nodes
from LatentImagingLib.Job import Call, OnFinished, OnProgress, Steps
from LatentImagingLib.Worker import Worker
from manifold_vae.scans.slicing import SliceChoice
from ManifoldVAELib import Inputs, Models
from ManifoldVAELib.Outputs import Outputs
from ManifoldVAELib.StoredMap import StoredMap

LEFT_OUT = "LeftOutSources"


class LogicBase(ScriptedLoadableModuleLogic):
    @staticmethod
    @functools.cache
    def worker() -> Worker:
        return Worker("manifold_vae.tasks")

    @property
    def figures(self) -> Outputs:
        return Outputs(self.getParameterNode())

    @property
    def storedMap(self) -> StoredMap:
        return StoredMap(self.figures)

    def scans(self) -> list[Any]:
        """The scene's volumes, without label maps and without this extension's outputs.

        >>> len(logic.scans())
        """
        return list(filter(Nodes.isScan, slicer.util.getNodesByClass("vtkMRMLScalarVolumeNode")))

    def clinicalTable(self, table: Any) -> Table:
        """Read a table node, or a CSV, TSV or xlsx file.

        >>> list(logic.clinicalTable(getNode("generated-brains*")).columns)
        """
        if isinstance(table, str | Path):
            Dependencies.ensureInstalled()
            return read_table(table)
        return Nodes.tableFromNode(table)

    def loadTable(self, path: str | Path) -> Any:
        """Bring a clinical table into the scene, also one that Slicer's own reader would garble.

        >>> table = logic.loadTable(Path(slicer.app.cachePath, "generated-brains.csv"))
        """
        table = self.clinicalTable(path)
        node = slicer.mrmlScene.AddNewNodeByClass(
            "vtkMRMLTableNode", Nodes.uniqueName(Path(path).stem)
        )
        Nodes.setColumns(node, table.columns)
        node.SetAttribute(Nodes.TABLE_DOUBT, table.doubt or None)
        return node

    def _gather(self, inputs: Any, choice: SliceChoice) -> Steps:
        inputs = self.scans() if inputs is None else inputs
        return Inputs.gather(inputs, choice, self.figures.note(LEFT_OUT, []), self.worker().folder)

    def _run(
        self,
        task: str,
        arguments: dict[str, Any],
        intoScene: Callable[[Any], Any],
        onFinished: OnFinished,
        onProgress: OnProgress,
    ) -> Any:
        return self.worker().runSteps(
            self._steps(task, arguments, intoScene), onFinished, onProgress
        )

    def _steps(
        self, task: str, arguments: dict[str, Any], intoScene: Callable[[Any], Any]
    ) -> Steps:
        reply = yield from self._ask(task, arguments)
        with slicer.util.NodeModify(self.getParameterNode()):  # So the panel is updated once.
            return intoScene(reply)

    def _ask(self, task: str, arguments: dict[str, Any]) -> Steps:
        """An argument `inputs` is still to be gathered."""
        if "inputs" in arguments:
            arguments = arguments | {"inputs": (yield from arguments["inputs"])}
        reply = yield Call(task, arguments)
        yield None  # Reading a large reply is work enough for one turn.
        return reply

    def _file(self, model: Any) -> Path:
        return Models.MODELS.asFile(model, self.worker().folder)

    def _onMap(self, withImages: bool = False) -> dict[str, Any]:
        """The arguments of a task that explores the scene's map."""
        mapped = self.storedMap.read(withImages)
        return {"mapped": mapped, "model": self._file(self.storedMap.model())}

    def _column(
        self, table: Any, name: str | None, idColumn: str | None, asClasses: bool = False
    ) -> dict[str, Any]:
        if table is None or not name:
            raise InputError(_("Choose a clinical table and one of its columns."))
        read = self.clinicalTable(table)
        read.text(name)  # A misspelt name is refused before any scan is read.
        return {"table": read, "name": name, "id_column": idColumn, "as_classes": asClasses}
