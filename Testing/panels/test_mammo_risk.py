import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from latent_common.itk_files import to_image
from latent_common.tables import read_table
from mammo_risk.analysis import analyze
from mammo_risk.cli import main
from mammo_risk.images.labels import read_labels
from mammo_risk.images.reading import read_mammogram


def dense_mask(slicer, result):
    return slicer.util.arrayFromSegmentBinaryLabelmap(result.segmentation, "dense", result.volume)


def test_one_click_gives_overlay_scores_and_table(
    slicer, mammo, analyzed, exam, tmp_path, assert_overlay_on_tissue
):
    expected = analyze(read_mammogram(exam["LMLO"]))
    assert np.array_equal(dense_mask(slicer, analyzed)[0], expected.labels == 2)
    assert np.array_equal(analyzed.labels(), expected.labels)
    assert_overlay_on_tissue(analyzed)
    dense = analyzed.segmentation.GetSegmentation().GetSegment("dense")
    assert dense.GetColor() == (1, 0, 0)
    assert "SCT^76752008^Breast" in dense.GetTerminology()
    assert mammo.ui.pmdLabel.text == f"{expected.scores.pmd_percent:.1f} %"
    assert expected.scores.texture_model_auc in mammo.ui.textureLabel.text
    agreement = expected.scores.dense_agreement
    assert "% to " in agreement and agreement in mammo.ui.cardsLabel.text
    assert mammo.ui.estimateLabel.text.endswith(f"Agreement with radiologists: {agreement}.")
    assert "pixel size is unknown" in mammo.ui.flagsLabel.text
    assert "Cumulus" in mammo.ui.cardsLabel.text

    assert main(["score", str(exam["LMLO"]), "--out", str(tmp_path)]) == 0
    from_command = read_table(tmp_path / "scores.csv")
    in_scene = mammo.logic.scoresTable()
    from_console = mammo.logic.analyze(exam["LMLO"]).scores.as_row()
    for name in ("pmd_percent", "texture_score"):
        cell = in_scene.GetCellText(0, in_scene.GetColumnIndex(name))
        assert cell == from_command.text(name)[0] == str(from_console[name])


@pytest.mark.parametrize("choice", [1, 2])
def test_heat_maps_cover_the_breast_only(host, mammo, analyzed, choice):
    analyzed.segmentation.GetDisplayNode().SetOpacity(0)
    plain = host.render_slice("Red").astype(int)
    mammo.ui.overlayComboBox.currentIndex = choice
    changed = np.abs(host.render_slice("Red") - plain).max(axis=2) > 10
    assert changed[200:280, 95:135].mean() > 0.8
    assert not changed[:, 220:].any()


def test_a_file_that_slicer_cannot_read_opens_once(
    host, mammo, click, exam, tmp_path, node_ids, assert_overlay_on_tissue
):
    Image.open(exam["RCC"]).save(tmp_path / "région.pgm")
    mammo.ui.spacingSpinBox.value = 0.25
    host.answer_file_dialog(tmp_path / "région.pgm")
    click("open")
    result = mammo.result
    assert result.volume.GetName() == "région"
    assert result.scores.as_row() == analyze(read_mammogram(exam["RCC"], 0.25)).scores.as_row()
    assert "cm²" in mammo.ui.breastsLabel.text
    assert_overlay_on_tissue(result)
    before = node_ids()
    assert mammo.logic.analyze(tmp_path / "région.pgm") == result
    assert node_ids() == before


def test_dicom_gives_one_result_as_file_as_node_and_from_the_database(host, slicer, mammo, study):
    import pydicom

    (path,) = study("a", ["LCC"], negative=True)
    loaded = slicer.util.loadVolume(str(path), {"singleFile": True})
    from_database = slicer.util.addVolumeFromArray(pydicom.dcmread(path).pixel_array[None])
    from_database.SetAttribute("DICOM.instanceUIDs", "1.2.3")
    host.add_dicom_instance("1.2.3", path)
    expected = analyze(read_mammogram(path)).scores
    for image in (path, loaded, from_database):
        scores = mammo.logic.analyze(image).scores
        assert (scores.as_row(), scores.origin) == (expected.as_row(), expected.origin)


