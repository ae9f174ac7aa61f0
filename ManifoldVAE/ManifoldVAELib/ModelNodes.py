"""Models in the scene: the file as base64 in a text node, so that it is saved with the scene."""

import base64
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import slicer

from latent_common.files import writing
from latent_common.model_card import ModelCard, ModelHeader, read_header
from LatentImagingLib import Nodes
from manifold_vae.bundled import MODEL_KIND

_HEADER = "ManifoldVAE.Model"


def addModel(path: Path, name: str) -> Any:
    header = read_header(path, MODEL_KIND)
    text = base64.b64encode(path.read_bytes()).decode("ascii")
    node = Nodes.markAsOutput(slicer.vtkMRMLTextNode())
    node.SetName(Nodes.uniqueName(name))
    # The Data module would show the whole text, megabytes of it, as a tooltip.
    constants = slicer.vtkMRMLSubjectHierarchyConstants
    node.SetAttribute(constants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1")
    node.SetForceCreateStorageNode(1)
    node.SetText(text)
    node.SetAttribute(_HEADER, json.dumps(asdict(header)))
    return slicer.mrmlScene.AddNode(node)


def allModels() -> list[Any]:
    return [n for n in slicer.util.getNodesByClass("vtkMRMLTextNode") if n.GetAttribute(_HEADER)]


def headerOf(model: Any) -> ModelHeader:
    """Of a model node or a model file."""
    if isinstance(model, str | Path):
        return read_header(model, MODEL_KIND)
    stored = json.loads(model.GetAttribute(_HEADER))
    return ModelHeader(**{**stored, "card": ModelCard(**stored["card"])})


def fileContents(model: Any) -> bytes:
    if isinstance(model, str | Path):
        return Path(model).read_bytes()
    return base64.b64decode(model.GetText() or "")


def asFile(model: Any, folder: Path) -> Path:
    """A path from which the worker can load a model node or a model file."""
    if isinstance(model, str | Path):
        return Path(model).absolute()
    path = folder / f"{model.GetID()}-{model.GetMTime()}.safetensors"
    if not path.exists():
        with writing(path) as draft:
            draft.write_bytes(fileContents(model))
    return path
