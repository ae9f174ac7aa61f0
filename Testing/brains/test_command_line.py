import re
import shlex
import shutil

import numpy as np
from PIL import Image

from latent_common.statistics import Estimate
from latent_common.tables import read_table
from manifold_vae.cli import main


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_train_embed_grid_and_map(tmp_path, brains, capsys):
    model, table = tmp_path / "m.safetensors", brains / "generated-brains.csv"
    assert (
        run("train", brains, "--out", model, "--latent", 1, "--iterations", 10, "--table", table)
        == 0
    )
    assert "24 of 24 images matched" in capsys.readouterr().out
    assert run("train", brains, "--out", model) == 2
    assert (
        run("embed", brains, tmp_path / "none.nii", "--model", model, "--out", tmp_path / "z.csv")
        == 1
    )
    codes = read_table(tmp_path / "z.csv")
    assert list(codes.columns) == ["file", "subject", "z0"]
    assert codes.text("subject")[:2] == ["generated-01", "generated-02"]
    assert run("grid", "--out", tmp_path / "grid.png") == 0
    assert Image.open(tmp_path / "grid.png").size == (11 * 80, 11 * 96)
    assert (
        run(
            "map",
            brains,
            "--model",
            model,
            "--table",
            table,
            "--color",
            "axis 1",
            "--out",
            tmp_path,
        )
        == 0
    )
    assert (tmp_path / "map-axis_1.png").exists()
    assert run("map", brains, "--table", table, "--color", "height", "--out", tmp_path / "no") == 2
    assert "no column 'height'" in capsys.readouterr().err
    assert not (tmp_path / "no").exists()


def test_the_manuals_examples_run(root, brains, tmp_path, monkeypatch):
    manual = (root / "docs" / "manifold-vae.md").read_text()
    examples = re.findall(r"^manifold-vae (.*)$", manual, re.MULTILINE)
    shutil.copytree(brains, tmp_path / "scans")
    monkeypatch.chdir(tmp_path)
    assert [main(shlex.split(example)) for example in examples] == [0] * 12
    written = {path.name for path in tmp_path.rglob("*")}
    named = set(re.findall(r"`([a-z\d-]+\.(?:csv|png|nrrd|safetensors))`", manual))
    assert named <= written
    assert Image.open("predicted/prediction.png").info["dpi"][0] > 299
    assert b"Type3" not in (tmp_path / "compared/comparison.pdf").read_bytes()

    projected, places = read_table("predicted/projection.csv"), read_table("map/map.csv")
    assert projected.text("nearest")[0].startswith("generated-24;")
    assert projected.text("predicted")[0].startswith("axis 1: ")
    points = np.column_stack([places.numbers("x"), places.numbers("y")])
    gaps = np.linalg.norm(points - [projected.numbers(name)[0] for name in "xy"], axis=1)
    assert gaps.argmin() == 23
    table = ("--table", "scans/generated-brains.csv", "--column", "axis 2")
    kept = "supervised/model.safetensors"
    assert run("predict", "scans", *table, "--model", kept, "--out", "no") == 2
    assert run("predict", "scans", *table, "--labels-in-training", "--out", "supervised") == 2
    assert run("project", "scans", "--new", "none.nii", "--out", "no") == 2
    assert not (tmp_path / "no").exists()


def test_evaluate_predicts_the_axis_that_generated_the_brains(tmp_path, brains):
    table = brains / "generated-brains.csv"
    options = ("--latent", 8, "--iterations", 10, "--table", table, "--predict", "axis 1")
    assert run("evaluate", brains, "--out", tmp_path, *options) == 0
    measures = read_table(tmp_path / "measures.csv")
    values = dict(zip(measures.text("measure"), measures.numbers("value"), strict=True))
    assert values["VAE: PSNR, dB"] > 20
    assert (
        values["PCA: mean absolute error"]
        < 0.8 * np.abs(read_table(table).numbers("axis 1")).mean()
    )


def test_evaluate_keeps_the_scans_of_one_table_row_in_one_fold(tmp_path, brains, monkeypatch):
    for index, path in enumerate(sorted(brains.glob("*.nrrd"))[:6]):
        shutil.copy(path, tmp_path / f"p{index // 2}_visit{index % 2}.nrrd")
    (table := tmp_path / "t.csv").write_text("id,age\np0,20\np1,30\np2,40")
    people = []

    def note_people(cohort, *settings):
        people.extend(cohort.people)
        return {"PSNR": Estimate(1, 0, 2)}

    monkeypatch.setattr("manifold_vae.evaluation.cross_validate", note_people)
    assert run("evaluate", tmp_path, "--table", table, "--predict", "age", "--out", tmp_path) == 0
    assert [people.index(person) for person in people] == [0, 0, 2, 2, 4, 4]


def test_age_runs_across_a_map_of_real_brains(data, tmp_path):
    oasis, model = data / "oasis1", tmp_path / "m"
    assert run("train", oasis / "coronal", "--out", model, "--iterations", 25) == 0
    assert run("map", oasis / "coronal", "--model", model, "--out", tmp_path) == 0
    places, table = (
        read_table(tmp_path / "map.csv"),
        read_table(oasis / "oasis_cross-sectional.csv"),
    )
    age_of = dict(zip(table.text("ID"), table.numbers("Age"), strict=True))
    ages = [age_of[subject] for subject in places.text("subject")]
    plane = np.column_stack([places.numbers("x"), places.numbers("y"), np.ones(len(ages))])
    assert np.corrcoef(plane @ np.linalg.lstsq(plane, ages, rcond=None)[0], ages)[0, 1] > 0.55
