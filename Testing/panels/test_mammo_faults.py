"""Each fault gives one message, leaves nothing behind, and the next click works."""

import contextlib
import signal
import subprocess
import sys

import psutil
import pytest
import vtk

from latent_common.errors import InputError
from latent_common.model_card import FORMAT_VERSION
from mammo_risk.bundled import DENSITY_MODEL

resource = pytest.importorskip("resource", reason="Windows has no such limits")


@pytest.fixture
def fault(host, slicer, mammo, node_ids):
    """Checks what is left after a block, in which a job meets a fault."""

    @contextlib.contextmanager
    def check(message=None):
        before = node_ids()
        yield
        host.wait_until(lambda: mammo.job is None)
        errors = [dialog.text for dialog in host.dialogs if dialog.kind == "error"]
        assert [message in error for error in errors] == ([True] if message else []), errors
        assert node_ids() == before
        left = [path for path in mammo.logic.worker().folder.rglob("*") if path.is_file()]
        assert [
            path for path in left if path.name != "tray" or path.read_bytes().strip(b"\0")
        ] == []
        assert mammo.ui.analyzeButton.enabled
        host.dialogs.clear()

    return check


@pytest.fixture
def two_views(host, slicer, mammo, study):
    for file in study("exam", ["RCC", "LCC"]):
        slicer.util.loadVolume(str(file), {"singleFile": True})
    host.process_events()
    for row in range(2):
        mammo.ui.imageList.item(row).setCheckState(2)


@contextlib.contextmanager
def full_disk(room=10_000):
    """No file of this process can grow beyond `room` bytes."""
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def results(slicer):
    return slicer.util.getNodesByClass("vtkMRMLSegmentationNode")


def test_cancel_at_any_stage_leaves_nothing_or_the_whole_exam(
    host, slicer, mammo, click, two_views, fault
):
    with fault():
        mammo.ui.analyzeButton.click()
        mammo.ui.cancelButton.click()
    with fault():
        mammo.ui.analyzeButton.click()
        host.wait_until(lambda: mammo.ui.progressBar.value == 50)
        with pytest.raises(InputError, match="still running"):
            mammo.logic.analyzeExam(mammo.logic.images())
        assert not (mammo.ui.analyzeButton.enabled or mammo.ui.openButton.enabled)
        host.click(mammo.ui.cancelButton)
    assert mammo.ui.statusLabel.text == "Cancelled."
    assert mammo.logic.worker().processId, "it warms again for the next click"

    mammo.ui.analyzeButton.click()
    host.wait_until(lambda: results(slicer))
    assert len(mammo.logic.exams()[0].views) == 1
    mammo.ui.cancelButton.click()
    assert (mammo.job, set(mammo.exam.counted)) == (None, {"RCC", "LCC"})


def test_closing_the_scene_as_results_come_in_frees_them_all(host, slicer, mammo, two_views):
    mammo.ui.analyzeButton.click()
    host.wait_until(lambda: results(slicer))
    mammo.onSceneChanged()
    watched = [vtk.vtkWeakReference() for _ in range(4)]
    for reference in zip(watched, results(slicer) + mammo.logic.images(), strict=True):
        reference[0].Set(reference[1])
    del reference
    slicer.mrmlScene.Clear(0)
    for _turn in range(3):
        host.process_events()
    assert (mammo.job, host.dialogs, results(slicer)) == (None, [], [])
    assert [each.Get() and each.Get().GetName() for each in watched] == [None] * 4


