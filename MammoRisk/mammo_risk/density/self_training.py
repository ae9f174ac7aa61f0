"""Model-labelled masks for images without one, corrected by what is known about them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from mammo_risk.cases import ACR_RANKS, DENSITY_RANKS, Case
from mammo_risk.density import digital_rule
from mammo_risk.density.examples import STORED_TARGET, Example
from mammo_risk.density.segmentation import TissueOdds, segment
from mammo_risk.images.rough_outline import depth_under_skin, largest_part
from mammo_risk.images.upright import resize

# Our prior for the density of each category, on the scale of masks that outline regions.
_ACR_DENSITY = (0.08, 0.25, 0.5, 0.75)
_MIAS_DENSITY = (0.1, 0.36, 0.6)
_RULE_WEIGHT = 0.75
_SKIN_ZONE = 11
_CERTAIN = 8.0
_SHARPENING = 2.0


def model_labelled_targets(
    network: nn.Module, examples: Sequence[Example], category_weight: float
) -> list[Tensor]:
    odds = [_corrected(_segment(network, example), example) for example in examples]
    densities = np.array([found.density for found in odds])
    wanted = wanted_densities(densities, [example.case for example in examples], category_weight)
    if digital := [row for row, example in enumerate(examples) if example.is_digital]:
        pairs = [(examples[row], odds[row]) for row in digital]
        wanted[digital] = _drawn_to_the_rule(wanted[digital], pairs)
    wanted = wanted.clip(0.02, 0.9)
    return [_with_density(o, share).probabilities() for o, share in zip(odds, wanted, strict=True)]


def wanted_densities(
    densities: np.ndarray, cases: Sequence[Case], category_weight: float
) -> np.ndarray:
    """Give a woman's views one density, and draw it towards what is typical of her category."""
    woman = np.unique([f"{case.source}/{case.subject}" for case in cases], return_inverse=True)[1]
    wanted = (np.bincount(woman, densities) / np.bincount(woman))[woman]
    categories = np.array([case.density for case in cases])
    for category in set(categories) - {""}:
        rows = categories == category
        departure = wanted[rows] - wanted[rows].mean()
        wanted[rows] = _typical_density(category) + (1 - category_weight) * departure
    return wanted


def _drawn_to_the_rule(
    densities: np.ndarray, digital: Sequence[tuple[Example, TissueOdds]]
) -> np.ndarray:
    shares = [digital_rule.bright_and_pitted_shares(e.image, odds) for e, odds in digital]
    typical = [_typical_density(example.case.density) for example, _ in digital]
    by_rule = digital_rule.densities_by_rule(np.array(shares), np.array(typical))
    return densities if by_rule is None else densities + _RULE_WEIGHT * (by_rule - densities)


def _typical_density(category: str) -> float:
    levels = _ACR_DENSITY if category in ACR_RANKS else _MIAS_DENSITY
    return levels[DENSITY_RANKS[category]] if category else np.nan


def _segment(network: nn.Module, example: Example) -> TissueOdds:
    odds = segment(network, example.image, example.body)
    return TissueOdds(*resize(torch.stack([odds.body, odds.pectoral, odds.dense]), STORED_TARGET))


def _corrected(odds: TissueOdds, example: Example) -> TissueOdds:
    """Put in what is known without the model. A CC view has no muscle to speak of."""
    if example.case.view == "CC":
        odds = replace(odds, pectoral=torch.full_like(odds.pectoral, -_CERTAIN))
    return _corrected_for_digital(odds, example) if example.is_digital else odds


def _corrected_for_digital(odds: TissueOdds, example: Example) -> TissueOdds:
    """After processing, the outline is sharp and dense tissue is bright; so is skin, not dense."""
    image = resize(example.image, STORED_TARGET).numpy()
    lit = largest_part(image > 0.12 * np.median(image[example.body.numpy()]))
    walled = np.pad(lit, ((0, 0), (1, 0)), constant_values=True)
    body = ndimage.binary_fill_holes(walled)[:, 1:]
    near_skin = (1 - depth_under_skin(body) / _SKIN_ZONE).clip(0, 1)
    smooth = ndimage.gaussian_filter(image, 1.5)
    brightness = (smooth - smooth[body].mean()) / smooth[body].std()
    dense = odds.dense.numpy() / 2 + 2 * brightness
    without_strips = ndimage.grey_opening(dense, size=7, mode="nearest")
    dense = np.where(near_skin > 0, without_strips, dense) - 2 * _CERTAIN * near_skin**2
    return TissueOdds(
        body=torch.where(torch.from_numpy(body), _CERTAIN, -_CERTAIN),
        pectoral=odds.pectoral,
        dense=torch.from_numpy(ndimage.gaussian_filter(dense, 1)).float(),
    )


def _with_density(odds: TissueOdds, share: float) -> TissueOdds:
    cut = odds.dense[odds.breast].quantile(1 - share)
    return TissueOdds(*(_SHARPENING * m for m in (odds.body, odds.pectoral, odds.dense - cut)))
