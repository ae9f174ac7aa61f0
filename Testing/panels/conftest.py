import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from dicom_files import write_dicom


@pytest.fixture
def slicer(host, root):
    """The `slicer` module, with both of ours loaded."""
    for name in ("MammoRisk", "ManifoldVAE"):
        host.load_module(root / name / f"{name}.py")
    import slicer

    return slicer


@pytest.fixture
def finish(host):
    """Wait until a panel's jobs are done."""
    return lambda panel: host.wait_until(lambda: panel.job is None, timeout_s=180)


@pytest.fixture
def node_ids(slicer):
    return lambda: {node.GetID() for node in slicer.mrmlScene.GetNodes()}


@pytest.fixture
def mammo(host, slicer):
    """The MammoRisk panel."""
    return host.open("MammoRisk")


@pytest.fixture
def click(host, mammo, finish):
    """Click a button of the MammoRisk panel, and wait for the job that it starts."""

    def click(name):
        host.click(getattr(mammo.ui, f"{name}Button"))
        finish(mammo)

    return click


@pytest.fixture
def analyzed(host, slicer, mammo, click, exam):
    """The result of one view."""
    volume = slicer.util.loadVolume(str(exam["LMLO"]), {"singleFile": True})
    host.process_events()
    click("analyze")
    assert not host.dialogs
    return mammo.logic.result(volume)


@pytest.fixture
def study(tmp_path, exam):
    """Writes views of the sample exam as one DICOM series of equal sizes, and returns the files."""

    def write(name, views=("RCC", "LCC", "RMLO", "LMLO"), negative=False, **tags):
        (tmp_path / name).mkdir()
        tags = {
            "PatientID": "W1",
            "StudyDate": "20240105",
            "StudyInstanceUID": uid.generate_uid(),
            "SeriesInstanceUID": uid.generate_uid(),
            "PixelSpacing": [0.25, 0.25],
            **tags,
        }
        for number, view in enumerate(views, 1):
            pixels = 16 * np.asarray(Image.open(exam[view]).resize((560, 880)), int)
            write_dicom(
                tmp_path / name / f"{number}.dcm",
                4095 - pixels if negative else pixels,
                photometric="MONOCHROME1" if negative else "MONOCHROME2",
                InstanceNumber=number,
                ImageLaterality=view[0],
                ViewPosition=view[1:],
                **tags,
            )
        return sorted((tmp_path / name).iterdir())

    return write


@pytest.fixture
def assert_overlay_on_tissue(host):
    def check(result, view="Red"):
        shown = host.render_slice(view, (400, 600)).astype(int)
        result.segmentation.SetDisplayVisibility(False)
        grey = host.render_slice(view, (400, 600))[..., 1]
        result.segmentation.SetDisplayVisibility(True)
        red = shown[..., 0] - shown[..., 1] > 60
        assert red.sum() > 4000
        assert np.percentile(grey[red], 2) > 20

    return check
