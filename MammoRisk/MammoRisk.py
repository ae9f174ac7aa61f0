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

from MammoRiskLib.Registration import SAMPLE, register  # noqa: E402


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
        slicer.app.connect("startupCompleted()", register)


class MammoRiskWidget:
    """Slicer looks for this name as it starts. The panel's code is imported when it is opened."""

    def __new__(cls, parent: Any = None) -> Any:
        from MammoRiskLib import Widget

        register()  # A module added to a running Slicer never hears of start-up.
        return Widget.MammoRiskWidget(parent)


def __getattr__(name: str) -> Any:
    """`MammoRiskLogic` too is imported at its first use."""
    if name != "MammoRiskLogic":
        raise AttributeError(name)
    from MammoRiskLib.Logic import MammoRiskLogic

    return MammoRiskLogic


class MammoRiskTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        import SampleData

        from MammoRiskLib.Logic import MammoRiskLogic

        slicer.mrmlScene.Clear()
        self.delayDisplay("Scoring the sample exam")
        logic = MammoRiskLogic()
        exam = logic.analyzeExam(SampleData.downloadSamples(SAMPLE)).exam
        self.assertEqual(set(exam.hanging), {"RCC", "LCC", "RMLO", "LMLO"})
        results = [view.key for view in exam.views]
        densities = [result.scores.pmd_percent for result in results]
        self.assertTrue(all(5 < pmd < 80 for pmd in densities), densities)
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
