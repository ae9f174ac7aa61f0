import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from latent_common.itk_files import read_image, to_image, voxels
from latent_common.tables import read_table
from manifold_vae.bundled import DEMONSTRATION_MODELS
from manifold_vae.cli import main
from manifold_vae.maps.grid import latent_grid
from manifold_vae.model import load_model


@pytest.fixture
def panel(host, slicer):
    panel = host.open("ManifoldVAE")
    host.click_sample("GeneratedBrains")
    return panel


def series_sizes(chart):
    series = map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes()))
    return {node.GetName(): node.GetTableNode().GetNumberOfRows() for node in series}


def shown_chart(slicer):
    return slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode().GetPlotChartNode()


def test_the_first_click_shows_the_demonstration(host, slicer, panel, finish):
    assert panel.ui.demonstrationLabel.visible
    host.click(panel.ui.showButton)
    finish(panel)
    assert not host.dialogs
    expected = latent_grid(load_model(DEMONSTRATION_MODELS[2]))
    in_scene = slicer.util.arrayFromVolume(panel.logic.figures.node("Grid"))[0]
    assert np.abs(in_scene - 255 * expected).max() < 1
    rendered = host.render_slice("LatentGrid", expected.shape[::-1])[..., 0]
    assert np.corrcoef(rendered.ravel(), expected.ravel())[0, 1] > 0.9
    assert host.render_slice("LatentMap").max() > 150
    assert series_sizes(shown_chart(slicer)) == {"Scans": 24}
    assert panel.ui.scanList.count == 24, "our own volumes are not offered as scans"


def test_coloring_by_a_table_file(host, slicer, panel, finish, tmp_path):
    rows = [
        f"Generated-{index:02};{'N/A' if index < 4 else index % 2 / 2}" for index in range(1, 21)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["ID;CDR", *rows]).replace(".", ","))
    host.click(panel.ui.showButton)
    finish(panel)
    panel.ui.tableSelector.setCurrentNode(slicer.util.getNode("generated-brains*"))
    assert panel.ui.matchLabel.text.startswith("24 of 24")
    assert len(series_sizes(shown_chart(slicer))) == 6
    panel.ui.columnComboBox.currentIndex = 2
    assert shown_chart(slicer).GetTitle() == "t-SNE map by axis 2"
    host.answer_file_dialog(tmp_path / "t.csv")
    host.click(panel.ui.tableButton)
    assert panel.ui.matchLabel.text.startswith("20 of 24")
    assert series_sizes(shown_chart(slicer)) == {"missing": 7, "0": 9, "0.5": 8}
    assert shown_chart(slicer).GetLegendVisibility()
    assert len(slicer.util.getNodesByClass("vtkMRMLPlotSeriesNode")) == 3


def test_train_stop_save_and_reopen(host, slicer, panel, finish, tmp_path):
    import qt

    ui = panel.ui
    slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    ui.scanList.item(0).setCheckState(qt.Qt.Unchecked)
    ui.latentSpinBox.value = 4
    host.click(ui.trainButton)
    host.wait_until(lambda: panel.logic.figures.node("LossChart"))
    assert not ui.trainButton.enabled
    assert series_sizes(shown_chart(slicer))["Held out"] >= 2
    assert (
        shown_chart(slicer).GetXAxisRange()[1] > 25 * series_sizes(shown_chart(slicer))["Training"]
    )
    host.click(ui.stopButton)
    finish(panel)
    assert not host.dialogs
    assert "23 slices" in ui.cardLabel.text
    assert not ui.demonstrationLabel.visible
    assert panel.logic.modelCard(panel.models.current()).figures["iteration"] < 1000
    assert len(panel.logic.storedMap.subjects()) == 23
    codes = panel.logic.embed(model=panel.models.current()).codes

    host.answer_file_dialog(tmp_path / "mine")
    host.click(ui.saveButton)
    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    slicer.mrmlScene.Clear(0)
    slicer.util.loadScene(str(tmp_path / "a.mrb"))
    host.process_events()
    assert (ui.latentSpinBox.value, len(panel.scans.ticked())) == (4, 23)
    assert np.array_equal(panel.logic.embed(model=panel.models.current()).codes, codes)
    assert series_sizes(shown_chart(slicer)) == {"Scans": 23}
    host.answer_file_dialog(tmp_path / "mine.safetensors")
    host.click(ui.loadButton)
    assert ui.modelComboBox.currentText == "mine"
    assert np.array_equal(panel.logic.embed(model=panel.models.current()).codes, codes)