def test_the_overlay_follows_any_geometry(slicer, mammo, exam, tmp_path, assert_overlay_on_tissue):
    pixels = read_mammogram(exam["RMLO"]).pixels
    oblique = np.array([[0.2, 0.6, 0, 10], [0.15, -0.8, 0, 5], [0, 0, -0.25, 70], [0, 0, 0, 1]])
    sitk.WriteImage(to_image(pixels[:, None], oblique), tmp_path / "a.nrrd")
    volume = slicer.util.loadVolume(str(tmp_path / "a.nrrd"))
    transform = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    moved = np.array([[1, 0, 0, 40], [0, 0.6, -0.8, -20], [0, 0.8, 0.6, 30], [0, 0, 0, 1]])
    slicer.util.updateTransformMatrixFromArray(transform, moved)
    volume.SetAndObserveTransformNodeID(transform.GetID())
    result = mammo.logic.analyze(volume)
    assert_overlay_on_tissue(result)

    # The command line's segmentation lands on the same voxels, and Slicer saves it uncropped.
    assert main(["score", str(tmp_path / "a.nrrd"), "--out", str(tmp_path)]) == 0
    written = tmp_path / read_table(tmp_path / "scores.csv").text("labels")[0]
    opened = slicer.util.loadSegmentation(str(written))
    opened.SetAndObserveTransformNodeID(transform.GetID())
    mask = slicer.util.arrayFromSegmentBinaryLabelmap(opened, "dense", volume)
    assert np.array_equal(mask, dense_mask(slicer, result))
    slicer.util.saveNode(opened, str(tmp_path / "again.seg.nrrd"))
    assert np.array_equal(read_labels(tmp_path / "again.seg.nrrd", pixels.shape) == 2, mask[:, 0])
    slicer.mrmlScene.RemoveNode(opened)

    mammo.logic.setThreshold(result, 0.6)
    corrected = result.labels()
    volume.HardenTransform()
    mammo.logic.show(volume)
    assert_overlay_on_tissue(result)
    assert np.array_equal(dense_mask(slicer, result)[:, 0], corrected == 2)


def test_a_newly_loaded_image_is_not_shown_under_the_last_overlay(
    host, slicer, mammo, analyzed, exam, assert_overlay_on_tissue
):
    volume = slicer.util.loadVolume(str(exam["RCC"]), {"singleFile": True})
    host.process_events()
    assert mammo.volume is volume
    assert not mammo.ui.resultsSection.visible
    assert not np.ptp(host.render_slice("Red"), axis=2).any(), "all is grey"
    mammo.ui.studyComboBox.currentIndex = 0
    assert_overlay_on_tissue(analyzed)
    slicer.mrmlScene.RemoveNode(analyzed.volume)
    slicer.util.setSliceViewerLayers(volume)
    assert not np.ptp(host.render_slice("Red"), axis=2).any(), "nor under that of a deleted image"


@pytest.mark.parametrize(("shape", "cause"), [((1, 300, 300), "blank"), ((9, 300, 300), "volume")])
def test_a_wrong_image_leaves_the_scene_as_it_was(host, slicer, click, node_ids, shape, cause):
    slicer.util.addVolumeFromArray(np.zeros(shape, np.uint8))
    host.process_events()
    before = node_ids()
    click("analyze")
    assert [cause in dialog.text for dialog in host.dialogs] == [True]
    assert node_ids() == before


def test_a_loaded_scan_of_another_modality_is_refused_by_its_tags(slicer, mammo, study):
    volume = slicer.util.addVolumeFromArray(np.zeros((40, 8, 8), np.uint8))
    volume.SetAttribute("LatentImaging.SourceFile", str(*study("a", ["LCC"], Modality="CT")))
    with pytest.raises(ValueError, match="modality is CT"):
        mammo.logic.analyzeExam(volume)


def test_an_image_is_fitted_again_once_the_new_layout_has_sized_its_view(host, slicer, mammo, exam):
    volume = slicer.util.loadVolume(str(exam["LMLO"]), {"singleFile": True})
    view = slicer.app.layoutManager().sliceWidget("Red")
    view.sliceLogic().ResizeSliceNode(200, 800)
    mammo.logic.show(volume)
    view.sliceLogic().ResizeSliceNode(250, 200)
    host.process_events()
    height = volume.GetImageData().GetDimensions()[1] * volume.GetSpacing()[1]
    assert view.mrmlSliceNode().GetFieldOfView()[1] == pytest.approx(height, rel=0.02)
