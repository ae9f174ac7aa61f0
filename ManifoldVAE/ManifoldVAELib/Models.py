"""The brain models at hand, and finding the one that made a figure."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from LatentImagingLib.ModelStore import ModelStore
from manifold_vae.bundled import DEMONSTRATION_MODELS, MODEL_KIND
from manifold_vae.scans.slicing import SliceChoice

MODELS = ModelStore(MODEL_KIND, "ManifoldVAE.Model")


def latentOf(model: Any) -> int:
    return MODELS.header(model).settings["architecture"]["latent"]


def choiceOf(model: Any) -> SliceChoice:
    return SliceChoice.from_saved(MODELS.header(model).settings["slice"])


def fingerprint(model: Any) -> str:
    """The same for a file and its node. A card's figures differ from any other training's."""
    header = json.dumps(asdict(MODELS.header(model)), sort_keys=True)
    return hashlib.sha256(header.encode()).hexdigest()


def find(wanted: str | None) -> Any:
    """By fingerprint, since an update may replace the demonstration model of a saved scene."""
    models = [*MODELS.nodes(), *DEMONSTRATION_MODELS.values()]
    return next((model for model in models if fingerprint(model) == wanted), None)


def keep(model: Any) -> None:
    """Bring a file into the scene, so that what was made with it reopens on another computer."""
    if isinstance(model, str | Path) and find(fingerprint(model)) is None:
        MODELS.add(Path(model), Path(model).stem)
