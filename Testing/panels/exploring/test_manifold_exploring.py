import re
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
import vtk

from brain_views import array, likeness, select_points, shown_table
from latent_common.itk_files import read_image, to_image, voxels
from latent_common.tables import read_table
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.cli import main
from manifold_vae.maps.grid import code_at, grid_codes
from manifold_vae.model import load_model


def test_selected_points_show_their_slices_and_rows(host, slicer, panel, brains):
    names = select_points(host, slicer, {1: [0, 2], 4: [1]})
    table, shown = read_table(brains / "generated-brains.csv"), shown_table(slicer)
    assert shown["scan"] == shown["id"] == names
    assert shown["axis 2"] == [table.text("axis 2")[table.text("id").index(n)] for n in names]
    assert likeness(host, "LatentSheet", array(panel, "Selection")[0, ..., 0]) > 0.9
    select_points(host, slicer, {})
    assert shown_table(slicer) == shown
    panel.ui.tableSelector.setCurrentNode(None)
    assert select_points(host, slicer, {0: [6]}) == shown_table(slicer)["scan"] == ["generated-07"]


def test_the_point_and_the_sliders_follow_each_other_and_skip_stale_frames(
    host, slicer, panel, click, monkeypatch
):
    model, ui, figures = load_model(DEMONSTRATION_MODELS[120]), panel.ui, panel.logic.figures

    def shown():
        host.wait_until(lambda: not panel.live.isBusy)
        return array(panel, "Brain")[0]

    click(panel, "mean")
    height, width = shown().shape
    point = figures.node("GridPoint")
    point.SetNthControlPointPosition(0, 0.5 - 8.5 * width, 0.5 - 1.5 * height, 0)
    assert shown() == pytest.approx(model.generate(grid_codes(model)[1, [8]])[0], abs=1e-4)
    assert (ui.axis1Slider.value, ui.axis2Slider.value) == (0.75, 1.1)
    colours = host.render_slice("LatentGrid", (11 * width, 11 * height)).astype(int)
    spot = np.argwhere(colours[..., 0] - colours[..., 2] > 80).mean(axis=0)
    assert spot / (height, width) == pytest.approx([1.5, 8.5], abs=0.1)

    asked, generate = [], panel.logic.generate
    monkeypatch.setattr(
        panel.logic, "generate", lambda *a, **k: asked.append(a) or generate(*a, **k)
    )
    for value in np.linspace(-3, 0, 31):
        ui.axis1Slider.value = ui.axis2Slider.value = ui.axis4Slider.value = value
    ui.axis3Slider.value = 2
    expected = model.generate(code_at(model, [[0, 0, 2]]))[0]
    assert shown() == pytest.approx(expected, abs=1e-4)
    assert len(asked) == 2
    assert likeness(host, "LatentBrain", expected) > 0.95
    middle = [0.5 - 5.5 * width, 0.5 - 5.5 * height, 0]
    assert list(point.GetNthControlPointPosition(0)) == pytest.approx(middle)

    group = slicer.app.layoutManager().sliceWidget("LatentGrid").mrmlSliceNode().GetViewGroup()
    slicer.modules.markups.logic().JumpSlicesToLocation(0, 0, -40, False, group)  # A click does.
    assert host.render_slice("LatentBrain").max() > 100

    ui.axis1Slider.value = 1
    click(panel, "morph")  # While a frame is on its way.


def test_without_scans_only_the_grid_is_shown(host, slicer, panel, click):
    for volume in panel.logic.scans():
        slicer.mrmlScene.RemoveNode(volume)
    click(panel, "show")
    assert not host.render_slice("LatentMap").any()
    click(panel, "back")
    assert host.render_slice("LatentMap").any()


def test_a_morph_plays_as_a_sequence(host, slicer, panel, click, node_ids):
    morph = panel.logic.morph("generated-02", "generated-05")
    nodes = len(node_ids())
    browser = panel.logic.figures.node("MorphBrowser")
    browser.SetSelectedItemNumber(7)
    assert array(panel, "Morph")[0] == pytest.approx(morph.frames[7])
    assert array(panel, "MorphDifference")[0] == pytest.approx(morph.differences[7])
    colours = host.render_slice("LatentDifference", morph.frames.shape[:0:-1]).astype(int)
    warmth = (colours[..., 0] - colours[..., 2]).ravel()
    assert np.corrcoef(warmth, morph.differences[7].ravel())[0, 1] > 0.8

    panel.ui.changeSpinBox.value = -20
    click(panel, "morphAlong")
    assert "Stopped at the end" in panel.ui.morphLabel.text
    sequence = panel.logic.figures.node("MorphBrowser").GetMasterSequenceNode()
    values = [float(sequence.GetNthIndexValue(index)) for index in range(21)]
    assert (np.diff(values) < 0).all()
    assert len(node_ids()) == nodes
    assert panel.ui.scanList.count == 24


