"""The brain models at hand. A scene holds each one that made a figure in it."""

from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from latent_common.errors import InputError
from LatentImagingLib.ModelStore import ModelStore
from manifold_vae.bundled import DEMONSTRATION_MODELS, MODEL_KIND
from manifold_vae.scans.slicing import SliceChoice

MODELS = ModelStore(MODEL_KIND, "ManifoldVAE.Model")
_DEMONSTRATION = "ManifoldVAE.Demonstration"


def latentOf(model: Any) -> int:
    return _settings(model)[0]


def choiceOf(model: Any) -> SliceChoice:
    return _settings(model)[1]


def load(path: Path, name: str | None = None) -> Any:
    _settings(path)  # The panel could not show a model without them.
    return MODELS.add(path, name or path.stem)


def inScene(model: Any) -> Any:
    """A model's node. A demonstration model gets one too, since an update may replace its file."""
    if not isinstance(model, str | Path):
        if model.GetScene() is None:
            raise InputError(_("The model {} was deleted.").format(model.GetName()))
        return model
    # A card's figures differ from any other training's.
    if node := next((n for n in MODELS.nodes() if MODELS.header(n) == MODELS.header(model)), None):
        return node
    if not isDemonstration(model):
        return load(Path(model))
    node = load(Path(model), _("This scene's demonstration, latent {}").format(latentOf(model)))
    node.SetAttribute(_DEMONSTRATION, "true")
    return node


def isDemonstration(model: Any) -> bool:
    if isinstance(model, str | Path):
        return Path(model) in DEMONSTRATION_MODELS.values()
    return model.GetAttribute(_DEMONSTRATION) is not None


def asListed(model: Any) -> Any:
    """The scene's copy of a demonstration model goes by that file, while they are the same."""
    files = DEMONSTRATION_MODELS.values() if isDemonstration(model) else ()
    return next((file for file in files if MODELS.header(file) == MODELS.header(model)), model)


def _settings(model: Any) -> tuple[int, SliceChoice]:
    saved = MODELS.header(model).settings
    try:
        return int(saved["architecture"]["latent"]), SliceChoice.from_saved(saved["slice"])
    except (KeyError, TypeError, ValueError) as error:
        name = Path(model).name if isinstance(model, str | Path) else model.GetName()
        raise InputError(_("The model {} is damaged or incomplete.").format(name)) from error
