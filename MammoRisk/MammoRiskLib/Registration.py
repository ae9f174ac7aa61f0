"""All that the module does as Slicer starts, so this imports next to nothing."""

from pathlib import Path

from LatentImagingLib import Views
from LatentImagingLib.Samples import registerSample

SAMPLE = "MammoRiskExam"
LAYOUT = 7130
# As radiologists hang them: facing the woman, so her right breast is on the left.
EXAM_VIEWS = {position: f"Mammo{position}" for position in ("RCC", "LCC", "RMLO", "LMLO")}


def register() -> None:
    registerLayout()  # Now, so that a saved scene that uses it can be opened.
    resources = Path(__file__).parents[1] / "Resources"
    files = {f"CBIS-DDSM {at}": resources / f"Samples/CBIS-DDSM-{at}.png" for at in EXAM_VIEWS}
    registerSample(SAMPLE, files, resources / "Icons" / "MammoRisk.png")


def registerLayout() -> None:
    views = "".join(Views.sliceViewItem(name, label) for label, name in EXAM_VIEWS.items())
    Views.registerLayout(LAYOUT, f'<layout type="horizontal">{views}</layout>')