def test_panel_console_and_command_line_agree(host, slicer, panel, click, brains, tmp_path):
    table, new = brains / "generated-brains.csv", tmp_path / "new.nrrd"
    image = read_image(brains / "generated-03.nrrd")
    sitk.WriteImage(sitk.Median(image, (1, 1, 0)), new)
    common = [brains, "--table", table, "--out", tmp_path / "command"]
    assert main([*map(str, ["predict", *common, "--column", "axis 1", "--new", new])]) == 0
    assert main([*map(str, ["compare", *common, "--predict", "axis 1"])]) == 0

    before = panel.logic.storedMap.read().points
    click(panel, "predict")
    click(panel, "compare")
    host.answer_file_dialog(new)
    click(panel, "projectFile")
    assert "Nearest: generated-03" in panel.ui.projectionLabel.text
    assert np.array_equal(panel.logic.storedMap.read().points, before)
    assert select_points(host, slicer, {6: [0, 1]}) == ["new"] * 2, "VTK needs two points"
    assert "distance" in shown_table(slicer), "the new scan is no subject of the map"
    host.answer_file_dialog(tmp_path / "panel")
    click(panel, "export")
    for name, column in [
        *[("measures", "value"), ("prediction", "predicted"), ("comparison", "value")],
        *[("comparison", "trustworthiness"), ("projection", "distance"), ("projection", "x")],
    ]:
        ours, theirs = (read_table(tmp_path / way / f"{name}.csv") for way in ("panel", "command"))
        assert ours.numbers(column) == pytest.approx(theirs.numbers(column), rel=1e-3, abs=1e-3)
    projected = panel.logic.project(slicer.util.loadVolume(str(new)))
    assert projected.predicted == theirs.text("predicted")[0]
    assert "is on the map" not in str(projected)
    assert "is on the map" in str(panel.logic.project(panel.logic.scans()[0]))

    host.answer_file_dialog(tmp_path / "panel")
    host.answer_confirm(False)
    written = (tmp_path / "panel" / "map.csv").stat().st_mtime_ns
    click(panel, "export")
    assert (tmp_path / "panel" / "map.csv").stat().st_mtime_ns == written

    panel.logic.map(model=DEMONSTRATION_MODELS[2])
    assert panel.ui.predictionLabel.text == ""
    assert panel.logic.project(new).predicted == "", (
        "a rule holds only for the map it was fitted on"
    )


def test_a_doubtful_scan_is_marked_and_left_out(host, slicer, click, brains, tmp_path):
    import qt

    folder = shutil.copytree(brains, tmp_path / "scans")
    image = read_image(folder / "generated-09.nrrd")
    damaged = voxels(image).copy()
    damaged[:, 15:, :40] = 0
    sitk.WriteImage(
        to_image(damaged, np.diag([*image.GetSpacing(), 1])), folder / "generated-09.nrrd"
    )
    panel = host.open("ManifoldVAE")
    panel.scans.addPaths([str(folder)])
    click(panel, "sheet")
    assert panel.ui.statusLabel.text == "24 scans, 1 of them doubtful."
    assert panel.ui.sheetList.item(0).text().startswith("generated-09: ")
    assert np.ptp(host.render_slice("LatentSheet", 800), axis=2).max() > 100, "an orange frame"
    click(panel, "doubtful")
    panel.ui.sheetList.item(1).setCheckState(qt.Qt.Unchecked)
    click(panel, "sheet")
    assert panel.ui.statusLabel.text == "22 scans, 0 of them doubtful."
    panel.ui.sheetList.item(0).setCheckState(qt.Qt.Checked)
    click(panel, "show")
    subjects = panel.logic.storedMap.subjects()
    assert len(subjects) == 23 and "generated-09" not in subjects


def test_labels_in_training_are_tested_only_by_training_again(host, panel, click, finish):
    ui = panel.ui
    ui.latentSpinBox.value, ui.iterationsSpinBox.value, ui.labelsCheckBox.checked = 4, 3, True
    click(panel, "train")
    ui.labelsCheckBox.checked = False
    host.click(ui.predictButton)
    finish(panel)
    assert "trained with labels" in host.dialogs.pop().text
    ui.labelsCheckBox.checked = True
    host.answer_confirm(True)
    click(panel, "predict")
    assert "axis 1, labels in training: 24 scans" in ui.predictionLabel.text
    assert panel.models.current() is panel.logic.storedMap.model()
    assert panel.logic.project(panel.logic.scans()[0]).predicted.startswith("axis 1: ")


