"""A trained texture model, and its score for one mammogram."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from latent_common.device import placed, seeded
from latent_common.model_card import ModelCard, ModelHeader
from latent_common.model_file import cached_until_changed, opening_model, save_model, with_weights
from latent_common.progress import SILENT, Monitor
from latent_common.resuming import resumable
from latent_common.statistics import Estimate, auc, bootstrap
from mammo_risk.bundled import TEXTURE_KIND
from mammo_risk.csae.network import Architecture, MultiscaleCSAE
from mammo_risk.density.measurement import Density
from mammo_risk.images.upright import resize
from mammo_risk.texture.evaluation import CrossValidation, Study
from mammo_risk.texture.recipes import TextureRecipe
from mammo_risk.texture.training import case_posterior, pooled_score, train_network
from mammo_risk.texture.view import SPACING_MM, TextureView, estimated_spacing, texture_view

_RARE = 0.1
_NOT_BETTER_THAN_CHANCE = "The texture model is not shown to beat chance."
_ESTIMATED_SPACING = "The pixel size is unknown: no areas, and the texture score uses an estimate."
_COARSE = "The pixels are coarser than the texture model's, which biases the texture score."


@dataclass(frozen=True)
class Reference:
    """What a score is read against: figures of the model's own study."""

    auc: Estimate
    control_percentiles: list[float]
    """Held-out scores of the controls, at 0, 1, ... 100 percent."""
    typical_breast_cm2: float
    digital_share: float


@dataclass(frozen=True)
class Texture:
    score: float
    percentile: float
    flags: tuple[str, ...]
    view: TextureView
    posterior: Tensor

    def posterior_map(self, shape: tuple[int, ...]) -> Tensor:
        """The posterior on the upright mammogram's grid, and -1 wherever it is not scored."""
        rows, columns = self.view.size
        whole = torch.full(shape, -1.0)
        posterior, inside = (
            resize(
                resize(maps, self.view.image.shape[2:])[:rows, :columns], whole[self.view.box].shape
            )
            for maps in (self.posterior, self.view.inside[0, 0])
        )
        whole[self.view.box] = torch.where(inside > 0.5, posterior, -1)
        return whole


@dataclass(frozen=True)
class TextureModel:
    network: MultiscaleCSAE
    card: ModelCard
    reference: Reference

    def score(self, density: Density) -> Texture:
        reference, spacing = self.reference, density.mammogram.spacing_mm
        flags = [] if reference.auc.low > 0.5 else [_NOT_BETTER_THAN_CHANCE]
        if spacing is None:
            spacing = estimated_spacing(density, reference.typical_breast_cm2)
            flags.append(_ESTIMATED_SPACING)
        view = texture_view(density, spacing)
        if max(spacing) > 0.75 * SPACING_MM:
            flags.append(_COARSE)
        if (reference.digital_share if view.is_digital else 1 - reference.digital_share) < _RARE:
            this, those = ("digital", "film") if view.is_digital else ("film", "digital")
            flags.append(f"The image looks {this}, but the texture model learned from {those}.")
        posterior = case_posterior(self.network, view)
        score = pooled_score(posterior, view)
        percentile = float(np.interp(score, reference.control_percentiles, range(101)))
        return Texture(score, percentile, tuple(flags), view, posterior)

    def save(self, path: str | Path) -> None:
        settings = {
            "architecture": asdict(self.network.architecture),
            "reference": asdict(self.reference),
        }
        save_model(path, ModelHeader(TEXTURE_KIND, self.card, settings), self.network)


@cached_until_changed
def load_texture_model(path: Path) -> TextureModel:
    with opening_model(path, TEXTURE_KIND) as (header, weights):
        architecture = Architecture.from_json(header.settings["architecture"])
        network = with_weights(lambda: MultiscaleCSAE(architecture), weights)
        stored = header.settings["reference"]
        reference = Reference(**{**stored, "auc": Estimate(**stored["auc"])})
    return TextureModel(placed(network), header.card, reference)


def train_texture_model(
    study: Study, recipe: TextureRecipe, seed: int = 0, monitor: Monitor = SILENT
) -> TextureModel:
    """Evaluate by folds, for the card and the percentiles, then train on every breast."""
    settings = recipe, study.subjects, study.is_case.tolist()
    data = (maps for view in study.views for maps in (view.image, view.inside))
    with seeded(seed), resumable() as saved:
        validation = CrossValidation(study, recipe, seed, monitor)
        held_out = validation.scores(study.is_case, saved.of_folds(settings, data))
        monitor.report("Training", 0)
        return finish_texture_model(study, recipe, held_out, seed)


def finish_texture_model(
    study: Study, recipe: TextureRecipe, held_out: np.ndarray, seed: int = 0
) -> TextureModel:
    """Train on every breast, given each one's score from cross-validation."""
    reference = Reference(
        auc=bootstrap(auc, study.subjects, study.is_case, held_out),
        control_percentiles=np.percentile(held_out[~study.is_case], range(101)).tolist(),
        typical_breast_cm2=float(np.median(study.breast_cm2)),
        digital_share=float(np.mean([view.is_digital for view in study.views])),
    )
    card = ModelCard(
        title="Texture model",
        trained_on=f"{study.is_case.sum()} breasts of cases and {(~study.is_case).sum()} of "
        f"controls, from {len(set(study.subjects))} women.",
        performance=f"AUC {reference.auc} on held-out women, with the 95% interval.",
        limits="The score ranks breasts. It is not a probability of cancer.",
    )
    return TextureModel(train_network(study.views, study.is_case, recipe, seed), card, reference)
