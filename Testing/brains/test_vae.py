import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import norm
from torch import tensor

from latent_common.errors import InputError
from latent_common.progress import Monitor
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.maps.grid import grid_codes, latent_grid
from manifold_vae.maps.thumbnails import free_cells
from manifold_vae.maps.tsne import map_cohort
from manifold_vae.model import load_model, train_model
from manifold_vae.scans.cohort import Cohort, read_cohort
from manifold_vae.scans.slicing import BrainSlice, SliceChoice
from manifold_vae.vae import objective
from manifold_vae.vae.augmentation import Augmentation
from manifold_vae.vae.histograms import regional_histograms
from manifold_vae.vae.recipes import RECIPES, recipe_named


@pytest.fixture(scope="module")
def cohort(brains):
    return read_cohort([brains], SliceChoice())


def _checks_into(reports):
    return lambda report: reports.append(report) if report.values else None


def test_the_gaussian_likelihood_is_taken_at_the_likeliest_noise():
    image = tensor([[3.0, -3.0]])
    found = objective.gaussian_log_likelihood(torch.zeros(1, 2), image).item()
    assert found == pytest.approx(norm.logpdf([3, -3], scale=3).sum(), abs=1e-3)


@pytest.mark.parametrize("shape", [(16, 32), (16, 16, 32)])
def test_histograms_count_greys_wherever_they_lie_in_a_region(shape):
    images = torch.zeros(3, 1, *shape)
    images[0, ..., 0], images[1, ..., 1], images[2, ..., -1] = 1, 1, 1
    first, moved, elsewhere = regional_histograms(images)
    assert torch.equal(first, moved)
    assert torch.equal(first, elsewhere.flip(-2))
    assert (first.square() - 0.01).sum(dim=-1).flatten().tolist() == pytest.approx([1] * 64)


def test_augmentation_keeps_an_outline_that_everyone_shares():
    inside = torch.zeros(64, 64)
    inside[16:48, 16:48] = 1
    cohort = (0.1 + torch.rand(8, 1, 64, 64)) * inside
    altered = Augmentation(cohort)(cohort)
    assert not torch.allclose(altered, cohort)
    assert torch.equal(altered > 0, cohort > 0)


def test_labels_shape_the_first_code_and_may_be_missing():
    large, faint = np.random.default_rng(0).random((2, 60))
    images = np.full((60, 32, 32), 0.5, np.float32)
    images[:, :16], images[:, 24:, :8] = large[:, None, None], 0.5 + faint[:, None, None] / 3
    cohort = Cohort([BrainSlice(f"s{i}", image, (2.0, 2.0)) for i, image in enumerate(images)])

    def agreement(labels):
        model = train_model(cohort, SliceChoice(), 2, recipe_named("default", 5), labels=labels)
        assert model.is_supervised == (labels is not None)
        return abs(np.corrcoef(model.embed(cohort.slices)[40:, 0], faint[40:])[0, 1])

    assert agreement(np.where(np.arange(60) < 40, faint, np.nan)) > 0.9 > 0.5 > agreement(None)
    with pytest.raises(InputError, match="neither volumes nor labels"):
        train_model(cohort, SliceChoice(), 2, RECIPES["paper"], labels=faint)


def test_volumes_train_and_generate_with_the_same_code(tmp_path):
    radius = np.linalg.norm(np.indices((16, 32, 16)).T / (16, 32, 16) - 0.5, axis=-1).T
    sizes = np.linspace(0.25, 0.45, 20)
    balls = [np.float32((8 * (size - radius)).clip(0, 1)) for size in sizes]
    cohort = Cohort([BrainSlice(f"s{i}", ball, (2.0,) * 3) for i, ball in enumerate(balls)])
    train_model(cohort, SliceChoice("volume"), 16, recipe_named("default", 25)).save(tmp_path / "m")
    model = load_model(tmp_path / "m")
    errors = np.square(model.generate(model.embed(cohort.slices)) - balls)
    assert errors.mean() < 0.2 * np.var(balls, axis=0).mean()
    assert model.generate(model.sample_prior(2)).shape == (2, 16, 32, 16)


def test_equations_1_and_2():
    mean, log_variance = tensor([[1.0, 0.0]]), tensor([[0.0, math.log(4)]])
    kl = 0.5 + (3 - math.log(4)) / 2
    assert objective.kl_divergence(mean, log_variance).item() == pytest.approx(kl)
    logits, image = tensor([[0.0, math.log(3)]]), tensor([[1.0, 0.0]])
    bound = objective.lower_bound(
        objective.bernoulli_log_likelihood(logits, image), mean, log_variance
    )
    assert bound.item() == pytest.approx(math.log(0.5) + math.log(0.25) - kl)


