"""A trained density model, with its card and its cut between dense and not dense."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from latent_common.device import placed
from latent_common.model_card import ModelCard, ModelHeader
from latent_common.model_file import cached_until_changed, opening_model, save_model, with_weights
from latent_common.progress import SILENT, Monitor
from latent_common.statistics import Estimate
from mammo_risk.bundled import DENSITY_KIND
from mammo_risk.csae.network import Architecture, MultiscaleCSAE
from mammo_risk.density.agreement import DENSE_AGREEMENT, FEWEST_SUBJECTS
from mammo_risk.density.examples import Example
from mammo_risk.density.measurement import find_tissue
from mammo_risk.density.recipes import DensityRecipe
from mammo_risk.density.training import train_network


@dataclass(frozen=True)
class DensityModel:
    network: MultiscaleCSAE
    card: ModelCard
    dense_from_percent: float | None = None
    """The PMD from which a breast is estimated to be ACR c or d. None without ACR labels."""

    @property
    def dense_agreement(self) -> str:
        """The share of held-out women on whom that estimate agreed with their ACR category."""
        if self.dense_from_percent is None:
            return ""
        for name in (DENSE_AGREEMENT, f"cdd-cesm: {DENSE_AGREEMENT}"):  # Or on a bundled card.
            if name in self.card.figures:
                return f"{Estimate(**self.card.figures[name]):.0%}"
        return "not measured"

    def save(self, path: str | Path) -> None:
        settings = {
            "architecture": asdict(self.network.architecture),
            "dense_from_percent": self.dense_from_percent,
        }
        save_model(path, ModelHeader(DENSITY_KIND, self.card, settings), self.network)


@cached_until_changed
def load_density_model(path: Path) -> DensityModel:
    with opening_model(path, DENSITY_KIND) as (header, weights):
        architecture = Architecture.from_json(header.settings["architecture"])
        network = with_weights(lambda: MultiscaleCSAE(architecture), weights)
        cut = header.settings["dense_from_percent"]
        cut = None if cut is None else float(cut)
        model = DensityModel(network, header.card, cut)
        _ = model.dense_agreement  # A damaged figure is refused here, and not at each image.
    return replace(model, network=placed(network))


def train_density_model(
    examples: Sequence[Example], recipe: DensityRecipe, seed: int = 0, monitor: Monitor = SILENT
) -> DensityModel:
    network = train_network(examples, recipe, seed, monitor)
    masked = sum(example.target is not None for example in examples)
    women = len({(example.case.source, example.case.subject) for example in examples})
    card = ModelCard(
        title="Density model",
        trained_on=f"{len(examples)} mammograms of {women} women, {masked} of them with masks.",
    )
    return DensityModel(network, card, cut_between_categories(network, examples))


def cut_between_categories(network: MultiscaleCSAE, examples: Sequence[Example]) -> float | None:
    """Midway between the mean PMD of categories a-b and of c-d, given a few women of each."""
    groups = [[e for e in examples if e.case.is_acr_dense is dense] for dense in (False, True)]
    if any(len({e.case.subject for e in group}) < FEWEST_SUBJECTS for group in groups):
        return None
    means = [np.mean([find_tissue(network, e.image, e.body).density for e in g]) for g in groups]
    return round(100 * float(np.mean(means)), 1)
