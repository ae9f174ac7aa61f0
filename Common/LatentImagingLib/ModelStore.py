"""Models in the scene: the file as base64 in a text node, so that it is saved with the scene."""

import base64
import functools
import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import slicer

from latent_common.files import writing
from latent_common.model_card import ModelCard, ModelHeader, read_header
from LatentImagingLib import Nodes
from LatentImagingLib.Job import Finishing, Steps

_PART_BYTES = 3 * 2**20  # In threes, or base64 would pad each part.


@dataclass(frozen=True)
class ModelStore:
    """The scene's models of one kind. A `model` argument is a node or the path of a file."""

    kind: str
    attribute: str
    """Marks the nodes, and holds the header so that it can be read without decoding the file."""

    def add(self, path: Path, name: str) -> Any:
        return self._addNode(read_header(path, self.kind), b"".join(_asText(path)), name)

    def addTrained(self, path: Path, name: str, folder: Path) -> Steps:
        """In steps, for a large model. Its file moves to `folder`, where `asFile` finds it."""
        text = io.BytesIO()
        for part in _asText(path):
            text.write(part)
            yield Finishing()
        node = self._addNode(read_header(path, self.kind), text.getvalue(), name)
        path.replace(_copyOf(node, folder))
        return node

    def _addNode(self, header: ModelHeader, text: bytes, name: str) -> Any:
        node = Nodes.markAsOutput(slicer.vtkMRMLTextNode())
        node.SetName(Nodes.uniqueName(name))
        # The Data module would show the whole text, megabytes of it, as a tooltip.
        constants = slicer.vtkMRMLSubjectHierarchyConstants
        node.SetAttribute(constants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1")
        node.SetForceCreateStorageNode(1)
        node.SetText(text)
        node.SetAttribute(self.attribute, json.dumps(asdict(header)))
        return slicer.mrmlScene.AddNode(node)

    def nodes(self) -> list[Any]:
        texts = slicer.util.getNodesByClass("vtkMRMLTextNode")
        return [node for node in texts if node.GetAttribute(self.attribute)]

    def header(self, model: Any) -> ModelHeader:
        if isinstance(model, str | Path):
            status = Path(model).stat() if Path(model).is_file() else None
            return _fileHeader(model, self.kind, status and (status.st_mtime_ns, status.st_size))
        stored = json.loads(model.GetAttribute(self.attribute))
        return ModelHeader(**{**stored, "card": ModelCard(**stored["card"])})

    @staticmethod
    def save(model: Any, path: str | Path) -> None:
        isFile = isinstance(model, str | Path)
        contents = Path(model).read_bytes() if isFile else base64.b64decode(model.GetText() or "")
        with writing(path) as draft:
            draft.write_bytes(contents)

    @classmethod
    def asFile(cls, model: Any, folder: Path) -> Path:
        """A path from which the worker can load the model."""
        if isinstance(model, str | Path):
            return Path(model).absolute()
        path = _copyOf(model, folder)
        if not path.exists():
            cls.save(model, path)
        return path


def _asText(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while part := file.read(_PART_BYTES):
            yield base64.b64encode(part)


def _copyOf(node: Any, folder: Path) -> Path:
    return folder / f"{node.GetID()}-{node.GetMTime()}.safetensors"


@functools.lru_cache(maxsize=8)
def _fileHeader(path: str | Path, kind: str, version: object) -> ModelHeader:
    """A panel asks at each update."""
    return read_header(path, kind)