@pytest.mark.parametrize("plane", ["volume", "coronal", "sagittal"])
def test_generated_brains_lie_the_right_way_round(host, slicer, plane, tmp_path):
    """Each head has a bright spot towards the patient's left, front and top."""
    logic, random = host.open("ManifoldVAE").logic, np.random.default_rng(0)
    ras = np.indices((32, 32, 32))[::-1].T.transpose(2, 1, 0, 3) * 2.0 - 31
    for index in range(6):
        head = np.linalg.norm(ras / (24 + random.uniform(0, 5, 3)), axis=-1) < 1
        spot = np.exp(-np.square(ras - [-8, 8, 8]).sum(axis=-1) / 100)
        image = head * (0.3 + spot + 0.02 * random.random(head.shape))
        slicer.util.addVolumeFromArray(image, np.diag([2.0, 2, 2, 1]), f"p{index}")
    model = logic.train(plane=plane, align=False, latent=3, iterations=2).model
    logic.grid(model)
    logic.map(logic.scans()[1:], model=model)
    assert logic.select("p2") == {"scan": ["p2"]}
    shape = (32,) * (3 if plane == "volume" else 2)
    assert logic.project(logic.scans()[0]).residual.shape == shape
    assert logic.morph("p1", "p2").frames.shape == (21, *shape)
    generated = logic.generate([1])
    expected = {"volume": [-1, 1, 1], "coronal": [-1, 0, 1], "sagittal": [0, 1, 1]}[plane]
    for volume in (generated, *map(logic.figures.node, ("NewScan", "Reconstruction", "Morph"))):
        values = slicer.util.arrayFromVolume(volume)
        offset = (
            np.argwhere(values > 0.8 * values.max()).mean(axis=0) - (np.array(values.shape) - 1) / 2
        )
        volume.GetIJKToRASMatrix(matrix := vtk.vtkMatrix4x4())
        towards = slicer.util.arrayFromVTKMatrix(matrix)[:3, :3] @ offset[::-1]
        assert towards == pytest.approx(8 * np.array(expected), abs=4)
    values = slicer.util.arrayFromVolume(generated)
    assert likeness(host, "LatentBrain", values[len(values) // 2]) > 0.9
    rendered = slicer.util.getNodesByClass("vtkMRMLVolumeRenderingDisplayNode")
    assert [display.GetVolumeNode() for display in rendered] == [generated] * (plane == "volume")
    for display in rendered:
        view = slicer.mrmlScene.GetNodeByID(display.GetNthViewNodeID(0))
        assert view in list(slicer.app.layoutManager().layoutLogic().GetViewNodes())
        slicer.util.saveScene(str(tmp_path / "a.mrb"))
        slicer.util.loadScene(str(tmp_path / "a.mrb"), {"clear": True})
        reopened = logic.figures.node("Rendering")
        assert reopened.GetVolumeNode() is logic.figures.node("Brain")
        assert reopened.GetVolumePropertyNode().GetScalarOpacity().GetValue(0.2) == 0


def test_the_loss_plot_goes_on_after_the_held_out_people_join(host, slicer):
    from ManifoldVAELib.Charts import plotOf

    logic = host.open("ManifoldVAE").logic
    host.click_sample("GeneratedBrains")
    for volume in logic.scans():  # Small, to be quick.
        slicer.util.updateVolumeFromArray(
            volume, slicer.util.arrayFromVolume(volume)[:, ::3, ::3].copy()
        )
    logic.train(latent=2, iterations=200)
    chart = logic.figures.node("LossChart")
    training, held_out = plotOf(chart).series
    assert held_out.x[-1] < training.x[-1] == 200
    assert np.isfinite([*held_out.y, *chart.GetYAxisRange()]).all()


def test_the_manuals_console_example_runs(host, slicer, root):
    (example,) = re.findall(
        r"```python\n(.*?)```", (root / "docs/ManifoldVAE-tutorial.md").read_text(), re.S
    )
    host.click_sample("GeneratedBrains")
    exec(example, {"getNode": slicer.util.getNode, "slicer": slicer})
    assert slicer.util.getNode("t-SNE map*").GetTitle() == "t-SNE map by axis 1"
