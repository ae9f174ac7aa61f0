from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from latent_common.tables import read_table, write_csv
from mammo_risk.analysis import analyze
from mammo_risk.cli import main
from mammo_risk.csae.autoencoder import Pretraining
from mammo_risk.density.agreement import dice
from mammo_risk.density.recipes import RECIPES as DENSITY_RECIPES
from mammo_risk.images.reading import read_mammogram
from mammo_risk.texture.model import load_texture_model
from mammo_risk.texture.recipes import RECIPES as TEXTURE_RECIPES

BRIEF = Pretraining(patches=1000, steps=20)


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_exit_statuses(tmp_path, exam, capsys):
    assert run("score", exam["LCC"], "--out", tmp_path) == 0
    assert read_table(tmp_path / "scores.csv").text("breast_cm2") == [""]
    assert run("score", tmp_path / "none.png", "--out", tmp_path) == 2
    assert run("score", exam["LCC"], "--out", tmp_path, "--density-model", exam["RCC"]) == 2
    assert run("train-density", "cases.csv", "--out", tmp_path / "scores.csv") == 2
    assert "--overwrite" in capsys.readouterr().err


@pytest.fixture(scope="module")
def masked_cases(tmp_path_factory, exam):
    """Three views with the bundled model's masks, and one without."""
    folder, rows = tmp_path_factory.mktemp("cases"), []
    for view, path in sorted(exam.items()):
        mask = "" if view == "RCC" else f"{view}.png"
        if mask:
            Image.fromarray(analyze(read_mammogram(path)).labels).save(folder / mask)
        rows.append(
            {"image": path, "mask": mask, "subject": view, "view": view[1:], "density": "c"}
        )
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"


@pytest.mark.parametrize("name", DENSITY_RECIPES)
def test_a_trained_density_model_learns_the_masks(tmp_path, monkeypatch, masked_cases, exam, name):
    recipe = DENSITY_RECIPES[name]
    rounds = (40,) if recipe.self_training_steps else ()
    brief = replace(recipe, pretraining=BRIEF, steps=60, self_training_steps=rounds, batch_size=4)
    monkeypatch.setitem(DENSITY_RECIPES, name, brief)
    assert run("train-density", masked_cases, "--out", tmp_path / "m", "--recipe", name) == 0
    mammogram = read_mammogram(exam["LMLO"])
    ours, wanted = analyze(mammogram, tmp_path / "m").labels, analyze(mammogram).labels
    assert dice(ours == 2, wanted == 2) > 0.65
    assert dice(ours > 0, wanted > 0) > 0.9
    assert b"LMLO" not in (tmp_path / "m").read_bytes(), "no id or path is stored"


def test_evaluate_measures_against_the_masks(tmp_path, masked_cases):
    assert run("evaluate", masked_cases, "--out", tmp_path) == 0
    table = read_table(tmp_path / "measures.csv")
    values = dict(zip(table.text("measure"), table.numbers("value"), strict=True))
    assert (values["Dense Dice"], values["PMD mean absolute error"]) == (1, 0)
    assert (tmp_path / "bland-altman.png").exists()


@pytest.fixture(scope="module")
def planted_cases(tmp_path_factory, exam):
    """Twenty copies of two views, each with its own noise, which is coarser in the cases."""
    folder, random, rows = tmp_path_factory.mktemp("planted"), np.random.default_rng(0), []
    for index in range(20):
        pixels = read_mammogram(exam["LCC" if index < 10 else "RCC"]).pixels[::2, ::2]
        grain = ndimage.gaussian_filter(random.normal(size=pixels.shape), 1.2 if index % 2 else 0.3)
        noisy = pixels + (pixels > 10) * 4 * grain / grain.std()
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(folder / f"{index}.png")
        rows.append(
            {"image": f"{index}.png", "subject": index, "spacing_mm": 0.4, "case": index % 2}
        )
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"


@pytest.mark.parametrize("name", TEXTURE_RECIPES)
def test_a_texture_model_finds_a_planted_texture(tmp_path, monkeypatch, planted_cases, name):
    recipe = TEXTURE_RECIPES[name]
    small = replace(recipe.architecture, layers=((5, 16), (3, 16)))
    brief = replace(
        recipe, architecture=small, pretraining=BRIEF, repeats=1, steps=min(recipe.steps, 60)
    )
    monkeypatch.setitem(TEXTURE_RECIPES, name, brief)
    assert run("train-texture", planted_cases, "--out", tmp_path / "m", "--recipe", name) == 0
    assert load_texture_model(tmp_path / "m").reference.auc.value > 0.9
    control, case = (
        analyze(
            read_mammogram(planted_cases.parent / f"{index}.png", 0.4), None, tmp_path / "m"
        ).scores
        for index in (0, 1)
    )
    assert case.texture_score > control.texture_score
    assert not any("chance" in flag for flag in case.flags)
    assert run("evaluate", planted_cases, "--out", tmp_path, "--texture-model", tmp_path / "m") == 0
    assert (tmp_path / "roc.png").exists()


def test_too_few_women_for_a_texture_model(tmp_path, masked_cases, capsys):
    assert run("train-texture", masked_cases, "--out", tmp_path / "m") == 2
    assert "at least 10 women" in capsys.readouterr().err
