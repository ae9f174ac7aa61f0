import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from slicer_host import HostError

PROBE = Path(__file__).parent / "Probe" / "Probe.py"


@pytest.fixture
def probe(host):
    host.load_module(PROBE)
    yield host.open("Probe")
    host.close("Probe")


def test_life_cycle(host, slicer, probe):
    host.load_module(PROBE)
    assert slicer.modules.ProbeInstance.startups == [True]
    assert slicer.modules.probe.widgetRepresentation().self() is probe
    assert slicer.util.getModuleLogic("Probe") is probe.logic
    assert probe.parent.isEntered
    slicer.util.selectModule("SegmentEditor")
    host.open("Probe")
    host.quit()
    assert probe.calls == ["setup", "enter", "exit", "enter", "exit", "cleanup"]


def test_click_reaches_the_scene(host, slicer, probe, tmp_path):
    slicer.util.addVolumeFromArray(np.zeros((1, 2, 2)), name="chosen")
    host.click(probe.ui.applyButton)
    assert probe.logic.getParameterNode().GetParameter("Applied") == "chosen"
    host.screenshot(probe.parent, tmp_path / "panel.png")
    assert (tmp_path / "panel.png").read_bytes().startswith(b"\x89PNG")


def test_click_refuses_what_a_user_cannot_press(host, probe):
    host.click(probe.ui.inputs)
    with pytest.raises(HostError, match="collapsed"):
        host.click(probe.ui.applyButton)
    probe.ui.inputs.collapsed = False
    probe.ui.inputs.enabled = False
    with pytest.raises(HostError, match="disabled"):
        host.click(probe.ui.applyButton)


def test_click_raises_what_the_slot_raised(host, probe):
    with pytest.raises(HostError, match="GetName"):
        host.click(probe.ui.applyButton)


def test_segment_editor_remembers_its_inputs(slicer):
    segmentation = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    volume = slicer.util.addVolumeFromArray(np.zeros((1, 2, 2)))
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    assert (editor.segmentationNode(), editor.sourceVolumeNode()) == (segmentation, volume)


def test_messages_are_recorded_and_questions_answered(host, slicer):
    host.answer_confirm(True)
    host.answer_confirm(False)
    slicer.util.errorDisplay("broken", detailedText="why")
    assert slicer.util.confirmYesNoDisplay("first?")
    assert not slicer.util.confirmOkCancelDisplay("second?")
    slicer.util.showStatusMessage("busy")
    assert [dialog.kind for dialog in host.dialogs] == ["error", "confirm", "confirm"]
    assert (host.dialogs[0].details, host.status_message) == ("why", "busy")


def test_an_unexpected_question_fails(host, slicer):
    slicer.util.confirmOkCancelDisplay("Delete everything?")
    with pytest.raises(HostError, match="Delete everything"):
        host.process_events()


def test_file_dialogs_return_no_filter(host, qt):
    host.answer_file_dialog("a", "b")
    host.answer_file_dialog()
    assert qt.QFileDialog.getOpenFileNames(None, "Open", "", "*") == ("a", "b")
    assert qt.QFileDialog.getSaveFileName(None, "Save") == ""


def test_without_a_main_window_there_are_no_views(host, slicer):
    host.set_mode(main_window=False)
    assert (slicer.app.layoutManager(), slicer.util.mainWindow()) == (None, None)


def test_pip_ensure_asks_and_records(host, tmp_path):
    from slicer.packaging import pip_check, pip_ensure

    host.missing_packages.add("numpy")
    host.answer_confirm(False)
    with pytest.raises(RuntimeError, match="declined"):
        pip_ensure("numpy pytest")
    (tmp_path / "pins.txt").write_text("vtk==9")
    host.answer_confirm(True)
    pip_ensure("numpy pytest", constraints=tmp_path / "pins.txt")
    assert [(i.requirements, i.constraints) for i in host.installs] == [(("numpy",), "vtk==9")]
    assert pip_check("numpy")


def test_dicom_database(host, slicer):
    host.add_dicom_instance("1.2", "a.dcm")
    assert [slicer.dicomDatabase.fileForInstance(uid) for uid in ("1.2", "3")] == ["a.dcm", ""]


def test_names_that_only_the_wheel_has_are_gone(slicer):
    assert not hasattr(slicer, "getNode")
    assert not hasattr(slicer.util, "LazyImport")


def run_pytest(folder, source):
    (folder / "test_inner.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "slicer_host.plugin", "-rs"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_a_swallowed_exception_fails_the_test(host, tmp_path):
    source = """
def test_slot(host):
    import qt
    button = qt.QPushButton()
    button.clicked.connect(lambda: 1 / 0)
    button.click()

def test_observer(host):
    import slicer
    node = slicer.vtkMRMLTextNode()
    node.AddObserver("ModifiedEvent", lambda *_: 1 / 0)
    node.Modified()

def test_innocent(host):
    pass
"""
    result = run_pytest(tmp_path, source)
    assert "2 failed, 1 passed" in result.stdout
    assert result.returncode == 1


def test_tests_skip_without_the_wheel(tmp_path):
    source = "import sys\nsys.modules['slicer_core'] = None\ndef test_it(host):\n    assert False"
    result = run_pytest(tmp_path, source)
    assert "1 skipped" in result.stdout
    assert "needs slicer-core" in result.stdout
