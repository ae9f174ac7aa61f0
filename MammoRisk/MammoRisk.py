"""The MammoRisk module: dense tissue, percent density and a texture score for a mammogram."""

import sys
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

# Installed, all packages lie beside this file. In a checkout the shared ones are in Common.
_COMMON = Path(__file__).resolve().parent.parent / "Common"
if _COMMON.is_dir() and str(_COMMON) not in sys.path:
    sys.path.append(str(_COMMON))

from LatentImagingLib.Samples import registerSample  # noqa: E402
from MammoRiskLib.Hanging import registerLayout  # noqa: E402
from MammoRiskLib.Logic import Logic  # noqa: E402
from MammoRiskLib.Widget import Widget  # noqa: E402

SAMPLE = "MammoRiskExam"


class MammoRisk(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("MammoRisk")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.contributors = ["LatentImaging contributors"]
        parent.helpText = _(
            "Outlines the dense tissue in mammograms and reports percent density and a texture "
            "score. Choose an exam and click Analyze. For research only, not for diagnosis."
        )
        parent.acknowledgementText = _(
            "Method: Petersen et al., Unsupervised Deep Learning Applied to Image Segmentation and "
            "Mammographic Risk Scoring. Sample exam: CBIS-DDSM (Lee et al. 2017), CC BY 3.0, "
            "reduced. The models' cards credit their training data."
        )
        slicer.app.connect("startupCompleted()", _register)


def _register() -> None:
    registerLayout()  # Now, so that a saved scene that uses it can be opened.
    resources = Path(__file__).parent / "Resources"
    views = ("RCC", "LCC", "RMLO", "LMLO")
    files = {f"CBIS-DDSM {view}": resources / f"Samples/CBIS-DDSM-{view}.png" for view in views}
    registerSample(SAMPLE, files, resources / "Icons" / "MammoRisk.png")


class MammoRiskLogic(Logic):
    pass


class MammoRiskWidget(Widget):
    logicClass = MammoRiskLogic

    def setup(self) -> None:
        _register()  # A module added to a running Slicer never hears of start-up.
        Widget.setup(self)


class MammoRiskTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        import SampleData

        slicer.mrmlScene.Clear()
        self.delayDisplay("Scoring the sample exam")
        logic = MammoRiskLogic()
        exam = logic.analyzeExam(SampleData.downloadSamples(SAMPLE)).exam
        self.assertEqual(set(exam.hanging), {"RCC", "LCC", "RMLO", "LMLO"})
        results = [view.key for view in exam.views]
        densities = [result.scores.pmd_percent for result in results]
        self.assertTrue(all(10 < pmd < 80 for pmd in densities), densities)
        for result in results:
            count = {
                name: slicer.util.arrayFromSegmentBinaryLabelmap(
                    result.segmentation, name, result.volume
                ).sum()
                for name in ("dense", "fatty")
            }
            shown = 100 * count["dense"] / (count["dense"] + count["fatty"])
            self.assertAlmostEqual(shown, result.scores.pmd_percent, places=3)
        self.delayDisplay("Test passed")
