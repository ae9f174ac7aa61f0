"""What test_worker.py and test_mammo_faults.py cannot show of the brain panel."""

import contextlib

import numpy as np
import pytest
import SimpleITK as sitk

from latent_common.errors import InputError
from latent_common.itk_files import to_image
from latent_common.tables import read_table
from manifold_vae.bundled import DEMONSTRATION_MODELS


@pytest.fixture
def panel(host, slicer):
    panel = host.open("ManifoldVAE")
    host.click_sample("GeneratedBrains")
    return panel


@pytest.fixture
def fault(host, slicer, panel, finish):
    """Checks what is left after a block, in which a job meets a fault."""

    def stored():
        return {node.GetID() for node in slicer.util.getNodesByClass("vtkMRMLStorableNode")}

    @contextlib.contextmanager
    def check(message=None):
        before = stored()
        yield
        finish(panel)
        errors = [dialog.text for dialog in host.dialogs if dialog.kind == "error"]
        assert [message in error for error in errors] == ([True] if message else []), errors
        assert stored() <= before
        assert not list(panel.logic.worker().folder.rglob("*.npy"))
        assert panel.ui.showButton.enabled
        host.dialogs.clear()

    return check


def test_cancel_leaves_the_last_map_and_no_loss_plot(host, slicer, panel, fault):
    ui, logic = panel.ui, panel.logic
    logic.map()
    with fault():
        ui.trainButton.click()
        host.wait_until(lambda: list(logic.worker().folder.glob("*.npy")))
        assert ui.statusLabel.text.startswith("Reading")
        ui.cancelButton.click()
    with fault():
        ui.trainButton.click()
        host.wait_until(lambda: logic.figures.node("LossChart"))
        for name in ("train", "sheet", "show", "export", "compare", "morph", "mean"):
            assert not getattr(ui, f"{name}Button").enabled
        ui.cancelButton.click()
    view = slicer.app.layoutManager().plotWidget(0).mrmlPlotViewNode()
    assert logic.figures.node("LossChart") is None
    assert view.GetPlotChartNode() is logic.figures.node("MapChart")


def test_a_scan_or_a_model_deleted_during_a_job(slicer, panel, fault, finish):
    panel.models.choose(model := panel.logic.loadModel(DEMONSTRATION_MODELS[2]))
    with fault("was deleted"):
        panel.ui.showButton.click()
        slicer.mrmlScene.RemoveNode(model)
    panel.ui.showButton.click()
    slicer.mrmlScene.RemoveNode(panel.logic.scans()[-1])
    finish(panel)
    assert "Mapped 23" in panel.ui.statusLabel.text
    assert "generated-24: The volume was deleted" in panel.ui.statusLabel.text


def test_a_bad_model_file_stays_out_of_the_scene(host, panel, fault, tmp_path):
    whole, file = DEMONSTRATION_MODELS[2].read_bytes(), tmp_path / "ours.safetensors"
    for contents in (whole[:-1], whole.replace(b'\\"latent\\"', b'\\"patent\\"')):
        file.write_bytes(contents)
        host.answer_file_dialog(file)
        with fault("ours.safetensors is damaged"):
            host.click(panel.ui.loadButton)
        with fault(), pytest.raises(InputError, match="is damaged"):
            panel.logic.grid(file)


def test_saving_asks_before_it_replaces_and_reports_a_bad_folder(host, panel, fault, tmp_path):
    (ours := tmp_path / "ours.safetensors").write_text("the last one")
    host.answer_file_dialog(tmp_path / "ours")
    host.answer_confirm(False)
    host.click(panel.ui.saveButton)
    panel.logic.grid()
    for button in (panel.ui.saveButton, panel.ui.exportButton):
        host.answer_file_dialog(ours / "below a file")
        with fault("Cannot write"):
            host.click(button)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        ours.name: "the last one"
    }


def test_saved_tables_hold_no_formula_and_still_match_their_scans(host, slicer, brains, tmp_path):
    panel, names = host.open("ManifoldVAE"), ["=1+1", "-p2", "'=p3"]
    for name, path in zip(names, sorted(brains.glob("*.nrrd")), strict=False):
        slicer.util.loadVolume(str(path), {"singleFile": True}).SetName(name)
    (tmp_path / "t.csv").write_text("id,=site\n" + "".join(f"{n},@{n}\n" for n in names))
    logic = panel.logic
    logic.map()
    table = logic.loadTable(tmp_path / "t.csv")
    logic.colorMap(table, "=site")
    assert logic.storedMap.subjects() == names
    assert logic.select(names, table)["=site"] == [f"@{name}" for name in names]
    cells = set()
    for node in slicer.util.getNodesByClass("vtkMRMLTableNode"):
        slicer.util.saveNode(node, str(tmp_path / "saved.tsv"))
        cells |= set((tmp_path / "saved.tsv").read_text().split())
    assert {"'=1+1", "'=site", "'@-p2"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "-p"))]


def test_names_and_cells_stay_text(host, slicer, brains, tmp_path):
    import qt

    panel, column = host.open("ManifoldVAE"), r"<b>$\frac$"
    names = ["=SUM(1)", "<h1>p2", r"$p3_$"]
    for name, path in zip(names, sorted(brains.glob("*.nrrd")), strict=False):
        slicer.util.loadVolume(str(path), {"singleFile": True}).SetName(name)
    rows = [f"{name},@{name}" for name in names]
    (tmp_path / "t.csv").write_text("\n".join([f"id,{column}", *rows]))
    logic = panel.logic
    logic.map()
    logic.colorMap(tmp_path / "t.csv", column)
    logic.select(names, tmp_path / "t.csv")
    logic.morph(names[1], names[2])
    logic.export(tmp_path)  # As formulas, matplotlib would fail on these titles.
    assert read_table(tmp_path / "map.csv").text("subject")[0] == "'=SUM(1)"
    assert read_table(tmp_path / "selection.csv").text(column)[1] == "'@<h1>p2"
    assert panel.ui.morphLabel.text.startswith("From <h1>p2")
    labels = [label for name, label in vars(panel.ui).items() if name.endswith("Label")]
    assert {label.textFormat for label in labels} == {qt.Qt.PlainText}


def test_whole_volumes_travel_a_few_at_a_time(host, slicer, tmp_path):
    logic, random = host.open("ManifoldVAE").logic, np.random.default_rng(0)
    radius = np.linalg.norm(np.indices((32, 32, 32)).T - 15.5, axis=-1)
    for index in range(18):
        head = (radius < 11 + index / 6) * (1 + random.random(radius.shape)) * (index != 3)
        sitk.WriteImage(to_image(head, np.diag([2.0, 2, 2, 1])), tmp_path / f"p{index:02}.nrrd")
        slicer.util.loadVolume(str(tmp_path / f"p{index:02}.nrrd"), {"singleFile": True})
    where, whole = {"plane": "volume", "align": False}, []

    def count(progress):
        files = logic.worker().folder.glob("*.npy") if progress.seconds_left is None else ()
        whole.append(sum(file.stat().st_size > 8 * radius.size for file in files))

    logic.contactSheet(tmp_path, **where)
    expected = slicer.util.arrayFromVolume(logic.figures.node("Sheet")).copy()
    sheet = logic.contactSheet(onProgress=count, **where)
    assert (len(sheet.sources), len(sheet.refused), max(whole)) == (17, 1, 7)
    assert np.array_equal(slicer.util.arrayFromVolume(logic.figures.node("Sheet")), expected)
