import shutil

import numpy as np
import pytest

from brain_views import array, select_points, shown_table
from latent_common.errors import InputError
from latent_common.tables import read_table
from manifold_vae.bundled import DEMONSTRATION_MODELS


def test_a_saved_scene_goes_on_without_the_files(host, slicer, panel, click, brains, tmp_path):
    folder = shutil.copytree(brains, tmp_path / "scans é, 5%; a\\new")
    slicer.mrmlScene.Clear(0)
    host.process_events()
    logic, ui = panel.logic, panel.ui
    shutil.move(folder / "generated-24.nrrd", tmp_path)
    panel.scans.addPaths([str(folder)])
    ui.tableSelector.setCurrentNode(logic.loadTable(folder / "generated-brains.csv"))
    ui.latentSpinBox.value, ui.iterationsSpinBox.value = 6, 5
    click(panel, "train")
    ui.toComboBox.currentIndex = 9
    ui.newScanSelector.setCurrentNode(slicer.util.loadVolume(str(tmp_path / "generated-24.nrrd")))
    ui.axis3Slider.value = 1.5
    for name in ("predict", "compare", "project", "morph"):
        click(panel, name)
    labels = [ui.predictionLabel, ui.comparisonLabel, ui.projectionLabel, ui.morphLabel]
    texts = [label.text for label in labels]
    roles = ("Morph", "MorphDifference", "Residual", "ComparisonPicture", "Brain", "MapImages")
    arrays = [array(panel, role) for role in roles]
    view, sources = host.render_slice("LatentDifference"), logic.storedMap.read().sources
    projected = logic.project(logic.scans()[0])
    click(panel, "morph")

    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    slicer.mrmlScene.Clear(0)
    shutil.rmtree(folder)
    (tmp_path / "generated-24.nrrd").unlink()
    slicer.util.loadScene(str(tmp_path / "a.mrb"))
    host.process_events()
    assert all(texts) and [label.text for label in labels] == texts
    assert (ui.toComboBox.currentText, ui.axis3Slider.value) == ("generated-10", 1.5)
    assert np.ptp(host.render_slice("LatentDifference"), axis=2).max() == np.ptp(view, axis=2).max()
    browser = logic.figures.node("MorphBrowser")
    browser.SelectFirstItem()
    assert not array(panel, "MorphDifference").any()
    browser.SelectLastItem()
    assert all(np.array_equal(array(panel, r), a) for r, a in zip(roles, arrays, strict=True))
    assert logic.storedMap.read().sources == sources
    (new,) = logic.scans()
    again = logic.project(new)
    assert (again.nearest, again.predicted) == (projected.nearest, projected.predicted)
    assert select_points(host, slicer, {0: [0]}) == shown_table(slicer)["id"]
    logic.figures.node("GridPoint").SetNthControlPointPosition(0, 0, 0, 0)
    assert ui.axis1Slider.value == -3
    for name in ("predict", "morphAlong"):
        click(panel, name)
    assert len(logic.export(tmp_path / "out")) > 15

    slicer.mrmlScene.RemoveNode(panel.models.current())
    with pytest.raises(InputError, match="model that made this map was deleted"):
        logic.project(new)


def test_a_saved_scene_outlives_the_demonstration_model(
    host, slicer, panel, click, monkeypatch, tmp_path
):
    ui, logic = panel.ui, panel.logic
    click(panel, "show")
    assert (ui.modelComboBox.count, ui.modelComboBox.currentIndex) == (2, 1)
    assert len(slicer.util.getNodesByClass("vtkMRMLTextNode")) == 1
    card, frames = ui.cardLabel.text, logic.morph("generated-02", "generated-05").frames
    brain = slicer.util.arrayFromVolume(logic.generate([0, 0, 1])).copy()
    slicer.util.saveScene(str(tmp_path / "a.mrb"))
    monkeypatch.setitem(DEMONSTRATION_MODELS, 120, DEMONSTRATION_MODELS[2])
    slicer.util.loadScene(str(tmp_path / "a.mrb"), {"clear": True})
    host.process_events()
    assert ui.modelComboBox.currentText.startswith("This scene's demonstration")
    assert ui.cardLabel.text == card and ui.demonstrationLabel.visible
    assert logic.morph("generated-02", "generated-05").frames == pytest.approx(frames, abs=1e-3)
    assert np.array_equal(slicer.util.arrayFromVolume(logic.generate([0, 0, 1])), brain)


