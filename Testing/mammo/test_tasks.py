import numpy as np
import pytest

from mammo_risk import tasks
from mammo_risk.analysis import analyze
from mammo_risk.bundled import DENSITY_MODEL, TEXTURE_MODEL
from mammo_risk.corrections import packed
from mammo_risk.images.mammogram import Mammogram
from mammo_risk.images.reading import read_mammogram


@pytest.mark.parametrize("border", [0, 37])
def test_the_worker_packs_the_engines_labels_without_enlarging_them(exam, border):
    pixels = read_mammogram(exam["RMLO"]).pixels.repeat(3, axis=0).repeat(3, axis=1)[1:]
    pixels = np.pad(pixels.T, border) if border else pixels
    image = {"name": "a", "file": None, "voxels": pixels[None], "voxel_spacing_mm": (1, 1, 1)}
    reply = tasks.analyze_image(None, image, None, DENSITY_MODEL, TEXTURE_MODEL)
    assert reply["automatic"] == packed(analyze(Mammogram(pixels)).labels)
