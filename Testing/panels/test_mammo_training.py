import shutil

import pytest
from PIL import Image

from mammo_risk.analysis import analyze
from mammo_risk.density.model import load_density_model
from mammo_risk.images.reading import read_mammogram


@pytest.fixture
def ui(host, mammo):
    sections = mammo.ui.trainingSection, mammo.ui.modelsSection
    for section in sections:
        host.click(section)
    mammo.ui.stepsSpinBox.value = 2
    yield mammo.ui
    for section in sections:
        host.click(section)


def test_a_new_density_model_from_a_case_list(host, ui, click, exam, tmp_path):
    Image.open(exam["LMLO"]).reduce(3).save(tmp_path / "a.png")
    Image.fromarray(analyze(read_mammogram(tmp_path / "a.png")).labels).save(tmp_path / "m.png")
    for woman in range(6):
        shutil.copy(tmp_path / "a.png", tmp_path / f"{woman}.png")
    rows = [f"{woman}.png,m.png,w{woman}" for woman in range(6)]
    (tmp_path / "cases.csv").write_text("\n".join(["image,mask,subject", *rows]))
    ui.taskComboBox.currentIndex = 1
    click("train")
    assert "Correct some results first" in host.dialogs.pop().text
    ui.casesPath.currentPath = tmp_path / "cases.csv"
    click("train")
    assert "On 3 held-out women" in ui.statusLabel.text
    assert ui.densityModelSelector.currentNode().GetName() == "Density model"

    host.answer_file_dialog(tmp_path / "ours.safetensors")
    click("densitySave")
    assert ui.cardsLabel.text.startswith(
        str(load_density_model(tmp_path / "ours.safetensors").card)
    )
    host.answer_file_dialog(tmp_path / "ours.safetensors")
    click("textureLoad")
    assert "a mammogram texture model is needed" in host.dialogs[-1].text


def test_texture_training_says_how_many_women_a_folder_has(host, ui, click, study, tmp_path):
    study("cases", ["LCC", "RCC"])
    study("controls", ["LCC"], PatientID="W2")
    ui.taskComboBox.currentIndex = 2
    ui.groupsPath.currentPath = tmp_path
    click("train")
    assert "the list has 1 and 1" in host.dialogs[0].text