def test_a_scene_of_version_0_1_opens_whole(host, slicer, click, root, tmp_path):
    panel = host.open("ManifoldVAE")
    slicer.util.loadScene(str(root / "Testing" / "panels" / "scenes" / "manifold-0.1.mrb"))
    host.process_events()
    ui, logic = panel.ui, panel.logic
    assert (ui.latentSpinBox.value, ui.seedSpinBox.value, len(panel.scans.ticked())) == (3, 4, 6)
    assert (ui.modelComboBox.currentText, ui.columnComboBox.currentText) == ("first", "axis 2")
    assert host.render_slice("LatentGrid").max() > 100
    model = panel.models.current()
    panel.models.choose(None)  # As in a scene of a demonstration model, which 0.1 did not store.
    ui.columnComboBox.currentIndex = 1
    assert logic.figures.node("MapChart").GetTitle() == "t-SNE map by axis 1"
    logic.export(tmp_path)
    saved = read_table(tmp_path / "map.csv").numbers("z0")
    with pytest.raises(InputError, match="earlier version"):
        logic.morph("generated-02", "generated-03")
    panel.models.choose(model)
    click(panel, "show")
    assert logic.storedMap.read().codes[:, 0] == pytest.approx(saved, rel=1e-3)
    assert logic.morph("generated-02", "generated-03").differences.any()


def test_a_scene_saved_as_separate_files_opens_whole(host, slicer, panel, click, tmp_path):
    """The Save dialog writes only the nodes that it lists, and only if they have changed."""
    host.save_as_files(tmp_path)
    panel.ui.modelComboBox.currentIndex = 0
    for name in ("show", "predict", "morph"):
        click(panel, name)
    roles = ("Grid", "Thumbnails", "MapImages", "Morph", "MorphDifference")
    arrays, view = [array(panel, role) for role in roles], host.render_slice("LatentDifference")
    points, ends = panel.logic.storedMap.read().points, ("generated-01", "generated-02")
    slicer.util.loadScene(str(host.save_as_files(tmp_path)), {"clear": True})
    host.process_events()
    assert all(np.array_equal(array(panel, r), a) for r, a in zip(roles, arrays, strict=True))
    assert np.ptp(host.render_slice("LatentDifference"), axis=2).max() == np.ptp(view, axis=2).max()
    assert panel.logic.storedMap.read().points == pytest.approx(points, rel=1e-4)
    assert panel.logic.morph(*ends).frames[-1] == pytest.approx(arrays[3][0], abs=1e-3)


def test_a_scene_of_layout_2_opens_whole(host, slicer, root):
    panel = host.open("ManifoldVAE")
    slicer.util.loadScene(str(root / "Testing" / "panels" / "scenes" / "manifold-layout-2.mrb"))
    host.process_events()
    ui, logic = panel.ui, panel.logic
    assert (ui.modelComboBox.currentText, ui.columnComboBox.currentText) == (
        "VAE, latent 3",
        "axis 1",
    )
    assert "24 scans of 24 people" in ui.predictionLabel.text
    assert host.render_slice("LatentBrain").max() > 100
    saved = array(panel, "Morph")[0]
    assert logic.morph("generated-01", "generated-02").frames[-1] == pytest.approx(saved, abs=1e-3)
    projected = logic.project(logic.scans()[2])
    assert "Nearest: generated-03" in str(projected) and projected.predicted.startswith("axis 1: ")
