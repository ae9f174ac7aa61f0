from dataclasses import replace

import numpy as np
import pytest
import torch

from latent_common import resuming
from latent_common.progress import Monitor
from mammo_risk.cases import Case
from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.csae.network import Architecture
from mammo_risk.density.examples import make_example
from mammo_risk.density.recipes import RECIPES
from mammo_risk.density.training import train_network
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture import evaluation, model, recipes, view
from manifold_vae.model import train_model
from manifold_vae.scans.cohort import read_cohort
from manifold_vae.scans.slicing import SliceChoice
from manifold_vae.vae.recipes import recipe_named


class Watcher(Monitor):
    """Lists the progress of the training loop, and interrupts it at `until`."""

    def __init__(self, until=2, stage="Training"):
        super().__init__()
        self.until, self.stage, self.fractions = until, stage, []

    def report(self, stage, fraction, **values):
        if stage == self.stage:
            self.fractions.append(fraction)
            if fraction >= self.until:
                raise KeyboardInterrupt


@pytest.fixture(params=["brains", "density"])
def train(request, brains, exam):
    if request.param == "brains":
        cohort, recipe = read_cohort([brains], SliceChoice()), recipe_named("default", 75)
        recipe = replace(recipe, batch_size=4)
        return lambda monitor, seed: (
            train_model(cohort, SliceChoice(), 3, recipe, seed, monitor).network
        )
    pixels = read_mammogram(exam["LCC"]).pixels
    labels = np.digitize(pixels, [20, 120]).astype(np.uint8)
    examples = [make_example(Case(exam["LCC"], "woman", "list"), pixels, labels)]
    tiny = Architecture(4, (4,), ((3, 4),), batch_norm=True)
    recipe = replace(RECIPES["default"], architecture=tiny, pretraining=None, steps=6, batch_size=2)
    return lambda monitor, seed: train_network(examples, recipe, seed, monitor)


@pytest.fixture(autouse=True)
def save_every_step(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "unfinished_folder", lambda: tmp_path / "kept")
    monkeypatch.setattr(resuming, "EVERY_SECONDS", 0)


def test_an_interrupted_training_carries_on_to_the_same_model(train, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(Watcher(until=0.6), 0)
    assert len(list((tmp_path / "kept").iterdir())) == 1

    train(other_seed := Watcher(), 1)
    resumed = train(again := Watcher(), 0).state_dict()
    assert not list((tmp_path / "kept").iterdir())
    whole = train(afresh := Watcher(), 0).state_dict()
    assert other_seed.fractions == afresh.fractions
    assert again.fractions[0] > 0.6 > afresh.fractions[0]
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


@pytest.mark.parametrize("steps", [0, 2])
def test_texture_training_carries_on_from_its_last_fold(tmp_path, steps):
    noise = torch.randn(10, 1, 1, 64, 64, generator=torch.Generator().manual_seed(0))
    views = [view.TextureView(n, torch.ones(1, 1, 16, 16), (), (64, 64), False) for n in noise]
    cases = [Case(tmp_path, f"woman{n}", is_case=n % 2 == 1) for n in range(10)]
    study = evaluation.Study(cases, views, np.ones(10), np.ones(10))
    brief = Pretraining(patches=50, steps=2)
    recipe = recipes.TextureRecipe(Architecture(2, (1,), ((3, 4),)), brief, steps, repeats=1)

    def train(study=study, seed=0, until=2):
        watcher = Watcher(until, "Evaluating")
        return model.train_texture_model(study, recipe, seed, watcher), watcher.fractions[0]

    with pytest.raises(KeyboardInterrupt):
        train(until=0.6)
    relabelled = replace(study, cases=[replace(c, is_case=not c.is_case) for c in cases])
    assert train(seed=1)[1] == train(relabelled)[1] == 0
    (resumed, resumed_at), (whole, began_at) = train(), train()
    assert (resumed_at, began_at) == (0.6, 0)
    assert not list((tmp_path / "kept").iterdir())
    assert resumed.reference == whole.reference
    torch.testing.assert_close(
        resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0
    )