def test_panel_console_and_command_line_agree(host, slicer, finish, brains, tmp_path):
    panel = host.open("ManifoldVAE")
    folder = tmp_path / "scans"
    folder.mkdir()
    for index, path in enumerate(sorted(brains.glob("*.nrrd"))[:6]):
        volume = to_image(
            np.pad(voxels(read_image(path)), ((2, 2), (0, 0), (0, 0))), np.diag([2.0, 2, 2, 1])
        )
        sitk.WriteImage(
            sitk.DICOMOrient(volume, ["ASR", "RAI"][index % 2]), folder / f"p{index}.nii.gz"
        )
    assert main(["map", str(folder), "--out", str(tmp_path)]) == 0
    from_command = read_table(tmp_path / "map.csv").numbers("x")

    host.answer_file_dialog(folder)
    host.click(panel.ui.addFolderButton)
    panel.ui.modelComboBox.currentIndex = 1
    host.click(panel.ui.showButton)
    finish(panel)
    from_panel = slicer.util.arrayFromTableColumn(panel.logic.figures.node("MapTable"), "x").copy()
    for path in sorted(folder.iterdir()):
        slicer.util.loadVolume(str(path), {"singleFile": True})
    from_nodes = panel.logic.map()
    assert from_nodes.subjects == [f"p{index}" for index in range(6)]
    assert from_panel == pytest.approx(from_command)
    assert from_nodes.points[:, 0] == pytest.approx(from_command)


def test_too_few_brains_leave_the_scene_as_it_was(host, slicer, panel, finish, node_ids):
    for volume in panel.logic.scans()[3:]:
        slicer.mrmlScene.RemoveNode(volume)
    slicer.util.addVolumeFromArray(np.zeros((20, 20, 20), np.int16), name="<b>empty")
    host.process_events()
    before = node_ids()
    host.click(panel.ui.trainButton)
    finish(panel)
    (dialog,) = host.dialogs
    assert "at least 5 brains; 3 could be used" in dialog.text
    assert "<b>empty: The slice is blank" in dialog.text
    assert node_ids() == before


def test_subjects_named_by_folder_survive_a_saved_scene(host, slicer, brains, tmp_path):
    logic = host.open("ManifoldVAE").logic
    for name, path in zip(("anna", "bob"), sorted(brains.glob("*.nrrd")), strict=False):
        (tmp_path / name).mkdir()
        slicer.util.loadVolume(str(shutil.copy(path, tmp_path / name / "T1.nrrd")))
    assert logic.embed().subjects == ["anna", "bob"]
    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    slicer.util.loadScene(str(tmp_path / "a.mrb"), {"clear": True})
    assert logic.embed().subjects == ["anna", "bob"]


def test_a_mammogram_stays_out_of_the_brain_figures(host, slicer, panel, finish, exam):
    slicer.util.getModuleLogic("MammoRisk").analyze(exam["LMLO"])
    host.process_events()
    host.click(panel.ui.showButton)
    finish(panel)
    assert not np.ptp(host.render_slice("LatentGrid"), axis=2).any(), "all is grey"
    assert "Mapped 24 scans" in panel.ui.statusLabel.text
    assert "not look like a head" in panel.ui.statusLabel.text


def test_a_guess_at_a_tables_letters_is_shown(host, panel, finish, tmp_path):
    rows = [f"generated-{index:02};{('Žďár', 'Plzeň')[index % 2]}" for index in range(1, 25)]
    (tmp_path / "t.csv").write_bytes("\n".join(["id;město", *rows]).encode("cp1250"))
    doubt = read_table(tmp_path / "t.csv").doubt
    host.answer_file_dialog(tmp_path / "t.csv")
    host.click(panel.ui.tableButton)
    assert panel.ui.matchLabel.text == doubt != ""
    host.click(panel.ui.showButton)
    finish(panel)
    assert doubt in panel.ui.matchLabel.text != doubt
