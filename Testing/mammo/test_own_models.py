from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from dicom_files import write_dicom
from latent_common.errors import InputError
from mammo_risk import own_models
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL
from mammo_risk.cases import Case, read_cases
from mammo_risk.density.model import load_density_model
from mammo_risk.images.mammogram import Mammogram


@pytest.fixture(scope="module")
def all_dense(exam):
    """A reader by whom the whole breast is dense: far from the bundled model, and easy to learn."""
    images = {}
    for view, path in exam.items():
        mammogram = Mammogram(np.asarray(Image.open(path).reduce(3)))
        labels = analyze(mammogram).labels
        images[view] = mammogram, np.where(labels == 1, 2, labels).astype(np.uint8)
    return lambda case: images[case.image.name]


def cases(women):
    views = ("RCC", "LMLO", "LCC", "RMLO")
    return [Case(Path(views[row % 4]), f"woman{row // 2}") for row in range(2 * women)]


def test_fine_tuning_learns_a_readers_style_and_leaves_the_start_alone(all_dense):
    start = load_density_model(DENSITY_MODEL)
    weights = {name: value.clone() for name, value in start.network.state_dict().items()}
    model = own_models.train_density(cases(3), start=DENSITY_MODEL, steps=12, read=all_dense)
    figures = {name: estimate["value"] for name, estimate in model.card.figures.items()}
    ours, before = (figures[f"{of}PMD mean absolute error"] for of in ("", "Starting model: "))
    assert figures["Change in PMD error"] == pytest.approx(ours - before)
    assert ours < before - 3
    assert model.card.performance.startswith("On 3 held-out women")
    assert model.card.performance.endswith("better.")
    assert model.card.credit == start.card.credit and "woman0" not in repr(model.card)
    assert model.card.limits.endswith(start.card.limits)
    assert all(torch.equal(weights[name], now) for name, now in start.network.state_dict().items())


@pytest.mark.parametrize(
    ("start", "women", "trained_on", "measured_on"),
    [
        (DENSITY_MODEL, 6, [4, 4, 4, 6], 6),
        (None, 7, [4], 3),
        (DENSITY_MODEL, 2, [2], 0),
        (None, 5, [5], 0),
    ],
)
def test_no_model_is_measured_on_a_woman_that_it_saw(
    monkeypatch, all_dense, start, women, trained_on, measured_on
):
    bundled, runs, measured = load_density_model(DENSITY_MODEL), [], set()

    def train(examples):
        runs.append({example.case.subject for example in examples})
        return replace(bundled)

    def reading(model, case, read):
        assert model is bundled or case.subject not in runs[-1]
        measured.add(case.subject)
        return own_models.Reading(case, 30, expert_pmd_percent=40)

    monkeypatch.setattr(own_models, "train_density_model", lambda seen, *_: train(seen))
    monkeypatch.setattr(own_models.fine_tuning, "fine_tune", lambda _, seen, *__: train(seen))
    monkeypatch.setattr(own_models, "_reading", reading)
    card = own_models.train_density(cases(women), start=start, read=all_dense).card
    assert (list(map(len, runs)), len(measured)) == (trained_on, measured_on)
    assert card.performance.startswith(f"On {measured_on} held" if measured_on else "Not evaluated")


@pytest.mark.parametrize(
    ("categories", "agreement"), [("bbcc", ""), ("bbbccc", "not measured"), ("bc" * 9, "% to ")]
)
def test_dense_or_not_needs_a_few_women_and_says_what_is_known_of_it(
    monkeypatch, all_dense, categories, agreement
):
    monkeypatch.setattr(own_models.fine_tuning, "fit_to_masks", lambda *_: None)
    graded = [Case(Path("LCC"), str(row), density=acr) for row, acr in enumerate(categories)]
    model = own_models.train_density(graded, start=DENSITY_MODEL, read=all_dense)
    assert (model.dense_from_percent is not None) == bool(agreement)
    assert agreement in model.dense_agreement


def test_training_needs_a_mask(exam):
    with pytest.raises(InputError, match="needs images with masks"):
        own_models.train_density([Case(exam["LCC"], "a")], start=DENSITY_MODEL)


def test_folders_of_cases_and_controls_serve_as_a_list(tmp_path):
    with pytest.raises(InputError, match="subfolders 'cases' and 'controls'"):
        read_cases([tmp_path])
    files = {
        "Cases/a": {"PatientID": "1"},
        "Cases/b": {"PatientID": "1"},
        "Cases/implant": {"PatientID": "2", "BreastImplantPresent": "YES"},
        "controls/ct": {"PatientID": "3", "Modality": "CT"},
        "controls/a": {"PatientID": "3"},
    }
    for name, tags in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_dicom(tmp_path / name, np.zeros((300, 200)), **tags)
    found = read_cases([tmp_path])
    assert [(case.image.name, case.is_case) for case in found] == [("a", 1), ("b", 1), ("a", 0)]
    assert found[0].subject == found[1].subject != found[2].subject