def test_reparameterised_samples_have_the_posterior_and_a_gradient():
    mean = torch.full((50_000, 1), 3.0, requires_grad=True)
    samples = objective.reparameterise(mean, torch.full_like(mean, math.log(4)))
    assert (samples.mean().item(), samples.std().item()) == pytest.approx((3, 2), abs=0.06)
    assert torch.autograd.grad(samples.sum(), mean)[0].eq(1).all()


def test_the_paper_recipe():
    paper = RECIPES["paper"]
    assert (paper.optimiser, paper.learning_rate, paper.batch_size) == ("rmsprop", 0.0005, 16)
    assert (paper.iterations, paper.hold_out_until, paper.augment) == (30_000, 1, False)


@pytest.mark.parametrize("name", RECIPES)
def test_training_lowers_the_loss_and_the_file_keeps_the_model(tmp_path, cohort, name):
    reports = []
    choice = SliceChoice("coronal", 0.3)
    model = train_model(
        cohort, choice, 3, recipe_named(name, 75), monitor=Monitor(_checks_into(reports))
    )
    assert reports[-1].values["training"] < reports[0].values["training"]
    model.save(tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert np.array_equal(loaded.embed(cohort.slices), model.embed(cohort.slices))
    assert loaded.choice == choice
    assert b"generated-" not in (tmp_path / "m").read_bytes(), "no id or path is stored"


def test_the_seed_decides_the_model(cohort):
    first, again, other = (
        train_model(cohort, SliceChoice(), 2, recipe_named("default", 5), seed).embed(cohort.slices)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_stopping_keeps_the_best_checkpoint(cohort):
    reports = []
    monitor = Monitor(_checks_into(reports), stop_requested=lambda: len(reports) >= 3)
    # The rate is still rising, towards one that ruins the network.
    ruinous = replace(RECIPES["default"], learning_rate=0.3)
    model = train_model(cohort, SliceChoice(), 2, ruinous, monitor=monitor)
    losses = [report.values["held_out"] for report in reports]
    assert len(losses) <= 4
    assert model.card.figures["loss"] == min(losses)
    assert np.isfinite(model.embed(cohort.slices)).all()


def test_too_few_brains(cohort):
    with pytest.raises(InputError, match="at least 5 brains; 4 could be used"):
        train_model(Cohort(cohort.slices[:4]), SliceChoice())


def test_the_grid_steps_through_the_inverse_gaussian_cdf():
    model = load_model(DEMONSTRATION_MODELS[2])
    codes = grid_codes(model)
    assert norm.cdf(codes[0, :, 0]) == pytest.approx((np.arange(11) + 0.5) / 11)
    assert np.array_equal(codes[::-1, 0, 1], codes[0, :, 0])
    rows, columns = model.canvas.rows, model.canvas.columns
    top_right = latent_grid(model)[:rows, -columns:]
    assert np.allclose(top_right, model.generate(codes[0, -1:])[0], atol=1e-4)


def test_a_larger_latent_spans_the_chosen_principal_axes(cohort):
    model = train_model(cohort, SliceChoice(), 4, recipe_named("default", 30))
    codes = model.embed(cohort.slices)
    third = np.linalg.svd(codes - codes.mean(axis=0))[2][2]
    grid = grid_codes(model, (3, 1))
    right = grid[5, 6] - grid[5, 5]
    assert grid[5, 5] == pytest.approx(codes.mean(axis=0), abs=1e-4)
    assert abs(right @ third) / np.linalg.norm(right) == pytest.approx(1, abs=1e-3)
    with pytest.raises(InputError, match="from 1 to 4"):
        grid_codes(model, (1, 5))


@pytest.mark.parametrize("count", [3, 24])
def test_maps_are_seeded_and_small_cohorts_work(cohort, count):
    model, few = load_model(DEMONSTRATION_MODELS[120]), Cohort(cohort.slices[:count])
    mapped = map_cohort(model, few)
    assert np.array_equal(mapped.points, map_cohort(model, few).points)
    assert len(np.unique(mapped.points, axis=0)) == count
    assert "Perplexity was lowered" in mapped.notes[0]


def test_thumbnails_keep_their_places_without_overlapping():
    cells = free_cells(np.array([[0.0, 0], [0, 0], [9, 5]]), side=4).tolist()
    assert (cells[0], cells[2]) == ([3, 0], [0, 3])
    assert cells[1] in ([2, 0], [3, 1])
