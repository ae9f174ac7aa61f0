import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from dicom_files import write_dicom
from latent_common.itk_files import to_image
from latent_common.tables import read_table
from mammo_risk.analysis import analyze
from mammo_risk.cli import main
from mammo_risk.images.labels import read_labels
from mammo_risk.images.reading import read_mammogram


@pytest.fixture
def panel(host, slicer):
    return host.open("MammoRisk")


@pytest.fixture
def analyzed(host, slicer, panel, finish):
    host.click_sample("MammoRiskExam")
    volume = slicer.util.getNode("CBIS-DDSM LMLO*")
    panel.ui.inputSelector.setCurrentNode(volume)
    host.click(panel.ui.analyzeButton)
    finish(panel)
    assert not host.dialogs
    return panel.logic.result(volume)


def dense_mask(slicer, result):
    return slicer.util.arrayFromSegmentBinaryLabelmap(result.segmentation, "dense", result.volume)


def assert_red_lies_on_bright_tissue(host, result):
    shown = host.render_slice("Red", 500).astype(int)
    result.segmentation.SetDisplayVisibility(False)
    grey = host.render_slice("Red", 500)[..., 1]
    result.segmentation.SetDisplayVisibility(True)
    red = shown[..., 0] - shown[..., 1] > 60
    assert red.sum() > 5000
    assert np.percentile(grey[red], 2) > 20


def test_one_click_gives_overlay_scores_and_table(host, slicer, panel, analyzed, exam, tmp_path):
    expected = analyze(read_mammogram(exam["LMLO"]))
    assert np.array_equal(dense_mask(slicer, analyzed)[0], expected.labels == 2)
    assert_red_lies_on_bright_tissue(host, analyzed)
    dense = analyzed.segmentation.GetSegmentation().GetSegment("dense")
    assert dense.GetColor() == (1, 0, 0)
    assert "SCT^76752008^Breast" in dense.GetTerminology()
    assert panel.ui.pmdLabel.text == f"{expected.scores.pmd_percent:.1f} %"
    assert expected.scores.texture_model_auc in panel.ui.textureLabel.text
    assert "pixel size is unknown" in panel.ui.flagsLabel.text
    assert "Cumulus" in panel.ui.cardsLabel.text

    assert main(["score", str(exam["LMLO"]), "--out", str(tmp_path)]) == 0
    from_command = read_table(tmp_path / "scores.csv")
    in_scene = panel.logic.scoresTable()
    from_console = panel.logic.analyze(exam["LMLO"]).scores.as_row()
    for name in ("pmd_percent", "texture_score"):
        cell = in_scene.GetCellText(0, in_scene.GetColumnIndex(name))
        assert cell == from_command.text(name)[0] == str(from_console[name])


@pytest.mark.parametrize("choice", [1, 2])
def test_heat_maps_cover_the_breast_only(host, panel, analyzed, choice):
    analyzed.segmentation.GetDisplayNode().SetOpacity(0)
    plain = host.render_slice("Red").astype(int)
    panel.ui.overlayComboBox.currentIndex = choice
    changed = np.abs(host.render_slice("Red") - plain).max(axis=2) > 10
    assert changed[200:280, 95:135].mean() > 0.8
    assert not changed[:, 220:].any()


def test_a_file_that_slicer_cannot_read_opens(host, panel, finish, exam, tmp_path):
    Image.open(exam["RCC"]).save(tmp_path / "région.pgm")
    host.click(panel.ui.advancedSection)
    panel.ui.spacingSpinBox.value = 0.25
    host.answer_file_dialog(tmp_path / "région.pgm")
    host.click(panel.ui.openButton)
    finish(panel)
    result = panel.logic.result(panel.ui.inputSelector.currentNode())
    assert result.volume.GetName() == "région"
    assert result.scores.as_row() == analyze(read_mammogram(exam["RCC"], 0.25)).scores.as_row()
    assert "cm²" in panel.ui.areasLabel.text
    assert_red_lies_on_bright_tissue(host, result)


def test_dicom_gives_one_result_as_node_and_as_file(host, slicer, panel, exam, tmp_path):
    stored = 4095 - 16 * read_mammogram(exam["LCC"]).pixels.astype(int)
    path = write_dicom(tmp_path / "a.dcm", stored, 12, "MONOCHROME1", PixelSpacing=[0.25, 0.25])
    loaded = slicer.util.loadVolume(str(path), {"singleFile": True})
    from_database = slicer.util.addVolumeFromArray(stored[None].astype(np.uint16))
    from_database.SetAttribute("DICOM.instanceUIDs", "1.2.3")
    host.add_dicom_instance("1.2.3", path)
    expected = analyze(read_mammogram(path)).scores.as_row()
    for image in (path, loaded, from_database):
        assert panel.logic.analyze(image).scores.as_row() == expected


