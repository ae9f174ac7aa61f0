import sys
from types import SimpleNamespace

import psutil
import pytest

from latent_common.errors import InputError


@pytest.fixture
def training(host, slicer):
    """The ManifoldVAE panel in the middle of a job."""
    panel = host.open("ManifoldVAE")
    host.click_sample("GeneratedBrains")
    host.click(panel.ui.trainButton)
    host.wait_until(lambda: panel.ui.statusLabel.text.startswith("Training"))
    return panel


def interpreter(panel):
    (child,) = psutil.Process(panel.logic.worker().processId).children()
    return child


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancel_ends_the_process_tree_and_the_next_click_works(host, training, finish):
    child = interpreter(training)
    with pytest.raises(InputError, match="still running"):
        training.logic.grid()
    host.click(training.ui.cancelButton)
    host.wait_until(lambda: has_ended(child), timeout_s=5)
    assert (training.job, training.ui.statusLabel.text) == (None, "Cancelled.")
    host.click(training.ui.showButton)
    finish(training)
    assert training.ui.statusLabel.text.startswith("Mapped 24")


def test_a_killed_worker_gives_one_message(host, training, finish):
    interpreter(training).kill()
    finish(training)
    assert ["ended unexpectedly" in dialog.text for dialog in host.dialogs] == [True]
    assert training.logic.embed().codes.shape == (24, 120)


def test_closing_the_scene_cancels_the_job(host, slicer, training):
    child = interpreter(training)
    slicer.mrmlScene.Clear(0)
    host.wait_until(lambda: has_ended(child), timeout_s=5)
    assert (training.job, host.dialogs) == (None, [])
    assert not slicer.util.getNodesByClass("vtkMRMLPlotChartNode")


def test_a_deleted_input_gives_a_message(host, slicer, finish, exam):
    panel = host.open("MammoRisk")
    volume = slicer.util.loadVolume(str(exam["LCC"]), {"singleFile": True})
    host.process_events()
    panel.ui.analyzeButton.click()
    slicer.mrmlScene.RemoveNode(volume)
    finish(panel)
    assert "was deleted" in host.dialogs[0].text
    assert not slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_patient_images_are_private_and_removed(host, slicer, exam):
    logic = host.open("MammoRisk").logic
    logic.analyzeExam([exam["LCC"], slicer.util.loadVolume(str(exam["RCC"]), {"singleFile": True})])
    folder = logic.worker().folder
    assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
    assert {path.suffix for path in folder.rglob("*.*")} <= {".safetensors"}
    assert set((folder / "tray").read_bytes()) == {0}
    host.quit()
    assert not folder.exists()


@pytest.fixture
def idle_logic(host, slicer):
    logic = host.open("MammoRisk").logic
    logic.worker().shutDown()
    return logic


def test_missing_packages_are_installed_on_request_with_slicers_own_pinned(host, idle_logic, exam):
    host.missing_packages.add("scikit-learn")
    host.answer_confirm(False)
    with pytest.raises(InputError, match="not installed"):
        idle_logic.analyze(exam["LCC"])
    host.answer_confirm(True)
    idle_logic.analyze(exam["LCC"])
    (install,) = host.installs
    assert install.requirements == ("scikit-learn>=1.5",)
    pinned = {line.partition("==")[0] for line in install.constraints.split()}
    assert pinned == {"numpy", "scipy", "simpleitk", "pydicom", "pillow", "vtk"}


def test_torch_comes_from_the_pytorch_extension(host, idle_logic, exam, monkeypatch):
    host.missing_packages.add("torch")
    with pytest.raises(InputError, match="Install the PyTorch extension"):
        idle_logic.analyze(exam["LCC"])

    def install(askConfirmation, torchVersionRequirement):
        host.missing_packages.clear()
        return asked.append((askConfirmation, torchVersionRequirement)) or "torch"

    asked = []
    extension = SimpleNamespace(PyTorchUtilsLogic=lambda: SimpleNamespace(installTorch=install))
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    idle_logic.analyze(exam["LCC"])
    assert (asked, host.installs) == ([(True, ">=2.2")], [])
