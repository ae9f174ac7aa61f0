import shutil
from pathlib import Path

import numpy as np
import pytest

from mammo_risk.bundled import DENSITY_MODEL


def test_a_scene_reopens_whole_without_its_files(host, slicer, mammo, click, study, tmp_path):
    files = study("dicom", ["RCC", "LCC"], negative=True)
    for file in files:
        slicer.util.loadVolume(str(file), {"singleFile": True})
    mammo.logic.analyzeExam(mammo.logic.images())
    host.process_events()
    result = mammo.result
    erased = result.masks().dense & (np.arange(880) < 400)[:, None]
    click("edit")
    host.paint(erased, erase=True)
    host.open("MammoRisk")
    mammo.ui.thresholdSlider.value = 0.3
    mammo.ui.stepsSpinBox.value = 2
    host.click(mammo.ui.trainingSection)
    click("train")
    host.click(mammo.ui.trainingSection)
    click("analyze")
    assert result.cards[0].title == "Density model, fine-tuned"
    mammo.ui.overlayComboBox.currentIndex = 1

    def state():
        ui, result = mammo.ui, mammo.result
        texts = [label.text for label in (ui.pmdLabel, ui.breastsLabel, ui.cardsLabel)]
        settings = ui.overlayComboBox.currentIndex, ui.stepsSpinBox.value, ui.thresholdSlider.value
        return texts, settings, result.scores, result.automatic, result.labels().tobytes()

    before, picture = state(), host.render_slice("MammoLCC").astype(int)
    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    slicer.mrmlScene.Clear(0)
    host.process_events()
    assert not mammo.ui.resultsSection.visible
    assert mammo.ui.overlayComboBox.currentIndex == 0
    host.reset()
    host.quit()  # With the worker go its folder and the model's file.
    shutil.rmtree(tmp_path / "dicom")

    slicer.util.loadScene(str(tmp_path / "a.mrb"))
    for unpacked in Path(slicer.app.cachePath).glob("__Bundle*"):
        shutil.rmtree(unpacked)
    mammo = host.open("MammoRisk")
    assert state() == before
    assert np.abs(host.render_slice("MammoLCC") - picture).mean() < 1
    host.click(mammo.ui.analyzeButton)
    host.wait_until(lambda: mammo.job is None)
    assert not host.dialogs
    assert state() == before
    mammo.ui.thresholdSlider.value = 0.1
    assert not mammo.result.masks().dense[erased].any()
    assert "Patient ID W1" in mammo.logic.writeReport(mammo.exam, tmp_path / "a.html").read_text(
        "utf-8"
    )


def test_a_scene_saved_as_separate_files_opens_whole(host, slicer, mammo, exam, tmp_path):
    """The Save dialog writes only the nodes that it lists, and only if they have changed."""
    analyzed = mammo.logic.analyze(exam["LMLO"])
    host.process_events()
    mammo.ui.overlayComboBox.currentIndex = 1
    for mammo.ui.thresholdSlider.value in (0.3, 0.7):
        scene = host.save_as_files(tmp_path)
    scores, labels, picture = analyzed.scores, analyzed.labels(), host.render_slice("Red")
    slicer.util.loadScene(str(scene), {"clear": True})
    host.process_events()
    assert mammo.result.scores == scores
    assert np.array_equal(mammo.result.labels(), labels)
    assert np.abs(host.render_slice("Red").astype(int) - picture).mean() < 1


def test_a_name_stays_text_in_the_saved_table(slicer, mammo, analyzed, tmp_path):
    analyzed.volume.SetName("=1+1")
    assert slicer.util.saveNode(mammo.logic.scoresTable(), str(tmp_path / "scores.tsv"))
    assert (tmp_path / "scores.tsv").read_text().splitlines()[1].startswith("'=1+1\t")


def test_a_scene_of_version_0_1_opens_with_its_edit(host, slicer, mammo, click):
    """It has two analyses of one image. In the later, 2203 of 4578 dense pixels were erased."""
    slicer.util.loadScene(str(Path(__file__).with_name("scenes") / "mammo-risk-0.1.mrb"))
    host.process_events()
    result = mammo.result
    assert result.automatic.pmd_percent == pytest.approx(100 * 4578 / 9004)
    assert result.scores.pmd_percent == pytest.approx(100 * 2375 / 9004)
    assert (mammo.ui.pmdLabel.text, mammo.ui.overlayComboBox.currentIndex) == ("26.4 %", 1)
    assert (result.scores.origin.position, result.scores.origin.chest_wall) == ("LMLO", "left")
    earlier = slicer.util.getNode("CBIS-DDSM LMLO tissue")
    assert earlier is not result.segmentation and not earlier.GetDisplayVisibility()
    assert np.ptp(host.render_slice("Red"), axis=2).any()
    edited = result.labels()
    for mammo.ui.thresholdSlider.value in (0.2, 0.5):
        assert (result.scores.pmd_percent > 27) == (mammo.ui.thresholdSlider.value < 0.5)
    click("analyze")
    assert np.array_equal(result.labels(), edited)


def test_a_scene_of_layout_2_opens_with_its_corrections(host, slicer, mammo):
    """An exam of two views. In the CC view, dense tissue was erased and the threshold moved."""
    slicer.util.loadScene(str(Path(__file__).with_name("scenes") / "mammo-risk-layout-2.mrb"))
    host.process_events()
    result, ui = mammo.result, mammo.ui
    assert (ui.pmdLabel.text, ui.overlayComboBox.currentIndex) == ("37.7 %, from 2 views", 1)
    assert result.automatic.pmd_percent == pytest.approx(100 * 5226 / 11414)
    assert np.ptp(host.render_slice("MammoLMLO"), axis=2).any()
    saved = result.labels()
    assert np.bincount(saved.ravel()).tolist() == [25786, 8533, 2881]
    assert ui.thresholdSlider.value == 0.4
    for ui.thresholdSlider.value in (0.8, 0.4):
        assert np.array_equal(result.labels(), saved) == (ui.thresholdSlider.value == 0.4)


def test_models_that_version_0_1_named_by_path_join_the_scene(host, mammo, tmp_path):
    mammo.parameters.set("DensityModel", str(DENSITY_MODEL))
    mammo.parameters.set("TextureModel", str(tmp_path / "gone.safetensors"))
    host.open("SegmentEditor")
    host.open("MammoRisk")
    assert mammo.ui.densityModelSelector.currentNode().GetName() == "density"
    assert ["gone.safetensors" in dialog.text for dialog in host.dialogs] == [True]
