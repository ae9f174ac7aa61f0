import numpy as np
import pytest

from mammo_risk.images.labels import read_labels


def upper_half(mask):
    """The first half of the mask's voxels."""
    return mask & (mask.cumsum().reshape(mask.shape) <= mask.sum() // 2)


def square(result, row, column):
    mask = np.zeros(result.shape, bool)
    mask[0, row : row + 40, column : column + 40] = True
    return mask


def red_pixels(host):
    shown = host.render_slice("Red").astype(int)
    return (shown[..., 0] - shown[..., 1] > 60).sum()


def test_the_slider_moves_overlay_and_pmd_without_the_worker(host, mammo, analyzed, monkeypatch):
    monkeypatch.delattr(type(mammo.logic.worker()), "runSteps")
    automatic, labels, slider = analyzed.scores, analyzed.labels(), mammo.ui.thresholdSlider
    assert slider.value == 0.5
    densities, reds = [], []
    for slider.value in (0.2, 0.5, 0.8):
        densities.append(analyzed.scores.pmd_percent)
        reds.append(red_pixels(host))
        assert mammo.ui.pmdLabel.text == f"{densities[-1]:.1f} %"
        assert analyzed.scores == automatic.of_labels(analyzed.labels())
    assert densities[0] > densities[1] == automatic.pmd_percent > densities[2]
    assert reds[0] > reds[1] > reds[2]
    assert analyzed.automatic == automatic
    assert mammo.ui.viewTable.item(0, 2).text() == f"{automatic.pmd_percent:.1f}"
    slider.value = 0.5
    assert not analyzed.isCorrected
    assert np.array_equal(analyzed.labels(), labels)


def test_erasing_half_the_dense_tissue_halves_pmd(host, slicer, mammo, analyzed, click, tmp_path):
    half = pytest.approx(analyzed.scores.pmd_percent / 2, abs=0.01)
    click("edit")
    host.paint(upper_half(analyzed.masks().dense), erase=True)
    assert analyzed.scores.pmd_percent == half
    text = f"{analyzed.scores.pmd_percent:.1f} %"
    table = mammo.logic.getParameterNode().GetNodeReference("Results")
    host.wait_until(lambda: host.status_message.startswith(f"Percent density: {text}"), 5)
    assert mammo.ui.pmdLabel.text == text
    assert float(table.GetCellText(0, table.GetColumnIndex("pmd_percent"))) == half

    slicer.util.saveNode(analyzed.segmentation, str(tmp_path / "a.seg.nrrd"))
    saved = read_labels(tmp_path / "a.seg.nrrd", analyzed.labels().shape)
    assert np.array_equal(saved, analyzed.labels()), "what was erased is fatty in the file too"
    host.undo_stroke()
    assert not analyzed.isCorrected


def test_painting_dense_leaves_the_outline_and_counts_only_inside_it(host, mammo, analyzed, click):
    before = analyzed.masks()
    click("edit")
    host.paint(square(analyzed, 600, 450))
    assert analyzed.masks().dense.sum() == before.dense.sum() + 1600
    assert analyzed.scores.pmd_percent == analyzed.automatic.pmd_percent
    host.paint(upper_half(before.fatty))
    gained = 100 * upper_half(before.fatty).sum() / before.breast.sum()
    assert analyzed.scores.pmd_percent == pytest.approx(analyzed.automatic.pmd_percent + gained)

    mammo.logic.edit(analyzed, outline=True)
    host.paint(square(analyzed, 600, 450))
    assert analyzed.labels()[610, 460] == 2
    host.paint(np.ones(analyzed.shape, bool), erase=True)
    assert mammo.exam.woman is None
    host.wait_until(lambda: "outline is empty" in mammo.ui.flagsLabel.text, 5)


def test_muscle_overrules_overlapping_dense_and_is_fatty_once_erased(host, slicer, analyzed, click):
    before = analyzed.masks()
    click("edit")
    state = slicer.util.getNodesByClass("vtkMRMLSegmentEditorNode")[0]
    state.SetOverwriteMode(state.OverwriteNone)
    overlap = upper_half(before.pectoral)
    host.paint(overlap)
    assert (analyzed.masks().dense & analyzed.masks().pectoral).sum() == overlap.sum() > 0
    assert analyzed.scores.pmd_percent == analyzed.automatic.pmd_percent
    state.SetSelectedSegmentID("pectoral")
    host.paint(before.pectoral, erase=True)
    expected = 100 * (before.dense | overlap).sum() / before.outline.sum()
    assert analyzed.scores.pmd_percent == pytest.approx(expected)


def test_only_reset_discards_an_edit(host, mammo, analyzed, click, node_ids):
    automatic = analyzed.masks()
    erased, painted = upper_half(automatic.dense), upper_half(automatic.fatty)
    mammo.ui.thresholdSlider.value = 0.4
    painted &= ~analyzed.masks().dense
    click("edit")
    host.paint(erased, erase=True)
    host.paint(painted)
    host.open("MammoRisk")
    edited, nodes = analyzed.labels(), node_ids()
    for mammo.ui.thresholdSlider.value in (0, 1, 0.4):
        click("analyze")
        dense = analyzed.masks().dense
        assert (dense[painted].all(), dense[erased].any()) == (True, False)
    assert np.array_equal(analyzed.labels(), edited)
    assert node_ids() == nodes

    host.answer_confirm(False)
    click("reset")
    assert analyzed.isCorrected
    host.answer_confirm(True)
    click("reset")
    assert mammo.ui.thresholdSlider.value == 0.5
    mammo.logic.setThreshold(analyzed, 0.5)
    assert analyzed.masks().equals(automatic)


def test_deleted_parts_do_not_break_a_result(slicer, mammo, analyzed, click):
    breast = analyzed.count().breastPixels
    slicer.mrmlScene.RemoveNode(analyzed.outline)
    slicer.mrmlScene.RemoveNode(analyzed.heatMap("dense"))
    assert not analyzed.isCorrected
    click("analyze")
    analyzed.segmentation.RemoveSegment("dense")
    assert (analyzed.scores.pmd_percent, analyzed.count().breastPixels) == (0, breast)
    mammo.logic.setThreshold(analyzed, 0.2)
    assert 0 < analyzed.scores.pmd_percent < analyzed.automatic.pmd_percent
