"""One real breast, written in the ways that clinics send it."""

import pytest
import SimpleITK as sitk

from dicom_files import write_dicom
from mammo_risk.analysis import analyze
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import from_loaded_volume, read_mammogram


@pytest.fixture(scope="module")
def pixels(exam):
    return read_mammogram(exam["LMLO"]).pixels.astype(int)


@pytest.fixture(scope="module")
def original(pixels):
    return analyze(Mammogram(pixels))


@pytest.fixture
def write(tmp_path, pixels):
    def write(stored=pixels * 16, *arguments, **tags):
        return write_dicom(tmp_path / "é 1", stored, *arguments, **tags)

    return write


@pytest.fixture
def check(original):
    def check(path, points=1):
        """The file, and the volume that ITK makes of it for Slicer, give the original's PMD."""
        image = sitk.ReadImage(path)
        loaded = from_loaded_volume(sitk.GetArrayFromImage(image), image.GetSpacing(), path)
        scores, of_volume = (analyze(each).scores for each in (read_mammogram(path), loaded))
        assert scores.pmd_percent == pytest.approx(original.scores.pmd_percent, abs=points)
        assert of_volume.pmd_percent == pytest.approx(scores.pmd_percent, abs=0.05)
        assert (of_volume.origin, of_volume.flags) == (scores.origin, scores.flags)
        return scores

    return check