def test_the_overlay_follows_any_geometry(host, slicer, panel, exam, tmp_path):
    pixels = read_mammogram(exam["RMLO"]).pixels
    oblique = np.array([[0.2, 0.6, 0, 10], [0.15, -0.8, 0, 5], [0, 0, -0.25, 70], [0, 0, 0, 1]])
    sitk.WriteImage(to_image(pixels[:, None], oblique), tmp_path / "a.nrrd")
    volume = slicer.util.loadVolume(str(tmp_path / "a.nrrd"))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    moved = np.eye(4)
    moved[:3, 3] = 40, -20, 30
    slicer.util.updateTransformMatrixFromArray(transform, moved)
    volume.SetAndObserveTransformNodeID(transform.GetID())
    result = panel.logic.analyze(volume)
    assert_red_lies_on_bright_tissue(host, result)

    # The command line's segmentation lands on the same voxels, and Slicer saves it uncropped.
    assert main(["score", str(tmp_path / "a.nrrd"), "--out", str(tmp_path)]) == 0
    written = tmp_path / read_table(tmp_path / "scores.csv").text("labels")[0]
    opened = slicer.util.loadSegmentation(str(written))
    opened.SetAndObserveTransformNodeID(transform.GetID())
    mask = slicer.util.arrayFromSegmentBinaryLabelmap(opened, "dense", volume)
    assert np.array_equal(mask, dense_mask(slicer, result))
    slicer.util.saveNode(opened, str(tmp_path / "again.seg.nrrd"))
    assert np.array_equal(read_labels(tmp_path / "again.seg.nrrd", pixels.shape) == 2, mask[:, 0])


def test_a_second_run_keeps_an_edit(host, slicer, panel, analyzed, finish):
    erased = np.zeros_like(dense_mask(slicer, analyzed))
    slicer.util.updateSegmentBinaryLabelmapFromArray(
        erased, analyzed.segmentation, "dense", analyzed.volume
    )
    host.click(panel.ui.analyzeButton)
    finish(panel)
    assert not dense_mask(slicer, analyzed).any()
    assert dense_mask(slicer, panel.logic.result(analyzed.volume)).any()
    assert not analyzed.segmentation.GetDisplayVisibility()


def test_a_newly_loaded_image_is_not_shown_under_the_last_overlay(
    host, slicer, panel, analyzed, exam
):
    volume = slicer.util.loadVolume(str(exam["RCC"]), {"singleFile": True})
    host.process_events()
    assert panel.ui.inputSelector.currentNode() is volume
    assert not panel.ui.resultsSection.visible
    assert not np.ptp(host.render_slice("Red"), axis=2).any(), "all is grey"
    panel.ui.inputSelector.setCurrentNode(analyzed.volume)
    assert_red_lies_on_bright_tissue(host, analyzed)


def test_a_saved_scene_reopens(host, slicer, panel, analyzed, tmp_path):
    scores, text = analyzed.scores, panel.ui.pmdLabel.text
    panel.ui.overlayComboBox.currentIndex = 1
    before = host.render_slice("Red").astype(int)
    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    slicer.mrmlScene.Clear(0)
    host.process_events()
    assert not panel.ui.resultsSection.visible
    assert panel.ui.overlayComboBox.currentIndex == 0
    slicer.util.loadScene(str(tmp_path / "a.mrb"))
    host.process_events()
    assert panel.logic.result(panel.ui.inputSelector.currentNode()).scores == scores
    assert (panel.ui.pmdLabel.text, panel.ui.overlayComboBox.currentIndex) == (text, 1)
    assert np.abs(host.render_slice("Red") - before).mean() < 1


@pytest.mark.parametrize(("shape", "cause"), [((1, 300, 300), "blank"), ((9, 300, 300), "volume")])
def test_a_wrong_image_leaves_the_scene_as_it_was(
    host, slicer, panel, finish, node_ids, shape, cause
):
    slicer.util.addVolumeFromArray(np.zeros(shape, np.uint8))
    host.process_events()
    before = node_ids()
    host.click(panel.ui.analyzeButton)
    finish(panel)
    assert [cause in dialog.text for dialog in host.dialogs] == [True]
    assert node_ids() == before
