import re
import shutil
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from dicom_files import write_exam
from latent_common import VERSION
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
            | {"finding": "Normal" if index % 3 else "benign"}
        )
    write_csv(folder / "cases.csv", rows)
    return folder / "cases.csv"


def brief_texture_recipe(name):
    recipe = TEXTURE_RECIPES[name]
    small = replace(recipe.architecture, layers=((5, 16), (3, 16)))
    return replace(
        recipe, architecture=small, pretraining=BRIEF, repeats=1, steps=min(recipe.steps, 60)
    )


@pytest.mark.parametrize("name", TEXTURE_RECIPES)
def test_a_texture_model_finds_a_planted_texture(tmp_path, monkeypatch, planted_cases, name):
    monkeypatch.setitem(TEXTURE_RECIPES, name, brief_texture_recipe(name))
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
    table = read_table(tmp_path / "measures.csv")
    values = dict(zip(table.text("measure"), table.numbers("value"), strict=True))
    assert values["Texture permutation p"] < 0.01 and values["Texture AUC on normal breasts"] > 0.9


def test_too_few_women_for_a_texture_model(tmp_path, masked_cases, capsys):
    assert run("train-texture", masked_cases, "--out", tmp_path / "m") == 2
    assert "at least 10 women" in capsys.readouterr().err


def test_every_example_in_the_manual(
    tmp_path, monkeypatch, root, exam, masked_cases, planted_cases
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(TEXTURE_RECIPES, "default", brief_texture_recipe("default"))
    write_exam(tmp_path / "exams" / "2024", exam, views=["LCC", "RCC"])
    write_exam(tmp_path / "exams" / "2022", exam, date="20220301", views=["LCC"])
    shutil.copytree(masked_cases.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(
        planted_cases.parent, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["cases.csv"]
    )
    shutil.copy(planted_cases, "study.csv")
    (tmp_path / "pictures").mkdir()
    (tmp_path / "cases.csv").write_text(
        masked_cases.read_text().replace(str(exam["LCC"]), shutil.copy(exam["LCC"], "pictures"))
    )
    manual = (root / "docs" / "mammo-risk.md").read_text(encoding="utf-8")
    commands = re.findall(r"^mammo-risk (.*)", manual, re.MULTILINE)
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **local) as cluster:
        for command in commands:
            words = re.sub(r"tcp://\S+", cluster.scheduler_address, command).split()
            assert run(*words, *["--steps", 2] * command.startswith("train")) == 0, command
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert len(commands) == 8
    assert len(list(tmp_path.glob("for-the-archive/*.dcm"))) == 2


def test_exports_state_the_packages_version(root):
    assert tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"] == VERSION
