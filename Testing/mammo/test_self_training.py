from pathlib import Path

import numpy as np
import pytest
import torch

from latent_common.device import seeded
from mammo_risk.cases import Case
from mammo_risk.density import training
from mammo_risk.density.canvas import CANVAS
from mammo_risk.density.digital_rule import bright_and_pitted_shares, densities_by_rule
from mammo_risk.density.examples import Example
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.segmentation import TissueOdds
from mammo_risk.density.self_training import wanted_densities
from mammo_risk.density.steadiness import unsteadiness, with_coarse_copies
from mammo_risk.tissue import DENSE, FATTY


def test_model_labels_give_a_woman_one_density_near_her_category():
    cases = [*(Case(Path(), name, density="c") for name in "aab"), Case(Path(), "c")]
    wanted = wanted_densities(np.array([0.1, 0.3, 0.5, 0.15]), cases, category_weight=0.5)
    assert wanted == pytest.approx([0.45, 0.45, 0.6, 0.15])


@pytest.mark.parametrize(("unmasked", "share"), [(1, 0.1), (9, 0.5), (40, 0.5)])
def test_a_model_labelled_mask_never_weighs_more_than_an_experts(monkeypatch, unmasked, share):
    shape, drawn = (24, 16), []
    expert = Example(
        Case(Path(), "a"), torch.rand(shape), torch.ones(shape) > 0, torch.zeros(4, *shape), False
    )

    def augment(images, targets, is_film):
        drawn.append(targets.mean())
        return images, targets

    monkeypatch.setattr(training, "augment", augment)
    monkeypatch.setattr(training, "with_coarse_copies", lambda images: images.repeat(2, 1, 1, 1))
    labelled = [(expert, torch.ones(4, *shape))] * unmasked
    with seeded(0):
        network = torch.nn.Conv2d(1, 4, 1)
        training.fit_to_masks(network, [expert] * 9, labelled, RECIPES["default"], [0.5] * 40)
    assert np.mean(drawn) == pytest.approx(share, abs=0.04)


def test_dark_cells_count_as_pits_and_a_gland_as_bright_whatever_the_gain():
    down, forward = torch.linspace(-1, 1, CANVAS[0])[:, None], torch.linspace(0, 1, CANVAS[1])
    body = 0.95 - down.hypot(forward)
    tissue = TissueOdds(body, -torch.ones_like(body), torch.zeros_like(body))
    cells = 0.02 * ((40 * down).sin().abs() + (50 * forward).sin().abs())

    def shares(pattern, radius, gain=1):
        gland = down.hypot(forward - 0.4) < radius
        return bright_and_pitted_shares(gain * (body > 0) * (0.4 + pattern + 0.5 * gland), tissue)

    (little, pitted), (much, peaked) = shares(-cells, 0.15), shares(cells, 0.3)
    assert much / little == pytest.approx(4, rel=0.15)
    assert pitted > 2 * peaked
    assert shares(-cells, 0.15, gain=900) == pytest.approx((little, pitted), abs=0.005)


def women(count):
    rng = np.random.default_rng(0)
    density = rng.uniform(0.1, 0.8, count)
    shares = np.c_[0.5 * density, 0.2 - 0.05 * density] + rng.normal(0, [0.03, 0.003], (count, 2))
    return density, shares, (4 * density).round() / 4


def test_the_rule_corrects_a_wrong_category_and_labels_an_image_without_one():
    density, shares, typical = women(60)
    typical[density.argmax()], typical[density.argmin()] = 0.25, np.nan
    by_rule = densities_by_rule(shares, typical)
    assert by_rule == pytest.approx(density, abs=0.15)
    assert by_rule[np.isfinite(typical)].std() == pytest.approx(np.nanstd(typical))


def test_no_rule_comes_from_few_categories_one_category_or_contrary_ones():
    _, shares, typical = women(60)
    for poor in (np.where(np.arange(60) < 20, typical, np.nan), np.full(60, 0.5), 1 - typical):
        assert densities_by_rule(shares, poor) is None


@pytest.mark.parametrize("count", [2, 6])
def test_coarse_copies_are_drawn_to_their_own_originals(count):
    with seeded(0):
        noise = torch.randn(count, 1, *CANVAS)
    images = with_coarse_copies(noise + torch.arange(count).view(-1, 1, 1, 1))
    levels, spreads = images.mean(dim=(1, 2, 3)), images.std(dim=(1, 2, 3))
    assert levels[count:].round().tolist() == list(range(count))[-4:]
    assert spreads[count:].max() < 0.8

    targets, logits = torch.zeros(count, 4, 8, 8), torch.zeros(len(images), 4, 8, 8)
    targets[:, FATTY], logits[:, DENSE] = 1, levels.round().view(-1, 1, 1)
    assert unsteadiness(logits, targets) == 0
    logits[-1, DENSE] += 1
    unsteadiness(logits.requires_grad_(), targets).backward()
    assert logits.grad[-1, DENSE].min() > 0
    assert not logits.grad[:count].any()