def test_a_view_deleted_before_its_turn_costs_only_that_view(slicer, mammo, two_views, finish):
    mammo.ui.analyzeButton.click()
    slicer.mrmlScene.RemoveNode(mammo.logic.images()[1])
    finish(mammo)
    assert "was deleted" in mammo.ui.statusLabel.text
    assert list(mammo.exam.counted) == ["RCC"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
def test_a_worker_out_of_memory_says_so(slicer, mammo, click, two_views, fault):
    click("analyze")
    (worker,) = psutil.Process(mammo.logic.worker().processId).children()
    worker.rlimit(resource.RLIMIT_AS, (worker.memory_info().vms, resource.RLIM_INFINITY))
    film = slicer.util.arrayFromVolume(mammo.volume).repeat(10, 1).repeat(10, 2)
    slicer.util.updateVolumeFromArray(mammo.volume, film)
    with fault("Memory ran out"):
        click("analyze")
    assert not worker.is_running()


def test_a_full_or_unwritable_disk(host, slicer, mammo, click, two_views, fault, tmp_path):
    mammo.logic.worker().warmUp()  # Or it would inherit the limit.
    with fault("temporary folder"), full_disk():
        click("analyze")
    click("analyze")

    (out := tmp_path / "out").mkdir()
    (out / "report.html").write_text("the last one")
    for button, target in (("report", out / "report.html"), ("export", out)):
        host.answer_file_dialog(target)
        with fault("Cannot write"):
            getattr(mammo.ui, f"{button}Button").click()
            host.wait_until(lambda: len(list(mammo.logic.worker().folder.glob("*.npy"))) == 2)
            with full_disk():
                host.wait_until(lambda: mammo.job is None)
    host.answer_file_dialog(out / "report.html" / "below a file")
    with fault("Cannot write"):
        click("export")
    assert {path.name: path.read_text() for path in out.iterdir()} == {
        "report.html": "the last one"
    }


def test_a_cancelled_cohort_leaves_no_draft_and_no_process(host, mammo, exam, tmp_path):
    (draft := tmp_path / "overlays" / ".writing-1").mkdir(parents=True)
    job = mammo.logic.scoreCohort(exam["LCC"], tmp_path, onFinished=lambda job: None)
    launcher = psutil.Process(mammo.logic.worker().processId)
    host.wait_until(lambda: len(launcher.children(recursive=True)) > 1)
    draft.mkdir(exist_ok=True)
    processes = launcher.children(recursive=True)
    job.cancel()
    assert not draft.exists()

    def alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    host.wait_until(lambda: not any(map(alive, processes)), timeout_s=5)


def test_a_bad_model_file_stays_out_of_the_scene(host, mammo, click, two_views, fault, tmp_path):
    whole = DENSITY_MODEL.read_bytes()
    marks = [f'format_version\\": {number}'.encode() for number in range(FORMAT_VERSION + 2)]
    newer = next(whole.replace(mark, marks[-1]) for mark in marks if mark in whole)
    host.click(mammo.ui.modelsSection)
    for contents, cause in (
        (whole[:-1], "ours.safetensors is damaged"),
        (whole[:100], "not a LatentImaging model"),
        (b"PK\3\4 a pickle", "not a LatentImaging model"),
        (newer, "newer LatentImaging"),
    ):
        (tmp_path / "ours.safetensors").write_bytes(contents)
        host.answer_file_dialog(tmp_path / "ours.safetensors")
        with fault(cause):
            click("densityLoad")
    host.click(mammo.ui.modelsSection)


def test_a_failed_installation_gives_one_dialog(host, mammo, click, two_views, fault):
    mammo.logic.worker().shutDown()
    host.missing_packages.add("psutil")
    host.unreachable_packages.add("psutil")
    host.answer_confirm(True)
    with fault("pip failed"):
        click("analyze")
    assert "Check the network" in mammo.ui.statusLabel.text


def test_a_worker_whose_slicer_crashed_removes_the_images(root, tmp_path):
    (folder := tmp_path / "private").mkdir()
    (folder / "image.npy").touch()
    main = root / "Common" / "LatentImagingLib" / "WorkerMain.py"
    subprocess.run([sys.executable, main, "json", folder, root / "Common"], input=b"", check=True)
    assert not folder.exists()


def test_markup_in_tags_and_names_stays_text(host, mammo, click, study, tmp_path):
    import qt

    (torn := tmp_path / "<h1>torn.dcm").write_bytes(b"torn")
    host.answer_file_dialog(torn, *study("a", ["LCC"], PatientID="<b>W"))
    click("open")
    assert "<h1>torn" in mammo.ui.statusLabel.text
    assert mammo.ui.studyComboBox.currentText.startswith("<b>W")
    labels = [label for name, label in vars(mammo.ui).items() if name.endswith("Label")]
    assert {label.textFormat for label in labels} == {qt.Qt.PlainText}
